"""Scaling that keeps zeros, for methods that see only distances and so need no offset."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.preprocessing import normalize
from sklearn.utils.sparsefuncs import mean_variance_axis, min_max_axis

from .dense import Scaler

# Above this share of non-zero entries, dense rows are faster and at most a few times larger.
_DENSEST = 0.15


def is_mostly_zero(rows: Any) -> bool:
    """Whether dense or CSR rows are best kept sparse; their values decide, not their type."""
    stored = np.count_nonzero(rows if isinstance(rows, np.ndarray) else rows.data)
    return bool(stored <= _DENSEST * rows.shape[0] * rows.shape[1])


def as_csr(rows: Any) -> Any:
    """A float64 CSR copy that stores each non-zero entry once, in order."""
    copy = sparse.csr_matrix(rows, dtype=np.float64, copy=True)
    copy.sum_duplicates()
    copy.eliminate_zeros()
    return copy


def fit_sparse_scaler(rows: Any, kind: str | None) -> Scaler:
    """The factors that `Scaler.fit` would learn from these CSR rows, with no offset."""
    # Two rows stand in for all: they have the same range, or the same standard deviation.
    low, high = min_max_axis(rows, axis=0)
    if kind == "standard":
        high = np.where(high > low, np.sqrt(mean_variance_axis(rows, axis=0)[1]), 0)
        low = -high
    return replace(Scaler.fit(np.array([low, high]), kind), offset=np.zeros(rows.shape[1]))


def scale_sparse(scaler: Scaler, rows: Any) -> Any:
    """Apply a scaler that has no offset to CSR rows, in place."""
    rows.data *= scaler.factor[rows.indices]
    return normalize(rows, copy=False) if scaler.unit_rows else rows
