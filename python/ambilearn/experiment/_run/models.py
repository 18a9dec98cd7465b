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
from ..._utils.types import Floats, MatrixLike, is_sparse
from ..._utils.wrappers import innermost, is_search, last_step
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
    model = model.estimator if is_search(model) else model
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


def group_arguments(model: Any, groups: MatrixLike | None) -> dict[str, object]:
    """What takes `groups` through any pipelines to the method, if that has a use for them."""
    prefix, last = last_step(model)
    folds = getattr(last, "cv", None)  # of a search, which hands `groups` to its splitter
    grouped = "Group" in type(folds).__name__ or isinstance(folds, IterativeStratifiedKFold)
    wanted = groups is not None and (grouped or has_fit_parameter(last, "groups"))
    return {f"{prefix}groups": groups} if wanted else {}


def fit(model: Any, X: MatrixLike, Y: MatrixLike, groups: MatrixLike | None) -> None:
    extras = group_arguments(model, groups)
    # Routing would refuse a pipeline's prefix. None leaves it as the user has set it.
    with config_context(enable_metadata_routing=False if extras else None):
        model.fit(X, Y, **extras)


def chosen_settings(model: Any) -> dict[str, Any]:
    """What a fitted search chose, in values that JSON can hold."""
    chosen = getattr(last_step(model)[1], "best_params_", {})
    plain = {name: v.item() if isinstance(v, np.generic) else v for name, v in chosen.items()}
    return {n: v if isinstance(v, int | float | str | None) else repr(v) for n, v in plain.items()}


def movements_of(model: Any) -> Floats | None:
    """How far the confidences moved in each round, if the fitted method records it."""
    movements = getattr(innermost(model), "change_", None)
    return None if movements is None else np.asarray(movements, dtype=np.float64)
