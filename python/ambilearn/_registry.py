"""The methods by name and task, found through the `__all__` of the family packages."""

from difflib import get_close_matches
from functools import cache
from importlib import import_module
from typing import Any

from .base import Task

FAMILIES = ("partial", "multilabel", "miml")
DEFAULT_METHODS = {
    "partial": "plsrd",
    "multiclass": "plsrd",
    "multilabel": "lift",
    "miml": "mimlsvm",
    "multi-instance": "subcod",
}


@cache
def methods() -> dict[str, Any]:
    """Every estimator class that has a `task`, by its lower-case name."""
    found = {}
    for family in FAMILIES:
        package = import_module(f".{family}", __package__)
        for name in package.__all__:
            if hasattr(member := getattr(package, name), "task"):
                found[name.lower()] = member
    return dict(sorted(found.items()))


def method_name(spelling: str) -> str:
    """The registered name for a spelling such as ``PL-SRD``."""
    name = spelling.strip().lower().replace("-", "").replace("_", "")
    if name not in methods():
        close = get_close_matches(name, methods(), n=1)
        hint = f" Did you mean {close[0]!r}?" if close else ""
        raise ValueError(f"There is no method {spelling!r}.{hint} Choose from {_names(None)}.")
    return name


def check_task(name: str, method_task: Task | None, data_name: str, data_task: str) -> None:
    """Refuse a method that would misread the labels of the data."""
    if method_task and not Task(method_task).learns_from(data_task):
        raise ValueError(
            f"{name} is a method for {method_task} data, but {data_name} holds {data_task} data. "
            f"Choose from {_names(data_task)}."
        )


def _names(data_task: str | None) -> str:
    return ", ".join(
        name
        for name, method in methods().items()
        if data_task is None or Task(method.task).learns_from(data_task)
    )
