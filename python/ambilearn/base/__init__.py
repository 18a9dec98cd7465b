"""The bases of all estimators, on which you can build your own."""

from ._task import Task

__all__ = ["Task"]
