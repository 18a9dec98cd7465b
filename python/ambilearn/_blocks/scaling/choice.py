"""Learning the scaling that the parameter `scaling` names."""

from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.utils.sparsefuncs import mean_variance_axis, min_max_axis

from ..._utils.types import Floats, is_sparse
from .scaler import Scaler

SCALINGS = ("auto", "standard", "minmax", "unit", "sphere", None)
# Unit length alone discards a row's size, which is most of the signal in a table with few
# features. A constant coordinate of this many standard deviations keeps it, as an angle.
_SPHERE_LIFT = 3.0
# Of many features, the weak directions are mostly noise, which whitening would magnify.
_FEW_FEATURES = 50
_ROWS_A_FEATURE = 20
# Added to the variance of each direction, so that none grows more than about fourfold.
_SHRINKAGE = 0.05


def fit_scaler(X: Any, scaling: str | None, *, auto: str | None = "standard") -> Scaler:
    """Learn one of `SCALINGS` from dense or CSR rows. `auto` is what "auto" stands for.

    `auto` may also be "whitened": the sphere of decorrelated z-scores where features are few, so
    that correlated ones do not count one thing several times in every distance.
    """
    kind = auto if scaling == "auto" else scaling
    if kind != "whitened":
        return _fit(X, kind)
    count, width = X.shape
    # In word counts, z-scores would magnify the rare words.
    if width >= 20 and np.count_nonzero(X) < X.size / 4 and X.min() >= 0:
        return _fit(X, "unit")
    standard = _fit(X, "standard")
    if width > _FEW_FEATURES or count < _ROWS_A_FEATURE * width:
        return standard
    scores = standard.transform(X)
    variances, axes = np.linalg.eigh((scores.T @ scores).astype(np.float64) / count)
    whitening = axes / np.sqrt(variances.clip(min=0) + _SHRINKAGE) @ axes.T
    return replace(standard, whitening=whitening, lift=_SPHERE_LIFT, unit_rows=True)


def _fit(X: Any, kind: str | None) -> Scaler:
    """A column that is constant in X counts for nothing under a scaling of columns."""
    offset, factor = np.zeros(X.shape[1]), np.ones(X.shape[1])
    if kind in ("standard", "minmax", "sphere"):
        ends = min_max_axis(X, axis=0) if is_sparse(X) else (X.min(axis=0), X.max(axis=0))
        low, high = (end.astype(np.float64) for end in ends)
        offset, spread = (low, high - low) if kind == "minmax" else _mean_and_deviation(X)
        # A range of a few units in the last place is rounding, which must not be magnified.
        varies = (high - low > 4 * np.finfo(X.dtype).eps * np.abs(high)) & (spread > 1e-300)
        factor = np.divide(1, spread, out=np.zeros_like(spread), where=varies)
    lift = _SPHERE_LIFT if kind == "sphere" else 0.0
    return Scaler(offset, factor, lift, kind in ("unit", "sphere"))


def _mean_and_deviation(X: Any) -> tuple[Floats, Floats]:
    if is_sparse(X):
        mean, variance = mean_variance_axis(X.astype(np.float64, copy=False), axis=0)
        return mean, np.sqrt(variance)
    mean = X.mean(axis=0, dtype=np.float64)
    centred = X - mean.astype(X.dtype)
    return mean, np.sqrt(np.einsum("ij,ij->j", centred, centred, dtype=np.float64) / len(X))
