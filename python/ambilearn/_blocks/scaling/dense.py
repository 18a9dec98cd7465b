"""Feature scaling, learnt from training rows and kept as plain arrays."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ..._utils.state import State
from ..._utils.types import Floats

# Unit length alone discards a row's size, which is most of the signal in a table with few
# features. A constant coordinate of this many standard deviations keeps it, as an angle.
SPHERE_LIFT = 3.0


@dataclass(frozen=True)
class Scaler(State):
    """``(x - offset) * factor``; then an extra coordinate `lift`, if not 0; then unit length."""

    offset: Floats
    factor: Floats
    lift: float
    unit_rows: bool

    def __post_init__(self) -> None:
        self._check_shapes(offset="features", factor="features", lift="", unit_rows="")

    @classmethod
    def fit(cls, X: Floats, kind: str | None) -> Self:
        """Learn a scaling from dense rows.

        `kind` is None, "standard" (z-scores), "minmax" (0 to 1), "unit" (rows of length 1) or
        "sphere" (z-scores, lifted, then rows of length 1). A column that is constant in X counts
        for nothing under a scaling of columns, also in new rows.
        """
        offset, factor = np.zeros(X.shape[1]), np.ones(X.shape[1])
        if kind in ("standard", "minmax", "sphere"):
            low, high = X.min(axis=0).astype(np.float64), X.max(axis=0).astype(np.float64)
            offset, spread = low, high - low
            if kind != "minmax":
                offset = X.mean(axis=0, dtype=np.float64)
                centred = X - offset.astype(X.dtype)
                spread = np.sqrt(np.einsum("ij,ij->j", centred, centred, dtype=np.float64) / len(X))
            # A range of a few units in the last place is rounding, which must not be magnified.
            varies = (high - low > 4 * np.finfo(X.dtype).eps * np.abs(high)) & (spread > 1e-300)
            factor = np.divide(1, spread, out=np.zeros_like(spread), where=varies)
        lift = SPHERE_LIFT if kind == "sphere" else 0.0
        return cls(offset, factor, lift, kind in ("unit", "sphere"))

    def transform(self, X: Floats) -> Floats:
        """Return a scaled, C-ordered copy of dense rows, in their own precision."""
        rows = np.empty((len(X), X.shape[1] + bool(self.lift)), X.dtype)
        features = rows[:, : X.shape[1]]
        np.subtract(X, self.offset, out=features, casting="same_kind")
        features *= self.factor
        rows[:, X.shape[1] :] = self.lift
        return unit_rows(rows, out=rows) if self.unit_rows else rows


def unit_rows(X: Floats, *, out: Floats | None = None) -> Floats:
    """Scale each row to length 1; rows of zeros stay as they are."""
    lengths = np.sqrt(np.einsum("ij,ij->i", X, X, dtype=np.float64))
    scaled: Floats = np.divide(X, np.where(lengths > 0, lengths, 1).astype(X.dtype)[:, None], out)
    return scaled
