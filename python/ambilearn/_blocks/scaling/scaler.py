"""The fitted scaling of dense or sparse rows."""

from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from ..._utils.state import State
from ..._utils.types import Csr, Floats, Indices, Matrix, is_sparse
from ...ops._rows import squared_lengths
from ..rows import as_csr, dense_rows
from .far_values import draw_in

Scaled = TypeVar("Scaled", bound=Matrix)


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

    def transform(self, X: Matrix) -> Matrix:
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

    def _shift(self, values: Floats, columns: Indices | slice) -> Floats:
        if self.ranges is not None:
            values = draw_in(values, *self.ranges[:, columns])
        return values - self.offset[columns]

    def _transform_sparse(self, X: Csr) -> Matrix:
        # What a zero becomes: zero again, but for a few columns.
        zeros = self._shift(np.zeros(X.shape[1]), slice(None)) * self.factor
        X.data = self._shift(X.data, X.indices) * self.factor[X.indices] - zeros[X.indices]
        if self.lift:
            zeros = np.append(zeros, self.lift)
            X = Csr((X.data, X.indices, X.indptr), shape=(X.shape[0], len(zeros)))
        if zeros.any():
            X = as_csr(X + as_csr(np.ones((X.shape[0], 1))) @ as_csr(zeros[None]))
        return unit_rows(X) if self.unit_rows else X


def unit_rows(X: Scaled) -> Scaled:
    """Scale each dense or CSR row to length 1, in place; rows of zeros stay as they are."""
    # Not scikit-learn's normalize, whose checks take most of the time for a single row.
    lengths = np.sqrt(squared_lengths(X))
    lengths[lengths == 0] = 1
    if is_sparse(X):
        X.data /= np.repeat(lengths, np.diff(X.indptr))
    else:
        np.divide(X, lengths.astype(X.dtype)[:, None], X)
    return X
