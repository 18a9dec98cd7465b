"""The model for new rows that have no votes."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import softmax

from .._auto.ridge import Expansion
from .._auto.samples import Samples, count, dense_columns
from .._auto.twins import MOST_COPIES
from .._utils.state import State
from .._utils.types import Floats, Mask, is_sparse, take

# Distances are learnt from about this many rows.
_SAMPLE = 1000
# With fewer empty rows in training, such as texts with no known word, their label is chance.
_EMPTY_ROWS = 20
# A row that is this many times as long as any in training begins to be unfamiliar, and is wholly.
_LONGER = 1.1, 1.6


@dataclass(frozen=True)
class Familiarity(State):
    """A row begins to be unfamiliar at the distance `near` from its nearest centre.

    At `far` it is wholly so. Distances are in the kernel's units: minus the log of its value.

    Scaling onto a sphere hides how far out a row is, except in its last coordinate. That is at
    least `least_lift` in the training rows, or this is 0.
    """

    near: float
    far: float
    least_lift: float
    knows_empty: bool

    def __post_init__(self) -> None:
        self._check_shapes(near="", far="", least_lift="", knows_empty="")

    @classmethod
    def fit(cls, expansion: Expansion, samples: Samples, lifted: bool, group_size: int) -> Self:
        """Measure how far the training rows are from others that are no copies of them."""
        some = take(samples, slice(None, None, 1 + count(samples) // _SAMPLE))
        distances = _distances(np.vstack([table for _, table, _ in expansion.blocks(some)]))
        distances.sort(axis=1)
        typical, last = distances.mean(), distances.shape[1] - 1
        copies = np.sum(distances < typical / 4, axis=1).clip(max(group_size, MOST_COPIES))
        nearest = distances[np.arange(len(distances)), copies.clip(max=last)]
        usual, largest = np.quantile(nearest, [0.5, 0.99])
        near = max(largest, typical / 4)
        far = max(largest + (largest - usual) / 2, typical / 2, 1.01 * near + 1e-6)
        least_lift = float(_lifts(samples).min()) if lifted else 0.0
        return cls(
            float(near), float(far), least_lift, bool(_are_empty(samples).sum() >= _EMPTY_ROWS)
        )

    def strangeness(self, samples: Samples, table: Floats) -> Floats:
        """From 0 to 1, for rows and their kernel values."""
        found = np.interp(_distances(table.max(axis=1)), [self.near, self.far], [0, 1])
        if self.least_lift:
            lengths = self.least_lift / _lifts(samples).clip(1e-30)
            found = np.maximum(found, np.interp(lengths, _LONGER, [0, 1]))
        return np.where(_are_empty(samples) & (not self.knows_empty), 1, found)


@dataclass(frozen=True)
class Classifier(State):
    """``softmax(gain * expansion(x) + offsets)``, with a share `floor` of equal probabilities.

    Unfamiliar rows get the `priors` instead.
    """

    expansion: Expansion | None
    gain: float
    offsets: Floats
    floor: float = 0.0
    priors: Floats | None = None
    familiarity: Familiarity | None = None

    def __post_init__(self) -> None:
        self._check_shapes(gain="", offsets="classes", floor="", priors="classes")

    @classmethod
    def constant(cls, totals: Floats) -> Self:
        """Gives every row the shares of these numbers of rows."""
        return cls(None, 0.0, np.log(totals + 1e-9))

    def predict(self, samples: Samples) -> tuple[Floats, Floats]:
        """Return the probabilities, and how unfamiliar each row is, from 0 to 1."""
        logits, strange = np.tile(self.offsets, (count(samples), 1)), np.zeros(count(samples))
        for block, table, scores in self.expansion.blocks(samples) if self.expansion else ():
            logits[block] += self.gain * scores
            if self.familiarity:
                strange[block] = self.familiarity.strangeness(take(samples, block), table)
        probabilities = (1 - self.floor) * softmax(logits, axis=1) + self.floor / len(self.offsets)
        if self.priors is not None:
            probabilities += strange[:, None] * (self.priors - probabilities)
        return probabilities, strange


def _distances(table: Floats) -> Floats:
    return -np.log(np.maximum(table, 1e-30), dtype=np.float64)


def _lifts(samples: Samples) -> Floats:
    return dense_columns(samples, np.array([samples.shape[1] - 1]))[:, 0].astype(np.float64)


def _are_empty(samples: Samples) -> Mask:
    if not is_sparse(samples):
        return np.zeros(count(samples), bool)
    return np.asarray(abs(samples).sum(axis=1) == 0).ravel()
