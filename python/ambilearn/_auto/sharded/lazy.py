"""An estimator's answers for rows in parts, as Dask collections that are computed on demand."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from ..._utils.parts import Parts, frame, merge
from ..._utils.relay import Relay, recording
from ..._utils.types import MatrixLike, is_dask
from ...ops._checks import check_count
from .fitting import Family

Kind = TypeVar("Kind", bound=type)
Method = Callable[..., Any]


def by_parts(family: type[Family]) -> Callable[[Kind], Kind]:
    """Let an estimator's class fit and answer by parts. Its `fit` must look for `_family`."""

    def decorate(kind: Any) -> Any:
        kind._family, kind.__getstate__ = family, _without_lazy_attributes
        for name, answer in _ANSWERS.items():
            if hasattr(kind, name):
                setattr(kind, name, _dispatching(getattr(kind, name), answer))
        return kind

    return decorate


def _without_lazy_attributes(model: Any) -> dict[str, Any]:
    """They stand for the training rows, which must not go wherever the model goes."""
    state = BaseEstimator.__getstate__(model)
    return {name: value for name, value in state.items() if not is_dask(value)}


def _dispatching(method: Method, answer: Method) -> Method:
    signature = inspect.signature(method)

    @wraps(method)
    def dispatch(self: Any, *arguments: Any, **keywords: Any) -> Any:
        if not any(map(is_dask, (*arguments, *keywords.values()))):
            return method(self, *arguments, **keywords)
        given = dict(signature.bind(self, *arguments, **keywords).arguments)
        X = given.pop("X")
        names = [name for name in ("Y", "y", "votes") if given.get(name) is not None]
        if names:
            parts = self._family.parts(X, given[names[0]])
        else:
            parts = Parts.of(X) if is_dask(X) else None
        if parts is None:
            return method(self, *arguments, **keywords)
        check_is_fitted(self, "scaler_")
        options = {name: given[name] for name in ("top", "sample_weight") if name in given}
        return answer(self, method, parts, _blank_row(self, X), **options)

    return dispatch


def _blank_row(model: Any, X: MatrixLike) -> MatrixLike:
    """A row with the columns of X. It shows wrong columns at once, and the type of the answers."""
    if not is_dask(X):  # votes alone
        names = getattr(model, "feature_names_in_", None)
    elif X.ndim != 2:
        raise ValueError(f"X must be a table of rows x features, but has {X.ndim} dimensions.")
    else:
        names = getattr(X, "columns", None)
    if names is not None:
        return pd.DataFrame(0.0, [0], names)
    return np.zeros((1, X.shape[1] if is_dask(X) else model.n_features_in_))


def _rows_like(name: str) -> Method:
    def answer(model: Any, method: Method, parts: Parts, row: MatrixLike) -> Any:
        like = getattr(model, name)(row)
        return parts.array(parts.lazy(lambda *own: method(model, *own), name), like)

    return answer


def _score(
    model: Any, method: Method, parts: Parts, row: MatrixLike, sample_weight: MatrixLike = None
) -> float:
    if sample_weight is not None:
        raise ValueError("score takes no sample_weight for rows in parts. Use predict.")

    def score(X: MatrixLike, y: MatrixLike) -> tuple[float, int]:
        with recording():
            count = model._family(model).n_scored(y)
        return (method(model, X, y), count) if count else (0.0, 0)

    scores, counts = np.reshape(list(filter(None, parts.gather(score, Relay()))), (-1, 2)).T
    if not counts.any():
        raise ValueError("No row of any part has labels that can be scored.")
    return float(np.average(scores, weights=counts))


def _entries(
    model: Any, method: Method, parts: Parts, row: MatrixLike, top: int | None = None
) -> Any:
    """Each part's own ranking, or one of the `top` entries of all parts."""
    if top is not None:
        check_count(top, "top")
    like, parts = method(model, row, np.zeros((1, len(model.classes_)))), parts.counted()

    def rank(X: MatrixLike, Y: MatrixLike, first: int) -> pd.DataFrame:
        found: pd.DataFrame = method(model, X, Y, top=top)
        return found.assign(row=found["row"] + first)

    def best(*tables: pd.DataFrame) -> pd.DataFrame:
        both = pd.concat(tables).sort_values("score", ascending=False, kind="stable")
        return both[:top].reset_index(drop=True)

    tables = parts.having(parts.edges[:-1]).lazy(rank, "rank")
    return frame(tables if top is None else [merge(tables, best)], like)


_ANSWERS: dict[str, Method] = {
    "predict": _rows_like("predict"),
    "predict_proba": _rows_like("predict_proba"),
    "decision_function": _rows_like("decision_function"),
    "disambiguate": _rows_like("predict"),
    "weigh": _rows_like("predict_proba"),
    "score": _score,
    "complete": _entries,
    "suspect": _entries,
}
