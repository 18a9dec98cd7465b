"""The bases of all estimators, on which you can build your own."""

from ..ops._bags import Bags
from ._bags import BagModel
from ._multilabel import MultiLabelModel
from ._partial import PartialLabelModel
from ._task import Task

__all__ = ["BagModel", "Bags", "MultiLabelModel", "PartialLabelModel", "Task"]
