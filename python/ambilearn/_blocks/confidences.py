"""Confidences: for each row, probabilities of its candidate labels."""

import numpy as np

from .._utils.types import Floats, Indices, Mask
from .graphs import sum_to_one

# Confidences closer than this differ by a solver's rounding, and count as tied.
_TIE = 1e-9


def uniform_confidences(candidates: Mask) -> Floats:
    """Spread each row's confidence evenly over its candidates."""
    uniform: Floats = candidates / candidates.sum(axis=1, keepdims=True)
    return uniform


def among_candidates(weights: Floats, candidates: Mask) -> Floats:
    """Turn non-negative weights into confidences; uniform where no candidate has any."""
    return sum_to_one(weights * candidates, uniform_confidences(candidates))


def best_label(confidences: Floats, candidates: Mask) -> Indices:
    """Return each row's likeliest candidate; ties, up to rounding, go to the lowest index."""
    allowed = np.where(candidates, confidences, -np.inf)
    best: Indices = (allowed >= allowed.max(axis=1, keepdims=True) - _TIE).argmax(axis=1)
    return best


def winners(scores: Floats) -> Floats:
    """Equal probabilities for the classes that have a row's largest score, and 0 for the others."""
    return sum_to_one(scores >= scores.max(axis=1, keepdims=True) - _TIE)
