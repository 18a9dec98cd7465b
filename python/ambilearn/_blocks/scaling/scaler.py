"""The fitted scaling of dense or sparse rows."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.preprocessing import normalize

from ..._utils.state import State
from ..._utils.types import Floats
from ..rows import as_csr, dense_rows


@dataclass(frozen=True)
class Scaler(State):
    """``(x - offset) * factor @ whitening``; a new coordinate `lift`, if not 0; then unit length.

    With `sparse` the result is CSR, and otherwise dense, whichever the input is.
    """

    offset: Floats
    factor: Floats
    lift: float
    unit_rows: bool
    whitening: Floats | None = None
    sparse: bool = False

    def __post_init__(self) -> None:
        self._check_shapes(
            offset="features",
            factor="features",
            lift="",
            unit_rows="",
            whitening="features features",
        )

    def transform(self, X: Any) -> Any:
        """Return a scaled copy of dense or CSR rows. Dense ones keep their precision."""
        if self.sparse:
            X = as_csr(X)
            X.data *= self.factor[X.indices]
            return normalize(X, copy=False) if self.unit_rows else X
        X = dense_rows(X)
        rows = np.empty((len(X), X.shape[1] + bool(self.lift)), X.dtype)
        features = rows[:, : X.shape[1]]
        np.subtract(X, self.offset, out=features, casting="same_kind")
        features *= self.factor
        if self.whitening is not None:
            features[:] = features @ self.whitening.astype(X.dtype)
        rows[:, X.shape[1] :] = self.lift
        return unit_rows(rows, out=rows) if self.unit_rows else rows


def unit_rows(X: Floats, *, out: Floats | None = None) -> Floats:
    """Scale each row to length 1; rows of zeros stay as they are."""
    lengths = np.sqrt(np.einsum("ij,ij->i", X, X, dtype=np.float64))
    scaled: Floats = np.divide(X, np.where(lengths > 0, lengths, 1).astype(X.dtype)[:, None], out)
    return scaled
