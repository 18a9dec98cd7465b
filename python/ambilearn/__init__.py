"""Learning from ambiguous labels: partial-label, multi-label and multi-instance multi-label."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from . import (
        base,
        datasets,
        experiment,
        metrics,
        miml,
        multilabel,
        ops,
        partial,
        review,
        testing,
        votes,
        workflow,
    )
    from ._persistence import load_model, save_model
    from ._registry import find_method, methods
    from ._versions import show_versions
    from .workflow import Workflow

__version__ = "0.2.0"
__all__ = [
    "Workflow",
    "base",
    "datasets",
    "experiment",
    "find_method",
    "load_model",
    "methods",
    "metrics",
    "miml",
    "multilabel",
    "ops",
    "partial",
    "review",
    "save_model",
    "show_versions",
    "testing",
    "votes",
    "workflow",
]

_HOMES = {
    "Workflow": ".workflow",
    "find_method": "._registry",
    "methods": "._registry",
    "load_model": "._persistence",
    "save_model": "._persistence",
    "show_versions": "._versions",
}


def __getattr__(name: str) -> Any:
    # Imported on first use, because scikit-learn alone takes over a second to load.
    if name in _HOMES:
        return getattr(import_module(_HOMES[name], __name__), name)
    if name in __all__:
        return import_module(f".{name}", __name__)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
