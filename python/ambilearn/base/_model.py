"""What every estimator shares: parameter checks, reading of features, and scaling."""

from collections.abc import Callable
from functools import wraps
from typing import Any, ClassVar, TypeVar, cast

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted, validate_data

from .._blocks.scaling.dense import Scaler
from .._utils.types import Floats, MatrixLike
from ..ops._checks import as_matrix, check_finite
from ._rules import SHARED_RULES, Rule

Fit = TypeVar("Fit", bound=Callable[..., Any])


def all_or_nothing(fit: Fit) -> Fit:
    """Make a `fit` that fails or is interrupted leave the estimator as it was before."""

    @wraps(fit)
    def guarded(self: Any, *arguments: Any, **keywords: Any) -> Any:
        before = dict(vars(self))
        try:
            return fit(self, *arguments, **keywords)
        except BaseException:
            vars(self).clear()
            vars(self).update(before)
            raise

    return cast(Fit, guarded)


def dense_rows(rows: Any) -> Floats:
    """Make rows from `_read_features` dense, without checking dense ones a second time."""
    dense: Floats = as_matrix(rows, "X") if sparse.issparse(rows) else rows
    return dense


class Model(BaseEstimator):
    """Base of all estimators. Each family adds its own `fit`, `predict` and `score`."""

    task: ClassVar[str]
    # Rules for the parameters that `SHARED_RULES` does not cover, or covers too widely.
    _rules: ClassVar[dict[str, Rule]] = {}
    # What scaling="auto" means for this method: a kind that `Scaler.fit` takes.
    _auto_scaling: ClassVar[str | None] = "standard"

    scaling: str | None
    scaler_: Scaler

    def _check_parameters(self) -> None:
        rules = SHARED_RULES | self._rules
        for name, value in self.get_params(deep=False).items():
            rules[name](value, name)

    def _read_features(self, X: MatrixLike, *, fitting: bool, keep_sparse: bool = False) -> Any:
        """Return finite float rows, dense unless `keep_sparse`; record or check their columns."""
        if not fitting:
            check_is_fitted(self)
        rows = validate_data(
            self,
            X,
            reset=fitting,
            accept_sparse="csr",
            dtype=[np.float64, np.float32],
            ensure_all_finite=False,
        )
        if keep_sparse and sparse.issparse(rows):
            check_finite(rows, "X")
            return rows
        return as_matrix(rows, "X")

    def _fit_scaling(self, rows: Floats) -> Floats:
        """Learn `scaler_` from the training rows, and return them scaled."""
        kind = self._auto_scaling if self.scaling == "auto" else self.scaling
        self.scaler_ = Scaler.fit(rows, kind)
        return self.scaler_.transform(rows)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.target_tags.required = True
        return tags
