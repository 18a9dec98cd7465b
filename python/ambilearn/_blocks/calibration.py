"""From scores to probabilities and decisions."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, logit

from .._utils.types import Floats, Mask

# The standard deviation of the prior on Platt's slope. Margins have a natural unit, and those of
# an SVM that has learnt nothing differ only by noise, which a free slope would blow up.
_SLOPE_PRIOR = 3.0


def platt(margins: Floats, present: Mask) -> tuple[float, float]:
    """Fit ``P = sigmoid(slope * margin + bias)`` to Platt's targets, with a slope of at least 0."""
    positives = present.sum()
    targets = np.where(present, 1 - 1 / (positives + 2), 1 / (len(present) - positives + 2))
    center, unit = margins.mean(), max(margins.std(), 1.0)
    inputs = (margins - center) / unit

    def loss(line: Floats) -> tuple[float, Floats]:
        scores = line[0] * inputs + line[1]
        errors = expit(scores) - targets
        value = (np.logaddexp(0, scores) - targets * scores).sum()
        prior = line[0] / _SLOPE_PRIOR**2
        gradient = np.array([(errors * inputs).sum() + prior, errors.sum()])
        return value + prior * line[0] / 2, gradient

    start = np.array([0.0, logit(targets.mean())])
    line = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=[(0, None), (None, None)]).x
    return float(line[0] / unit), float(line[1] - line[0] * center / unit)


def best_threshold(scores: Floats, labels: Floats) -> float:
    """The one cut for all labels that gives the highest F1 over the known entries."""
    known = ~np.isnan(labels)
    positives = np.sort(scores[labels == 1]).astype(np.float64)
    if not positives.size:
        return 0.0
    # The best cut lies just below a positive.
    ordered = np.sort(scores[known]).astype(np.float64)
    below = np.searchsorted(ordered, positives)
    found = len(positives) - np.searchsorted(positives, positives)
    best = below[np.argmax(found / (len(positives) + len(ordered) - below))]
    return float((ordered[best] + ordered[best - 1]) / 2 if best else ordered[0] - 1e-3)
