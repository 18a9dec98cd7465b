"""A member's regression on any `Rows`. Only the way in which a row is held out differs.

A regression is linear in its targets. So it needs only their `moments`, which are sums over the
parts, and to move the moments is to move the targets.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce
from operator import iadd
from typing import Any, Protocol, Self, TypeAlias

import numpy as np

from ..._utils.cached import cached_property
from ..._utils.memory import require_memory
from ..._utils.progress import Report
from ..._utils.types import Floats, Mask
from ...ops._product import product
from ..rows.folds import FOLDS
from ..rows.part import InMemory, Part, Rows
from .kernel import Kernel, KernelPredictor
from .landmark_ridge import Design, Systems
from .landmarks import Landmarks, Penalty
from .member import Member, Setting
from .ridge import Entries, Ridge
from .trees import BoostedTrees
from .unknown import conjugate_gradients, filled_targets, held_out_scores

Targets: TypeAlias = Callable[[Part[Any]], Floats]
# The conjugate gradients over parts stop at this share of the first residual. A step is a pass.
_TOLERANCE, _MOST_STEPS = 0.01, 15
_LEAST_LOG_ALPHA = -4


class Fit(Protocol):
    """A kernel ridge regression on the useful rows, or boosted trees."""

    def held_out(self, part: Part[Any]) -> Floats:
        """Return each useful row's float32 scores from a fit without it."""

    def moments(self, part: Part[Any], targets: Floats) -> Floats:
        """Return what one part's new targets add to the next fit."""

    def moved(self, moments: Floats, step: float) -> Self:
        """Return the fit whose targets have gone this share of the way to the new ones."""

    def predictors(self) -> Sequence[KernelPredictor | BoostedTrees]:
        """Return the fit without each fold, if there are folds, and last the fit to all rows."""


def regress(
    rows: Rows[Any],
    member: Member,
    setting: Setting,
    targets: Targets,
    report: Report,
    *,
    lower_ridge: bool = False,
) -> "LeaveOneOut | ByFolds":
    """Factor the regression, and fit it. A target that is NaN is unknown.

    A signal that is too faint for the search's few rows asks for the largest ridge. With
    `lower_ridge`, rows in parts take as much less as their folds show to be better.
    """
    if isinstance(rows, InMemory):
        values = targets(rows.sample)
        return LeaveOneOut(member.factor(setting, report), _of_useful(rows.sample, values))
    powers = range(setting.log_alpha, _LEAST_LOG_ALPHA - 1, -2) if lower_ridge else ()
    ridges = [3.0**power for power in powers] or [setting.ridge]
    fit = ByFolds.fit(rows, member.landmark_kernel(setting), ridges, targets)
    report(1)
    return fit


@dataclass(frozen=True)
class LeaveOneOut:
    """The `Fit` of rows in memory. Each row, or each group, is left out in turn."""

    ridge: Ridge
    targets: Floats
    only: Entries | None = None

    @cached_property
    def _scores(self) -> Floats:
        if self.only:
            return self.ridge.held_out(self.targets, self.only)
        return held_out_scores(self.ridge, self.targets)

    def held_out(self, part: Part[Any]) -> Floats:
        if part.useful.all():
            return self._scores
        scores = np.zeros((len(part.useful), self.targets.shape[1]), np.float32)
        scores[part.useful] = self._scores
        return scores

    def moments(self, part: Part[Any], targets: Floats) -> Floats:
        return _of_useful(part, targets)

    def moved(self, moments: Floats, step: float) -> Self:
        return replace(self, targets=toward(self.targets, moments, step))

    def predictors(self) -> list[KernelPredictor]:
        return [self.ridge.model(filled_targets(self.ridge, self.targets))]


