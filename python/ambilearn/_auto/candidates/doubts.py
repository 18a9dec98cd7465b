"""Wrong labels: the chance that a row's true label is none of its candidates."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy.special import softmax

from ..._blocks.confidences import uniform_confidences
from ..._utils.types import Floats, Indices, Mask
from .rounds import Partition

# Wrong labels flatten the blend, so its scores are tried at these multiples.
_GAINS = np.geomspace(1, 6, 13)
_RATES = np.geomspace(1e-4, 0.5, 48)
# Overlapping classes and wrong labels explain the sets about equally well, so a prior decides.
# Where the scores are one blur, the rate is shrunk as if this many more rows were surely right.
_RIGHT_ROWS = 30
# Where they fall into clear clusters, the prior grows with this power of the gain.
_SHARPNESS = 2
# The `_overlap` of one bell curve that is cut in the middle.
_BELL = 1 - 2 / np.pi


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
        blur = min(_overlap(logits) / _BELL, 1)
        table = []
        for gain in _GAINS:
            inside, outside = _mean_chances(gain * logits, candidates, floors)
            terms = np.log(np.outer(1 - _RATES, inside) + np.outer(_RATES, outside))
            prior = _RIGHT_ROWS * blur**4 * np.log1p(-_RATES)
            prior += _SHARPNESS * (1 - blur) * np.log(gain)
            table.append(np.round(terms.sum(axis=1) + prior, 6))
        gain, rate = np.unravel_index(np.argmax(table), np.shape(table))
        return cls(float(_GAINS[gain]), float(_RATES[rate]))

    def doubts(self, logits: Floats, candidates: Mask, totals: Floats | None = None) -> Floats:
        """Return the probability, for each row, that its label is none of its candidates.

        If these are not all rows, `totals` sums the uniform confidences of all.
        """
        floors = _floors(candidates, np.arange(len(logits)), totals)
        inside, outside = _mean_chances(self.gain * logits, candidates, floors)
        doubts: Floats = self.rate * outside / (self.rate * outside + (1 - self.rate) * inside)
        return doubts


class Verdict(NamedTuple):
    """Each row's doubt, and the factor that makes the logits those of the true labels."""

    doubts: Floats
    gain: float

    @property
    def doubted(self) -> Mask:
        """The rows that look wrongly labelled."""
        return self.doubts > 0.5


def judge(logits: Floats, candidates: Mask, sample: Indices, certain: Mask) -> Verdict:
    """Doubt all rows but the `certain` ones, by the leak that suits the rows of the `sample`."""
    leak = Leak.fit(logits, candidates, sample)
    return Verdict(leak.doubts(logits, candidates) * ~certain, leak.gain)


def beliefs(logits: Floats, candidates: Mask, doubts: Floats) -> Floats:
    """Return probabilities that give each row's doubt to the classes outside its candidates."""
    others = ~candidates | candidates.all(axis=1, keepdims=True)
    inside, outside = (softmax(np.where(m, logits, -np.inf), axis=1) for m in (candidates, others))
    probabilities: Floats = inside + doubts[:, None] * (outside - inside)
    return probabilities


def _floors(candidates: Mask, rows: Indices, totals: Floats | None = None) -> Floats:
    """No model can predict a class that hardly any other row has, so such a class gets a floor."""
    shares = uniform_confidences(candidates)
    totals = shares.sum(axis=0) if totals is None else totals
    unknown = np.exp(shares[rows] - totals) * candidates[rows]
    floors: Floats = unknown.sum(axis=1) / round(totals.sum()) + 1e-12
    return floors


def _overlap(logits: Floats) -> float:
    """The share of the scores' variance that lies within the classes that they predict."""
    best = Partition(logits.argmax(axis=1))
    centres = best.totals(logits) / best.totals(np.ones((len(logits), 1)))
    return float((np.mean((logits - centres) ** 2) + 1e-9) / (logits.var(axis=0).mean() + 1e-9))


def _mean_chances(logits: Floats, candidates: Mask, floors: Floats) -> tuple[Floats, Floats]:
    """The mean probability of the classes inside each set, and of those outside it."""
    chances, sizes = softmax(logits, axis=1), candidates.sum(axis=1)
    inside = (np.einsum("ij,ij->i", chances, candidates) + floors) / sizes
    rest = np.einsum("ij,ij->i", chances, ~candidates) / (candidates.shape[1] - sizes).clip(1)
    return inside, rest
