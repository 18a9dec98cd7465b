"""From scores to probabilities and decisions."""

import numpy as np

from .._utils.types import Floats, Mask
from .logistic import binary_loss, fit_logistic

# The standard deviation of the prior on Platt's slope. Margins have a natural unit, and those of
# an SVM that has learnt nothing differ only by noise, which a free slope would blow up.
_SLOPE_PRIOR = 3.0


def platt(margins: Floats, present: Mask) -> tuple[float, float]:
    """Fit ``P = sigmoid(slope * margin + bias)`` to Platt's targets, with a slope of at least 0."""
    positives = present.sum()
    targets = np.where(present, 1 - 1 / (positives + 2), 1 / (len(present) - positives + 2))
    center, unit = margins.mean(), max(margins.std(), 1.0)
    inputs, loss = ((margins - center) / unit)[None, :, None], binary_loss(targets[:, None])
    (slope,), (bias,) = fit_logistic(
        inputs, loss, penalty=_SLOPE_PRIOR**-2, low=0, offset_penalty=0
    )
    return float(slope / unit), float(bias - slope * center / unit)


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
