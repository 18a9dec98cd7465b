"""The factored ridge on landmarks: linear in the rows, and made of sums over blocks of them."""

import numpy as np

from .._blocks.rows import row_blocks
from .._utils.progress import Report, stage
from .._utils.types import Floats, Indices, take
from ..ops._product import add_gram, product, times_transposed_lower
from ..ops._runtime import serial_blas
from .groups import Correction, by_size, deal
from .landmark_sums import Landmarks, Penalty, solve
from .ridge import Expansion, Kernel
from .samples import Samples, count

# The kernel between rows and landmarks is kept up to this size; the rest is computed on each pass.
KEPT_BYTES = 2**29
# A larger group is left out by a fit of its own. Many such groups share this many fits.
_LARGE_GROUP = 256
_FOLDS = 10


class LandmarkRidge:
    """One weight for each of m landmarks: 2 n m^2 to set up, then two passes for each call.

    Held-out scores are those of a refit on the same landmarks. Where more than ten groups have over
    256 rows, several of those are left out at once. With no `groups` there are no held-out scores,
    and setting up takes half the time. A caller that refines the fits itself can ask for `rough`
    ones, whose passes are always in float32.
    """

    def __init__(
        self,
        kernel: Kernel,
        points: Samples,
        ridge: float,
        groups: Indices | None,
        report: Report,
        *,
        rough: bool = False,
    ) -> None:
        self.landmarks, self._points = Landmarks(kernel), points
        penalty = Penalty(self.landmarks, ridge, points)
        self.ridge = penalty.ridge

        self._alone = groups is None or bool((groups == groups[0]).all())
        # Fold 0 holds the small groups.
        folds = np.zeros(count(points), np.intp)
        if groups is not None and not self._alone:
            _, numbers, sizes = np.unique(groups, return_inverse=True, return_counts=True)
            large = sizes[numbers] > _LARGE_GROUP
            folds[large] = 1 + deal(groups[large], _FOLDS)
        self._blocks = [
            (fold, rows[block])
            for fold in range(folds.max() + 1)
            for rows in [np.flatnonzero(folds == fold)]
            for block in row_blocks(len(rows), self.landmarks.width - 1)
        ]
        self._kept: dict[int, Floats] = {}
        # Without a large group, the system may be far nearer to singular.
        precision = np.float64 if folds.any() else penalty.precision(points, len(folds))
        grams = self._sum_grams(precision, stage(report, 0, 1 if self._alone else 0.6))
        total = grams.sum(axis=0)
        # The fit to all rows, and the fits without each later fold.
        self._roots = [penalty.root(total), *(penalty.root(total - own) for own in grams[1:])]
        if not rough:
            self.landmarks.prepare_moments(self._roots, total)
        self._correction = Correction()
        if groups is not None and not self._alone:
            self._find_leverages(groups, np.flatnonzero(folds == 0), stage(report, 0.6, 1))

    def held_out(self, targets: Floats) -> Floats:
        if self._alone:  # nothing is left to learn from
            return np.zeros(targets.shape, np.float32)
        errors = self._correction.apply(self.errors(targets, without_fold=True))
        return np.subtract(targets, errors, out=errors, casting="same_kind")

    def errors(self, targets: Floats, *, without_fold: bool = False) -> Floats:
        level, moments = self._moments(targets)
        total = moments.sum(axis=0)
        weights = [solve(self._roots[0], total)] * len(moments)
        for fold in range(1, len(moments)) if without_fold else ():
            weights[fold] = solve(self._roots[fold], total - moments[fold])
        errors = np.empty(targets.shape, np.float32)
        for index, (fold, rows) in enumerate(self._blocks):
            if index in self._kept:
                outputs = product(self._kept[index], weights[fold])
            else:
                outputs = self.landmarks.outputs(take(self._points, rows), weights[fold])
            errors[rows] = targets[rows] - level - outputs
        return errors

    def model(self, targets: Floats) -> Expansion:
        level, moments = self._moments(targets)
        return self.solution(moments.sum(axis=0), level)

    def solution(self, moments: Floats, level: Floats) -> Expansion:
        """Return the function that solves the system for these moments, plus `level`."""
        return self.landmarks.expansion(solve(self._roots[0], moments), level)

    def _sum_grams(self, precision: type[np.floating], report: Report) -> Floats:
        width, room, done = self.landmarks.width, KEPT_BYTES, 0
        grams = np.zeros((self._blocks[-1][0] + 1, width, width))
        for index, (fold, rows) in enumerate(self._blocks):
            table = self.landmarks.table(take(self._points, rows))
            if (room := room - table.nbytes) >= 0:
                self._kept[index] = table
            add_gram(table, precision, grams[fold])
            done += len(rows)
            report(done / count(self._points))
        return grams

    def _find_leverages(self, groups: Indices, small: Indices, report: Report) -> None:
        root, done = self._roots[0].astype(np.float32), 0
        for members in by_size(groups[small]):
            n_groups, size = members.shape
            for block in row_blocks(n_groups, size * max(len(root), 2048)):
                rows = small[members[block]]
                table = self.landmarks.table(take(self._points, rows.ravel()))
                white = times_transposed_lower(table, root).reshape(*rows.shape, len(root))
                with serial_blas:
                    self._correction.add(rows, np.eye(size) - white @ white.transpose(0, 2, 1))
                done += rows.size
                report(done / len(small))

    def _moments(self, targets: Floats) -> tuple[Floats, Floats]:
        """The targets' means, and for each fold F' times the centred targets."""
        level = targets.mean(axis=0, dtype=np.float64)
        moments = np.zeros((len(self._roots), self.landmarks.width, len(level)))
        for index, (fold, rows) in enumerate(self._blocks):
            centred = np.subtract(targets[rows], level, dtype=np.float32, order="C")
            if index in self._kept:
                moments[fold] += self.landmarks.table_moments(self._kept[index], centred)
            else:
                moments[fold] += self.landmarks.moments(take(self._points, rows), centred)
        return level, moments
