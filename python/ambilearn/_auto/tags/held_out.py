"""How a fitted model scores its own training rows as if they were new."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ..._utils.state import State
from ..._utils.types import Array, Floats, Indices, Mask, take
from ..rows.duplicates import find_keys, label_row_keys, sample_keys
from ..rows.folds import FOLDS, RowFolds
from ..rows.in_parts import InParts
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
        keys = sample_keys(samples)
        known = _joint(self.sample_keys, self.label_keys)
        same = _places(known, _joint(keys, label_row_keys(labels)))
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

    @classmethod
    def of(cls, rows: InParts[Floats], taggers: list[Tagger]) -> Self:
        """A row's values give its fold, unless it has a group. Then one pass lists the folds."""
        if rows.sample.groups is None:
            return cls(rows.folds, taggers)
        # A sum of tuples joins them.
        pieces = rows.sum(lambda part: ((part.keys, label_row_keys(part.labels), part.folds),))
        keys, labels, folds = map(np.concatenate, zip(*pieces, strict=True))
        # Equal rows of other groups are told apart by their labels.
        apart = RowFolds.given(keys, folds).of(keys) != folds
        keys, folds = np.append(keys, _joint(keys, labels)[apart]), np.append(folds, folds[apart])
        return cls(RowFolds.given(keys, folds), taggers)

    def log_odds(self, samples: Samples, scaled: Samples, labels: Floats) -> Floats:
        """Return each row's log-odds as if it were new, whether it is or not."""
        keys = sample_keys(samples)
        if self.folds.keys is not None:
            joint = _joint(keys, label_row_keys(labels))
            keys = np.where(find_keys(self.folds.keys, joint) < 0, keys, joint)
        folds = self.folds.of(keys)
        log_odds = np.empty((count(samples), len(self.taggers[0].rates)), np.float32)
        for fold in np.unique(folds):
            rows = np.flatnonzero(folds == fold)
            log_odds[rows] = self.taggers[fold].log_odds(take(scaled, rows))
        return log_odds


def _joint(samples: Array, labels: Array) -> Array:
    """One key for a sample with its labels."""
    return samples * np.uint64(2**61 - 1) + labels


def _places(available: Array, wanted: Array) -> Indices:
    keys, first = np.unique(available, return_index=True)
    places = find_keys(keys, wanted)
    return np.where(places < 0, -1, first[places])
