"""The fitted scaling of dense or sparse rows."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..._utils.state import State
from ..._utils.types import Floats, is_sparse
from ..rows import as_csr, dense_rows
from .far_values import draw_in


@dataclass(frozen=True)
class Scaler(State):
    """``(x - offset) * factor @ whitening``; a new coordinate `lift`, if not 0; then unit length.

    First, values outside their column's `ranges` are drawn in. With `sparse` the result is CSR,
    and otherwise dense, whichever the input is.
    """

    offset: Floats
    factor: Floats
    lift: float
    unit_rows: bool
    whitening: Floats | None = None
    sparse: bool = False
    ranges: Floats | None = None

    def __post_init__(self) -> None:
        self._check_shapes(
            offset="features",
            factor="features",
            lift="",
            unit_rows="",
            whitening="features features",
            ranges="ends features",
        )

    def transform(self, X: Any) -> Any:
        """Return a scaled copy of dense or CSR rows. Dense ones keep their precision."""
        if self.sparse:
            return self._transform_sparse(as_csr(X))
        X = dense_rows(X)
        rows = np.empty((len(X), X.shape[1] + bool(self.lift)), X.dtype)
        features = rows[:, : X.shape[1]]
        np.subtract(X, self.offset, out=features, casting="same_kind")
        if self.ranges is not None:
            bounded = np.flatnonzero(np.isfinite(self.ranges[0]))
            features[:, bounded] = self._shift(X[:, bounded], bounded)
        features *= self.factor
        if self.whitening is not None:
            features[:] = features @ self.whitening.astype(X.dtype)
        rows[:, X.shape[1] :] = self.lift
        return unit_rows(rows) if self.unit_rows else rows

    def _shift(self, values: Floats, columns: Any) -> Floats:
        if self.ranges is not None:
            values = draw_in(values, *self.ranges[:, columns])
        shifted: Floats = values - self.offset[columns]
        return shifted

    def _transform_sparse(self, X: Any) -> Any:
        # What a zero becomes: zero again, but for a few columns.
        zeros = self._shift(np.zeros(X.shape[1]), slice(None)) * self.factor
        X.data = self._shift(X.data, X.indices) * self.factor[X.indices] - zeros[X.indices]
        if self.lift:
            zeros = np.append(zeros, self.lift)
            X.resize(X.shape[0], len(zeros))
        if zeros.any():
            X = as_csr(X + as_csr(np.ones((X.shape[0], 1))) @ as_csr(zeros[None]))
        return unit_rows(X) if self.unit_rows else X


def unit_rows(X: Any) -> Any:
    """Scale each dense or CSR row to length 1, in place; rows of zeros stay as they are."""
    if is_sparse(X):
        # Not scikit-learn's normalize, whose checks take most of the time for a single row.
        owners = np.repeat(np.arange(X.shape[0]), np.diff(X.indptr))
        lengths = np.sqrt(np.bincount(owners, np.square(X.data, dtype=np.float64)))
        X.data /= np.where(lengths > 0, lengths, 1)[owners]
        return X
    lengths = np.sqrt(np.einsum("ij,ij->i", X, X, dtype=np.float64))
    return np.divide(X, np.where(lengths > 0, lengths, 1).astype(X.dtype)[:, None], X)
