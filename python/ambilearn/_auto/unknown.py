"""A factored ridge applied to targets that have unknown entries, without factoring again.

If an unknown entry is filled with what the fit then predicts for it, it has no error and so no
influence: the fit is the one to the known entries alone. Those values solve a positive definite
system, whose product is `Ridge.errors`.

Leave-one-out scores of filled targets would flatter, since a row's label has gone into the values
filled in around it. So held-out scores come from filling whole folds.
"""

import numpy as np

from .._blocks.label_counts import label_rates
from .._utils.types import Floats, Indices, Mask
from .ridge import Expansion, Ridge

# With a smaller share of unknown entries, the label's mean is about as good, and costs nothing.
_FEW = 0.25
_MOST_STEPS = 20
_TOLERANCE = 0.03


def held_out(ridge: Ridge, labels: Floats, folds: Indices) -> Floats:
    """Return held-out scores for every entry of labels that may hold NaN."""
    unknown = np.isnan(labels)
    scores = ridge.held_out(with_means(labels))
    if len(gappy := _gappy(unknown)):
        for fold in np.unique(folds):
            rows = folds == fold
            hidden = np.where(rows[:, None], np.nan, labels[:, gappy])
            scores[np.ix_(rows, gappy)] = _fill(ridge, hidden)[rows]
    return scores


def model(ridge: Ridge, labels: Floats) -> Expansion:
    """Return the fit to labels that may hold NaN."""
    targets = with_means(labels)
    if len(gappy := _gappy(np.isnan(labels))):
        targets[:, gappy] = _fill(ridge, labels[:, gappy])
    return ridge.model(targets)


def with_means(labels: Floats) -> Floats:
    """A float32 copy with each label's mean in the place of NaN."""
    return np.where(np.isnan(labels), label_rates(labels).astype(np.float32), labels)


def _gappy(unknown: Mask) -> Indices:
    return np.flatnonzero(unknown.mean(axis=0) > _FEW)


def _fill(ridge: Ridge, labels: Floats) -> Floats:
    """Conjugate gradients, for all labels at once."""
    unknown, filled = np.isnan(labels), with_means(labels)
    residual = -ridge.errors(filled) * unknown
    direction, size = residual.copy(), _inner(residual, residual)
    goal = _TOLERANCE**2 * size + 1e-12
    for _ in range(_MOST_STEPS):
        if not (active := size > goal).any():
            break
        response = ridge.errors(direction) * unknown
        step = active * size / _inner(direction, response).clip(1e-6 * size + 1e-30)
        filled += step * direction
        residual -= step * response
        before, size = size, _inner(residual, residual)
        direction = residual + size / before.clip(1e-30) * direction
    return filled


def _inner(left: Floats, right: Floats) -> Floats:
    sums: Floats = (left * right).sum(axis=0, dtype=np.float64).astype(np.float32)
    return sums
