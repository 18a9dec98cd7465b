"""Imports of optional dependencies."""

from importlib import import_module
from types import ModuleType


def require(module: str, *, extra: str, purpose: str) -> ModuleType:
    """Import `module`, or say which extra provides it and how to install that."""
    try:
        return import_module(module)
    except ImportError as error:
        raise ImportError(
            f"{purpose} needs {module}, from the '{extra}' extra. "
            f'In the ambilearn source folder, run: pip install ".[{extra}]"'
        ) from error
