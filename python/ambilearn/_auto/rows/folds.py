"""The folds of rows in parts. A key gives a row's fold, so no list of rows is needed."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from ..._labels.spelling import whole
from ..._utils.state import State
from ..._utils.types import Array, Indices, MatrixLike
from .duplicates import MOST_DUPLICATES, find_keys

# Each fold costs one more matrix of sums on the network, and no more arithmetic.
FOLDS = 3


@dataclass(frozen=True)
class RowFolds(State):
    """Equal keys share a fold, so that no row is scored by its duplicates or by its group.

    The rows whose keys are `common` get random folds: no other row might resemble them. The sorted
    `keys` have the given `folds`.
    """

    common: Array
    keys: Array | None = None
    folds: Indices | None = None

    def __post_init__(self) -> None:
        self._check_shapes(common="common", keys="keys", folds="keys")
        if self.keys is not None and not len(self.keys):
            raise ValueError("RowFolds.keys is empty.")

    @classmethod
    def of_rows(cls, keys: Array) -> Self:
        keys, counts = np.unique(keys, return_counts=True)
        return cls(keys[counts > MOST_DUPLICATES])

    @classmethod
    def given(cls, keys: Array, folds: Indices) -> Self:
        keys, first = np.unique(keys, return_index=True)
        return cls(keys[:0], keys, folds[first].astype(np.int8))

    def of(self, keys: Array) -> Indices:
        turns = np.random.default_rng(len(keys)).integers(FOLDS, size=len(keys))
        folds = ((keys >> np.uint64(32)) % np.uint64(FOLDS)).astype(np.intp)
        if self.keys is not None and self.folds is not None:
            places = find_keys(self.keys, keys)
            folds = np.where(places < 0, folds, self.folds[places] % FOLDS)
        return np.where(np.isin(keys, self.common), turns, folds)


def group_keys(groups: MatrixLike) -> Array:
    """A 64-bit key of each row's group. It is the same in every part and process."""
    numbers, names = pd.factorize(np.asarray(groups, dtype=object))
    texts = np.array([whole(str(name)) for name in names], dtype=object)
    keys: Array = pd.util.hash_array(texts)[numbers]
    return keys
