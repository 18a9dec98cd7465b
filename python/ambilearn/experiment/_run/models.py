"""Preparing any estimator for a run, and finding the method inside a wrapper."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.pipeline import Pipeline

from ..._utils.types import Floats
from ...base import Task
from ...datasets import TableEncoder


def innermost(model: Any) -> Any:
    """The method itself, inside any pipelines and parameter searches."""
    if isinstance(model, Pipeline):
        return innermost(model[-1])
    if hasattr(model, "best_estimator_"):
        return innermost(model.best_estimator_)
    if hasattr(model, "refit") and hasattr(model, "estimator"):  # a search, not yet fitted
        return innermost(model.estimator)
    return model


def task_of(model: Any) -> Task | None:
    """The task that the method declares; a user's own estimator need not."""
    declared = getattr(innermost(model), "task", None)
    return next((task for task in Task if task == declared), None)


def is_table(X: Any) -> bool:
    """Whether `X` is a DataFrame or bags of them, as `datasets.load` gives what needs encoding."""
    return isinstance(X[0] if isinstance(X, list) else X, pd.DataFrame)


def with_encoder(model: Any, X: Any) -> Any:
    return Pipeline([("table", TableEncoder()), ("method", model)]) if is_table(X) else model


def movements_of(model: Any) -> Floats | None:
    """How far the confidences moved in each round, if the fitted method records it."""
    movements = getattr(innermost(model), "change_", None)
    return None if movements is None else np.asarray(movements, dtype=np.float64)
