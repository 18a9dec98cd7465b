"""One kernel's regression on rows in parts: to all rows, and without each fold."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ..._blocks.rows import row_blocks
from ..._utils.memory import require_memory
from ..._utils.types import Floats, Indices, Mask, take
from ...ops._product import add_gram, product
from ..landmark_sums import Landmarks, Penalty, solve
from ..ridge import Expansion
from ..rows import Part
from ..samples import Samples
from .fitting import Job
from .folds import FOLDS, LEARNS_FROM

# Conjugate gradients for unknown targets stop at this share of the first residual.
_TOLERANCE, _MOST_STEPS = 0.01, 15


@dataclass(frozen=True)
class Fits:
    """``F @ weights[k] + level`` is the fit without fold k; the last one is the fit to all rows."""

    landmarks: Landmarks
    level: Floats
    weights: Floats

    @classmethod
    def like(cls, start: Expansion, level: Floats) -> Self:
        """Fits that all give what `start` does."""
        landmarks = Landmarks(start.kernel)
        weights = np.vstack([start.weights, np.zeros_like(level)]).astype(np.float32)
        weights[-1] = start.bias - landmarks.expansion(weights, level).bias
        return cls(landmarks, level, np.array([weights] * (FOLDS + 1)))

    def points(self, part: Part) -> Samples:
        return self.landmarks.kernel.space.view.transform(part.samples)

    def held_out(self, part: Part, points: Samples = None) -> Floats:
        """Return each row's scores from the fit without its fold."""
        points = self.points(part) if points is None else points
        scores = np.empty((len(part.folds), len(self.level)), np.float32)
        for fold, rows in self.blocks(part.folds):
            scores[rows] = self.landmarks.outputs(take(points, rows), self.weights[fold])
        scores += self.level
        return scores

    def moments(self, part: Part, points: Samples, targets: Floats) -> Floats:
        """Return, for each fold, F' times the targets less their level."""
        moments = np.zeros((FOLDS, *self.weights.shape[1:]))
        for fold, rows in self.blocks(part.folds, part.useful):
            centred = np.subtract(targets[rows], self.level, dtype=np.float32)
            moments[fold] += self.landmarks.moments(take(points, rows), centred)
        return moments

    def expansion(self, fit: int = FOLDS) -> Expansion:
        return self.landmarks.expansion(self.weights[fit], self.level)

    def blocks(self, folds: Indices, among: Mask | bool = True) -> Iterator[tuple[int, Indices]]:
        """Yield runs of rows that share a fold."""
        for fold in range(FOLDS):
            rows = np.flatnonzero((folds == fold) & among)
            for block in row_blocks(len(rows), self.landmarks.width - 1):
                yield fold, rows[block]


class Regression:
    """The factored systems on the landmarks of `start`. One pass makes them, in n m^2 operations.

    Of the `ridges`, it takes the one with the least held-out squared error on the `targets`. Where
    a target is NaN, that counts as its `level`, and `of_targets` then gives the true fit.
    """

    def __init__(
        self,
        job: Job,
        start: Expansion,
        level: Floats,
        targets: Callable[[Part], Floats],
        ridges: Sequence[float],
    ) -> None:
        self._job, self._targets = job, targets
        self.start = fits = Fits.like(start, level)
        width, points = fits.landmarks.width, fits.points(job.sample)
        require_memory(96 * width**2, f"A fit on {width - 1:,} landmarks", "Lower n_landmarks.")
        penalty = Penalty(fits.landmarks, 0.0, points)
        unexpressed = penalty.ridge
        penalty.ridge += min(ridges)
        precision = penalty.precision(points, job.n_rows)
        grams, self.moments, known = job.sum(lambda part: _sums(fits, part, targets, precision))

        best, least = ridges[0], np.inf
        for ridge in ridges if len(ridges) > 1 else ():
            penalty.ridge = unexpressed + ridge
            if (loss := _held_out_loss(penalty, grams, self.moments)) >= least:
                break
            best, least = ridge, loss
        # Targets that are partly filled in are shrunk, and ask for as much more ridge.
        penalty.ridge = unexpressed + max(best * known[0] / known[1], min(ridges))
        self._roots = [penalty.root(_unpack(grams[own].sum(axis=0))) for own in LEARNS_FROM]
        fits.landmarks.prepare_moments(self._roots, _unpack(grams.sum(axis=0)))
        self._has_unknown = known[0] < known[1]

    def fit(self, moments: Floats) -> Fits:
        """Return the fits for the sum of the parts' `Fits.moments`."""
        return replace(self.start, weights=self._solve(_sides(moments)))

    def of_targets(self) -> Fits:
        """Return the fits to the known targets alone.

        The system lacks the unknown entries' part of F'F, which takes one pass to apply. So this
        runs conjugate gradients for all fits and targets at once, preconditioned by the whole.
        """
        if not self._has_unknown:
            return self.fit(self.moments)
        residual, targets = _sides(self.moments), self._targets
        direction, image = self._solve(residual), residual.copy()  # the whole system's image of it
        weights, size = np.zeros(residual.shape), _inner(residual, direction)
        goal = _TOLERANCE**2 * size + 1e-12
        for _ in range(_MOST_STEPS):
            if not (active := size > goal).any():
                break
            fits = replace(self.start, weights=direction.astype(np.float32))
            response = image - self._job.sum(_unknown_part(fits, targets))
            step = active * size / _inner(direction, response).clip(1e-6 * size + 1e-30)
            weights += step * direction
            residual -= step * response
            solved = self._solve(residual)
            before, size = size, _inner(residual, solved)
            carried = size / before.clip(1e-30)
            direction, image = solved + carried * direction, residual + carried * image
        return replace(self.start, weights=weights.astype(np.float32))

    def _solve(self, sides: Floats) -> Floats:
        return np.array([solve(root, side) for root, side in zip(self._roots, sides, strict=True)])


