"""Wrong labels: the chance that a row's true label is none of its candidates."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import softmax

from ..._utils.types import Floats, Indices, Mask

# Wrong labels flatten the blend, so its scores are tried at these multiples.
_GAINS = np.geomspace(1, 6, 13)
_RATES = np.geomspace(1e-4, 0.5, 48)
# A weak model and wrong labels explain the sets about equally well. So the rate is shrunk as if
# more rows were known to be right: this many, times the square of the classes' overlap.
_RIGHT_ROWS = 150


@dataclass(frozen=True)
class Leak:
    """The true label follows ``softmax(gain * logits)``, and a share `rate` of the sets lack it.

    A set of z of the q classes then has a probability in proportion to (1 - rate) / z under each
    of its labels, and to rate / (q - z) under each of the others.
    """

    gain: float
    rate: float

    @classmethod
    def fit(cls, logits: Floats, candidates: Mask, rows: Indices) -> Self:
        """Return the leak under which held-out logits make the sets of these `rows` likeliest."""
        rows = rows[~candidates[rows].all(axis=1)]  # a set of all classes cannot leak
        if not len(rows):
            return cls(1.0, 0.0)
        floors = _floors(candidates, rows)
        logits, candidates = logits[rows], candidates[rows]
        table = []
        for gain in _GAINS:
            chances = softmax(gain * logits, axis=1)
            inside, outside = _mean_chances(chances, candidates, floors)
            terms = np.log(np.outer(1 - _RATES, inside) + np.outer(_RATES, outside))
            prior = _RIGHT_ROWS * _overlap(chances) ** 2 * np.log1p(-_RATES)
            table.append(np.round(terms.sum(axis=1) + prior, 6))
        gain, rate = np.unravel_index(np.argmax(table), np.shape(table))
        return cls(float(_GAINS[gain]), float(_RATES[rate]))

    def doubts(self, logits: Floats, candidates: Mask) -> Floats:
        """Return the probability, for each row, that its label is none of its candidates."""
        floors = _floors(candidates, np.arange(len(logits)))
        inside, outside = _mean_chances(softmax(self.gain * logits, axis=1), candidates, floors)
        doubts: Floats = self.rate * outside / (self.rate * outside + (1 - self.rate) * inside)
        return doubts


def beliefs(logits: Floats, candidates: Mask, doubts: Floats) -> Floats:
    """Return probabilities that give each row's doubt to the classes outside its candidates."""
    others = ~candidates | candidates.all(axis=1, keepdims=True)
    inside, outside = (softmax(np.where(m, logits, -np.inf), axis=1) for m in (candidates, others))
    probabilities: Floats = inside + doubts[:, None] * (outside - inside)
    return probabilities


def _floors(candidates: Mask, rows: Indices) -> Floats:
    """No model can predict a class that hardly any other row has, so such a class gets a floor."""
    shares = candidates / candidates.sum(axis=1, keepdims=True)
    unknown = np.exp(shares[rows] - shares.sum(axis=0)) * candidates[rows]
    floors: Floats = unknown.sum(axis=1) / len(candidates) + 1e-12
    return floors


def _overlap(chances: Floats) -> float:
    """The share of the doubt about a row's class that is left once the row is seen: 0 to 1."""
    before, after = 1 - (chances.mean(axis=0) ** 2).sum(), 1 - (chances**2).sum(axis=1).mean()
    return float((after + 1e-3) / (before + 1e-3))


def _mean_chances(chances: Floats, candidates: Mask, floors: Floats) -> tuple[Floats, Floats]:
    """The mean probability of the classes inside each set, and of those outside it."""
    sizes = candidates.sum(axis=1)
    inside = (np.einsum("ij,ij->i", chances, candidates) + floors) / sizes
    rest = np.einsum("ij,ij->i", chances, ~candidates) / (candidates.shape[1] - sizes).clip(1)
    return inside, rest