@dataclass(frozen=True)
class ByFolds:
    """The `Fit` of rows in parts. ``F @ weights[k] + intercept`` is the fit without fold k.

    One pass factors it, in n m^2 operations for m landmarks.
    """

    landmarks: Landmarks
    intercept: Floats
    weights: Floats
    systems: Systems
    sums: Floats

    def __getstate__(self) -> dict[str, Any]:
        """A copy only scores and sums. That is all that workers do, and the systems are large."""
        return {name: vars(self)[name] for name in ("landmarks", "intercept", "weights")}

    @classmethod
    def fit(cls, rows: Rows[Any], kernel: Kernel, ridges: list[float], targets: Targets) -> Self:
        """Go down the `ridges` for as long as the held-out squared error falls."""
        landmarks, sample = Landmarks(kernel), rows.sample
        width, points = landmarks.width, sample.points(kernel.space.view)
        require_memory(160 * width**2, f"A fit on {width - 1:,} landmarks", "Lower n_landmarks.")
        penalty, first = Penalty(landmarks, ridges[-1], points), targets(sample)
        intercept = np.nansum(first, axis=0, dtype=np.float64) / (~np.isnan(first)).sum(0).clip(1)
        precision, unexpressed = penalty.precision(points, rows.n_rows), penalty.ridge - ridges[-1]

        def sums(part: Part[Any]) -> list[Any]:
            centred = np.subtract(targets(part), intercept, dtype=np.float32)
            design = _design(landmarks, part, part.useful)
            grams, moments = design.sums(precision, np.nan_to_num(centred), lambda share: None)
            triangles = grams[:, np.tri(width, dtype=bool)]
            return [triangles, moments, np.isnan(centred[part.useful]).sum()]

        grams = np.zeros((FOLDS, width, width))
        grams[:, np.tri(width, dtype=bool)], moments, n_unknown = rows.sum(sums)
        least = np.inf
        for ridge in ridges:
            penalty.ridge = unexpressed + ridge
            systems = Systems(penalty, grams, FOLDS)
            weights = systems.solve(moments)
            if (loss := sum(map(_squared_error, weights, grams, moments))) >= least:
                break
            fit, least = cls(landmarks, intercept, weights, systems, moments), loss
        return fit._without_unknown(rows, targets) if n_unknown else fit

    def held_out(self, part: Part[Any]) -> Floats:
        scores = _design(self.landmarks, part).outputs(self.weights)
        scores += self.intercept
        return scores

    def moments(self, part: Part[Any], targets: Floats) -> Floats:
        return _design(self.landmarks, part, part.useful).moments(targets, self.intercept)

    def moved(self, moments: Floats, step: float) -> Self:
        sums = toward(self.sums, moments, step)
        return replace(self, weights=self.systems.solve(sums), sums=sums)

    def predictors(self) -> list[KernelPredictor]:
        return [self.landmarks.predictor(weights, self.intercept) for weights in self.weights]

    def _without_unknown(self, rows: Rows[Any], targets: Targets) -> Self:
        """The fits to the known targets alone.

        Their systems lack the unknown entries' part of F'F, which takes one pass to apply. They are
        solved in the coordinates in which each whole system is the identity.
        """
        roots = self.systems.roots

        def times_roots(values: Floats, *, transpose: bool = False) -> Floats:
            return np.array(list(map(partial(product, transpose=transpose), roots, values)))

        def apply(direction: Floats) -> Floats:
            weights = times_roots(direction, transpose=True).astype(np.float32)
            lacking = rows.sum(partial(_unknown_part, self.landmarks, weights, targets))
            return direction - times_roots(lacking)

        sides = times_roots(self.systems.sides(self.sums))
        found = conjugate_gradients(apply, sides, _TOLERANCE, _MOST_STEPS)
        return replace(self, weights=times_roots(found, transpose=True).astype(np.float32))


def mix(weights: Floats, scores: Sequence[Floats] | Floats) -> Floats:
    """Return the weighted sum of the members' scores, in their own precision."""
    terms = (w * own for w, own in zip(weights.tolist(), scores, strict=True))
    return np.asarray(reduce(iadd, terms) if len(weights) else 0)


def toward(old: Floats, new: Floats, step: float) -> Floats:
    """Go this share of the way."""
    if step == 1:
        return new
    moved = new - old
    moved *= step
    moved += old
    return moved


def _squared_error(weights: Floats, lower: Floats, moments: Floats) -> float:
    """That of one fold, less that of the intercept. `lower` is the lower triangle of its F'F."""
    images = 2 * product(np.tril(lower), weights) - lower.diagonal()[:, None] * weights
    return float(np.sum(weights * (images - 2 * moments)))


def _of_useful(part: Part[Any], values: Floats) -> Floats:
    return values if part.useful.all() else values[part.useful]


def _design(landmarks: Landmarks, part: Part[Any], among: Mask | bool = True) -> Design:
    assert part.folds is not None
    points = part.points(landmarks.kernel.space.view)
    return Design(landmarks, points, np.where(among, part.folds, -1), FOLDS)


def _unknown_part(
    landmarks: Landmarks, weights: Floats, targets: Targets, part: Part[Any]
) -> Floats:
    """For each fit, F' times its outputs at the unknown targets of the rows that it learns from."""
    unknown = np.isnan(targets(part))
    design = _design(landmarks, part, part.useful & unknown.any(axis=1))
    outputs = design.outputs([np.hstack(list(weights))] * FOLDS)
    outputs *= np.hstack([unknown & np.c_[part.folds != fit] for fit in range(FOLDS + 1)])
    return np.array(np.hsplit(design.moments(outputs).sum(axis=0), FOLDS + 1))
