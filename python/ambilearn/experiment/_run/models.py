"""Preparing any estimator for a run."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn import config_context
from sklearn.base import BaseEstimator, clone
from sklearn.compose import ColumnTransformer
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags
from sklearn.utils.validation import has_fit_parameter

from ..._registry import declared_task
from ..._utils.types import Array, Floats, is_sparse
from ..._utils.wrappers import innermost, last_step
from ...base import Task
from .._splits import IterativeStratifiedKFold


def check_model(model: Any) -> None:
    if isinstance(model, type):
        raise ValueError(f"Pass an estimator, not its class: write {model.__name__}().")
    if not (hasattr(model, "fit") and hasattr(model, "get_params")):
        raise ValueError(
            f"Pass an estimator with fit and get_params, such as partial.PLSRD(), not {model!r}."
        )


def task_of(model: Any) -> Task | None:
    return declared_task(innermost(model))


def is_table(X: Any) -> bool:
    """Whether `X` is a DataFrame or bags of them, as `datasets.load` gives what needs encoding."""
    return isinstance(X[0] if isinstance(X, list) else X, pd.DataFrame)


def declares_encoder(model: Any) -> bool:
    """Whether some part of the model says that it reads named columns, text or categories."""
    return any(
        isinstance(part, ColumnTransformer)
        or (inputs := get_tags(part).input_tags).string
        or inputs.categorical
        for part in [model, *model.get_params().values()]
        if isinstance(part, BaseEstimator)
    )


def proves_encoder(model: Any, table: Any, y: Any) -> bool:
    """Whether a pipeline's own steps, such as a function or an imputer, make numbers of `table`."""
    model = model.estimator if hasattr(model, "refit") and hasattr(model, "estimator") else model
    if not isinstance(model, Pipeline) or len(model) == 1:
        return False
    # A scaler would take a category such as "007" for a number, without complaint.
    if (home := type(model[0]).__module__).startswith("sklearn.") and not (
        "impute" in home or hasattr(model[0], "func")
    ):
        return False
    try:
        rows = clone(model[:-1]).fit_transform(table, y)
        values = np.concatenate(rows) if isinstance(rows, list) else rows
        return bool(
            np.isfinite(values.data if is_sparse(values) else np.asarray(values, float)).all()
        )
    except Exception:  # steps that were written for numbers may fail in any way
        return False


def fit(model: Any, X: Any, Y: Any, groups: Array | None) -> None:
    """Fit, and give `groups` to the method if it takes them, also at the end of a pipeline."""
    prefix, last = last_step(model)
    inner_folds = getattr(last, "cv", None)  # of a search, which hands `groups` to its splitter
    grouped = "Group" in type(inner_folds).__name__ or isinstance(
        inner_folds, IterativeStratifiedKFold
    )
    if groups is None or not (grouped or has_fit_parameter(last, "groups")):
        model.fit(X, Y)
        return
    with config_context(enable_metadata_routing=False):  # which would refuse the prefix
        model.fit(X, Y, **{f"{prefix}groups": groups})


def chosen_settings(model: Any) -> dict[str, Any]:
    """What a fitted search chose, in values that JSON can hold."""
    chosen = getattr(last_step(model)[1], "best_params_", {})
    plain = {name: v.item() if isinstance(v, np.generic) else v for name, v in chosen.items()}
    return {n: v if isinstance(v, int | float | str | None) else repr(v) for n, v in plain.items()}


def movements_of(model: Any) -> Floats | None:
    """How far the confidences moved in each round, if the fitted method records it."""
    movements = getattr(innermost(model), "change_", None)
    return None if movements is None else np.asarray(movements, dtype=np.float64)
