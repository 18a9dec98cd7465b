"""How well held-out scores explain the candidate sets. Every choice rests on these measures.

A row's `support` is, for each label, the probability of the row's set if that label is true, scaled
so that the largest is 1. If false candidates are drawn at random, it is the mask of candidates.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.special import gammaln

from ..._utils.types import Array, Floats, Indices, Mask
from ..observations.candidates import CandidateSets
from ..rows.groups import group_totals

# Scores become probabilities in proportion to (max(score, 0) + floor)^power, at the best power.
_FLOOR = 0.01
_POWERS = (1.0, 1.5, 2.0, 3.0)
# The weight, in rows, of the prior that false candidates are drawn at random. The last is certain.
_PRIOR_COUNTS = np.array([5, 50, 500, 1e12])


def coverage(scores: Floats, candidates: Mask) -> float:
    """Return the share of rows whose best score is for one of their candidates."""
    return float(candidates[np.arange(len(scores)), scores.argmax(axis=1)].mean())


def approximate_accuracy(scores: Floats, support: Array) -> float:
    """Return the approximate accuracy of scores, of which the negative ones count as zero."""
    rows, top = np.arange(len(scores)), scores.argmax(axis=1)
    inside = np.maximum(scores, 1e-9, dtype=np.float64) * support
    return float(np.mean(support[rows, top] * inside[rows, top] / inside.sum(axis=1)))


def likelihood(scores: Floats, support: Array) -> float:
    """Return the mean log probability of the rows' candidates, up to a constant."""
    return max(
        float(np.log(np.einsum("ij,ij->i", probabilities, support)).mean(dtype=np.float64))
        for probabilities in _probabilities(scores)
    )


class SetFit(NamedTuple):
    """The mean log probability of each row's very set: at best, and if sets are random."""

    best: float
    at_random: float
    support: Floats


def fit_sets(scores: Floats, confidences: Floats, sets: CandidateSets, groups: Indices) -> SetFit:
    """Learn which sets each label gives rise to, and judge the scores by that.

    The probability of a set S is the sum over its labels y of p(y | row) p(S | y). The second
    factor is the share of y's confidence, outside the row's group, that lies in rows with the set
    S. It is shrunk towards its value for false candidates drawn at random. The two results are
    about equal unless some labels tend to come together.
    """
    rows, labels = np.nonzero(sets.mask)
    confidences = confidences.astype(np.float64)
    equal = np.unique(sets.keys, return_inverse=True)[1]
    siblings = equal * (int(groups.max()) + 1) + groups
    same = (group_totals(equal, confidences) - group_totals(siblings, confidences))[rows, labels]
    total = (confidences.sum(axis=0) - group_totals(groups, confidences))[rows, labels]

    sizes, n_classes = sets.mask.sum(axis=1), sets.mask.shape[1]
    ways = gammaln(n_classes) - gammaln(sizes) - gammaln(n_classes - sizes + 1)
    # Large sets of many classes are too unlikely for a float.
    at_random = np.exp(np.maximum(np.log(np.bincount(sizes)[sizes] / len(sizes)) - ways, -600))
    given = [(same.clip(0) + prior * at_random[rows]) / (total + prior) for prior in _PRIOR_COUNTS]
    table = [
        [
            np.log(np.bincount(rows, probabilities[rows, labels] * factors)).mean()
            for factors in given
        ]
        for probabilities in _probabilities(scores)
    ]
    best = np.max(table, axis=0)
    support = np.zeros(sets.mask.shape)
    support[rows, labels] = given[best.argmax()]
    support /= support.max(axis=1, keepdims=True)
    return SetFit(float(best.max()), float(best[-1]), support.astype(np.float32))


def _probabilities(scores: Floats) -> Iterator[Floats]:
    logs = np.log(np.maximum(scores, 0) + _FLOOR)
    for power in _POWERS:
        weights = np.exp(power * logs)
        yield weights / weights.sum(axis=1, keepdims=True)
