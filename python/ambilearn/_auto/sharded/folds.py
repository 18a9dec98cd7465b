"""The folds of rows in parts. A row's values give its fold, so no list of rows is needed."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ..._utils.state import State
from ..._utils.types import Array, Indices
from ..samples import Samples
from ..twins import MOST_COPIES, sample_keys

# Each fold costs one more matrix of sums on the network, and no more arithmetic.
FOLDS = 3
# Row k marks the folds that fit k learns from. The last fit learns from all.
LEARNS_FROM = ~np.eye(FOLDS + 1, FOLDS, dtype=bool)


@dataclass(frozen=True)
class RowFolds(State):
    """Copies of a row share a fold, so that none is scored by itself.

    The rows whose keys are `common` are dealt at random: no other row might resemble them.
    """

    common: Array

    def __post_init__(self) -> None:
        self._check_shapes(common="keys")

    @classmethod
    def fit(cls, samples: Samples) -> Self:
        keys, counts = np.unique(sample_keys(samples), return_counts=True)
        return cls(keys[counts > MOST_COPIES])

    def of(self, samples: Samples) -> Indices:
        """Return the fold of each row, before it is scaled."""
        keys = sample_keys(samples)
        turns = np.random.default_rng(len(keys)).integers(FOLDS, size=len(keys))
        folds = ((keys >> np.uint64(32)) % np.uint64(FOLDS)).astype(np.intp)
        return np.where(np.isin(keys, self.common), turns, folds)