def _sums(
    fits: Fits, part: Part, targets: Callable[[Part], Floats], precision: type[np.floating]
) -> list[Floats]:
    """For each fold, the lower triangle of F'F and the moments; the known targets, and all."""
    width, points = fits.landmarks.width, fits.points(part)
    centred = np.subtract(targets(part), fits.level, dtype=np.float32)
    known = ~np.isnan(centred[part.useful])
    grams = np.empty((FOLDS, width * (width + 1) // 2))
    moments, lower = np.zeros((FOLDS, *fits.weights.shape[1:])), np.tri(width, dtype=bool)
    for fold in range(FOLDS):
        gram = np.zeros((width, width))
        for _, rows in fits.blocks(part.folds, part.useful & (part.folds == fold)):
            table = fits.landmarks.table(take(points, rows))
            add_gram(table, precision, gram)
            block = np.nan_to_num(centred[rows]).astype(precision)
            moments[fold] += product(table, block, transpose=True)
        grams[fold] = gram[lower]
    return [grams, moments, np.array([known.sum(), known.size], np.float64)]


def _unknown_part(fits: Fits, targets: Callable[[Part], Floats]) -> Callable[[Part], Floats]:
    """For each fit, F' times its outputs at the unknown targets of the rows that it learns from."""

    def sums(part: Part) -> Floats:
        unknown, points = np.isnan(targets(part)), fits.points(part)
        stacked = np.hstack(list(fits.weights))
        total = np.zeros(stacked.shape)
        for fold, rows in fits.blocks(part.folds, part.useful & unknown.any(axis=1)):
            outputs = fits.landmarks.outputs(block := take(points, rows), stacked)
            outputs *= np.hstack([unknown[rows] & own for own in LEARNS_FROM[:, fold]])
            total += fits.landmarks.moments(block, outputs)
        return np.array(np.hsplit(total, FOLDS + 1))

    return sums


def _held_out_loss(penalty: Penalty, grams: Floats, moments: Floats) -> float:
    """The squared error of the held-out scores, less that of the level."""
    loss = 0.0
    for fold, own in enumerate(LEARNS_FROM[:FOLDS]):
        root = penalty.root(_unpack(grams[own].sum(axis=0)))
        weights, lower = solve(root, moments[own].sum(axis=0)), _unpack(grams[fold])
        lower.flat[:: len(lower) + 1] /= 2
        loss += 2 * float(np.sum(weights * (product(lower, weights) - moments[fold])))
    return loss


def _unpack(triangle: Floats) -> Floats:
    width = int((2 * len(triangle)) ** 0.5)
    lower = np.zeros((width, width))
    lower[np.tri(width, dtype=bool)] = triangle
    return lower


def _sides(moments: Floats) -> Floats:
    return np.array([moments[own].sum(axis=0) for own in LEARNS_FROM])


def _inner(left: Floats, right: Floats) -> Floats:
    sums: Floats = (left * right).sum(axis=1, keepdims=True, dtype=np.float64)
    return sums
