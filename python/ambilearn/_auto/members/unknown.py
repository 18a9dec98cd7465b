"""A factored ridge applied to targets that have unknown entries, without factoring again.

If an unknown entry is filled with what the fit then predicts for it, it has no error and so no
influence: the fit is the one to the known entries alone. Those values solve a positive definite
system, whose product is `Ridge.errors`.

Leave-one-out scores of filled targets would flatter, since a row's label has gone into the values
filled in around it. So held-out scores come from filling whole folds.
"""

from collections.abc import Callable

import numpy as np

from ..._blocks.label_counts import label_rates
from ..._utils.types import Floats, Indices
from ..rows.groups import group_folds
from .ridge import Ridge

# With a smaller share of unknown entries, the label's mean is about as good, and costs nothing.
_FEW = 0.25
_TOLERANCE, _MOST_STEPS = 0.03, 20
_FOLDS = 5


def held_out_scores(ridge: Ridge, labels: Floats) -> Floats:
    """Return held-out scores for every entry of labels that may hold NaN."""
    scores = ridge.held_out(_with_means(labels))
    if len(gappy := _gappy(labels)):
        folds = group_folds(ridge.groups, _FOLDS)
        for fold in np.unique(folds):
            rows = folds == fold
            hidden = np.where(rows[:, None], np.nan, labels[:, gappy])
            scores[np.ix_(rows, gappy)] = _fill(ridge, hidden)[rows]
    return scores


def filled_targets(ridge: Ridge, labels: Floats) -> Floats:
    """Return targets without NaN, whose fit is the one to the known labels."""
    targets = _with_means(labels)
    if len(gappy := _gappy(labels)):
        targets[:, gappy] = _fill(ridge, labels[:, gappy])
    return targets


def conjugate_gradients(
    apply: Callable[[Floats], Floats], sides: Floats, tolerance: float, most_steps: int
) -> Floats:
    """Solve ``apply(x) = sides``, in which each column is a positive definite system of its own."""

    def inner(left: Floats, right: Floats) -> Floats:
        return np.asarray((left * right).sum(-2, np.float64, keepdims=True), left.dtype)

    solution, residual, direction = np.zeros_like(sides), sides.copy(), sides
    size = inner(residual, residual)
    goal = tolerance**2 * size + 1e-12
    for _ in range(most_steps):
        if not (active := size > goal).any():
            break
        response = apply(direction)
        step = active * size / inner(direction, response).clip(1e-6 * size + 1e-30)
        solution += step * direction
        residual -= step * response
        before, size = size, inner(residual, residual)
        direction = residual + size / before.clip(1e-30) * direction
    return solution


def _with_means(labels: Floats) -> Floats:
    """Each label's mean in the place of NaN. Labels that have none are not copied."""
    if not (unknown := np.isnan(labels)).any():
        return labels
    return np.where(unknown, label_rates(labels).astype(np.float32), labels)


def _gappy(labels: Floats) -> Indices:
    unknown = np.isnan(labels)
    return np.flatnonzero(unknown.mean(axis=0) > _FEW if unknown.any() else [])


def _fill(ridge: Ridge, labels: Floats) -> Floats:
    unknown, start = np.isnan(labels), _with_means(labels)

    def errors(targets: Floats) -> Floats:
        return ridge.errors(targets) * unknown

    return start - conjugate_gradients(errors, errors(start), _TOLERANCE, _MOST_STEPS)
