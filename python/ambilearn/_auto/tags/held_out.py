"""How a fitted model scores its own training rows as if they were new."""

from dataclasses import dataclass

import numpy as np

from ..._utils.state import State
from ..._utils.types import Array, Floats, Indices, Mask, take
from ..rows.duplicates import find_keys, label_row_keys, sample_keys
from ..rows.folds import FOLDS, RowFolds
from ..rows.samples import Samples, count
from .tagger import Tagger


@dataclass(frozen=True)
class HeldOutRows(State):
    """The held-out log-odds of the training samples, found by their keys."""

    sample_keys: Array
    label_keys: Array
    log_odds: Floats

    def __post_init__(self) -> None:
        self._check_shapes(sample_keys="rows", label_keys="rows", log_odds="rows labels")

    def find(self, samples: Samples, labels: Floats) -> tuple[Indices, Mask]:
        """Return each sample's training row or -1, and whether its labels are the same too.

        Of equal samples the one with these labels is taken: the others' scores have seen them.
        """
        keys, odd = sample_keys(samples), np.uint64(2**61 - 1)
        same = _places(
            self.sample_keys * odd + self.label_keys, keys * odd + label_row_keys(labels)
        )
        return np.where(same >= 0, same, _places(self.sample_keys, keys)), same >= 0


@dataclass(frozen=True)
class HeldOutFolds(State):
    """For each fold, the model whose kernels have not seen it. So no score need be remembered."""

    folds: RowFolds
    taggers: list[Tagger]

    def __post_init__(self) -> None:
        parts = [self.folds, *self.taggers]
        if list(map(type, parts)) != [RowFolds, *[Tagger] * FOLDS]:
            raise ValueError("HeldOutFolds needs one Tagger for each fold.")

    def log_odds(self, samples: Samples, scaled: Samples) -> Floats:
        """Return each row's log-odds as if it were new, whether it is or not."""
        folds = self.folds.of(sample_keys(samples))
        log_odds = np.empty((count(samples), len(self.taggers[0].rates)), np.float32)
        for fold in np.unique(folds):
            rows = np.flatnonzero(folds == fold)
            log_odds[rows] = self.taggers[fold].log_odds(take(scaled, rows))
        return log_odds


def _places(available: Array, wanted: Array) -> Indices:
    keys, first = np.unique(available, return_index=True)
    places = find_keys(keys, wanted)
    return np.where(places < 0, -1, first[places])
