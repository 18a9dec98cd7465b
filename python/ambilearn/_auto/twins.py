"""Recognising training samples, and finding the ones that are copies of each other."""

from dataclasses import dataclass

import numpy as np

from .._blocks.suggestions import key_multipliers, row_keys
from .._utils.state import State
from .._utils.types import Array, Floats, Indices, Mask
from ..ops._bags import Bags
from .samples import Samples

# A sample that occurs more often is a common value, and not a copy.
MOST_COPIES = 10


def sample_keys(samples: Samples) -> Array:
    """A 64-bit key of each row, or of each bag whatever the order of its instances."""
    if not isinstance(samples, Bags):
        return row_keys(samples, key_multipliers(samples.shape[1]))
    keys = sample_keys(samples.instances)
    # A plain sum would not notice values that two instances swap.
    return samples.reduce(np.add, keys * (keys >> np.uint64(32) | np.uint64(1)))


def label_keys(labels: Floats) -> Array:
    """A 64-bit key of each row of 0, 1 and NaN."""
    return sample_keys(np.nan_to_num(labels, nan=3))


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
        same = _places(self.sample_keys * odd + self.label_keys, keys * odd + label_keys(labels))
        return np.where(same >= 0, same, _places(self.sample_keys, keys)), same >= 0


def copy_groups(samples: Samples, keys: Array, labels: Array) -> Indices | None:
    """Group the samples that are copies, as oversampling or a repeated export makes them.

    Otherwise each would be scored by its copy, and the fit would seem perfect. Equal samples are
    taken for copies if their labels (given as keys) mostly agree, and chance cannot explain them.
    """
    _, first, numbers, sizes = np.unique(keys, True, True, True)
    rows = np.arange(len(keys))
    repeats = (sizes[numbers] <= MOST_COPIES) & (first[numbers] != rows)
    if not repeats.any() or np.mean((labels == labels[first[numbers]])[repeats]) < 0.8:
        return None
    if len(first) < 20 or not (isinstance(samples, Bags) or _are_varied(samples[first[:2000]])):
        return None
    return np.where(repeats, first[numbers], rows)


def _are_varied(rows: Samples) -> bool:
    """Whether two rows would all but never be equal, if the columns were independent."""
    order = np.random.default_rng(0).permutation(rows.shape[0])
    differ = rows[order] != rows[np.roll(order, 1)]
    unequal = np.asarray(differ.sum(axis=0)).ravel() / (len(order) + 1)
    return bool(np.log1p(-unequal).sum() < -2.5 * np.log(len(order)))


def _places(available: Array, wanted: Array) -> Indices:
    keys, first = np.unique(available, return_index=True)
    places = keys.searchsorted(wanted).clip(max=len(keys) - 1)
    return np.where(keys[places] == wanted, first[places], -1)
