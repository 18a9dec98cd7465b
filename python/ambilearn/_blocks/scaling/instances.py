"""The scaling of instances, and what "auto" chooses."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ..._utils.state import State
from ..._utils.types import Floats
from .dense import SPHERE_LIFT, Scaler, unit_rows

# Of many features, the weak directions are mostly noise, which whitening would magnify.
_FEW_FEATURES = 50
_INSTANCES_A_FEATURE = 20
# Added to the variance of each direction, so that none grows more than about fourfold.
_SHRINKAGE = 0.05


@dataclass(frozen=True)
class WhiteningScaler(State):
    """z-scores, decorrelated; then a constant coordinate is added, and rows get length 1."""

    standard: Scaler
    whitening: Floats

    def __post_init__(self) -> None:
        if np.shape(self.whitening) != 2 * np.shape(self.standard.offset):
            raise ValueError("WhiteningScaler.whitening does not fit the number of features.")

    @classmethod
    def fit(cls, X: Floats) -> Self:
        standard = Scaler.fit(X, "standard")
        scores = standard.transform(X)
        variances, axes = np.linalg.eigh((scores.T @ scores).astype(np.float64) / len(X))
        return cls(standard, axes / np.sqrt(variances.clip(min=0) + _SHRINKAGE) @ axes.T)

    def transform(self, X: Floats) -> Floats:
        rows = np.full((len(X), X.shape[1] + 1), SPHERE_LIFT, X.dtype)
        rows[:, :-1] = self.standard.transform(X) @ self.whitening.astype(X.dtype)
        return unit_rows(rows, out=rows)


def fit_scaler(instances: Floats, scaling: str | None) -> Scaler | WhiteningScaler:
    """Learn the scaling that the parameter `scaling` names."""
    if scaling != "auto":
        return Scaler.fit(instances, scaling)
    count, width = instances.shape
    # In word counts, z-scores would magnify the rare words.
    if width >= 20 and np.count_nonzero(instances) < instances.size / 4 and instances.min() >= 0:
        return Scaler.fit(instances, "unit")
    # Correlated features would otherwise count one thing several times in every distance.
    if width <= _FEW_FEATURES and count >= _INSTANCES_A_FEATURE * width:
        return WhiteningScaler.fit(instances)
    return Scaler.fit(instances, "standard")
