"""Ridge regression on landmarks: linear in the rows, and made of sums over blocks of them.

The sums are kept for each fold, so they give the fit without any one fold too.
"""

from collections.abc import Sequence
from functools import partial

import numpy as np

from ..._blocks.rows import row_blocks
from ..._utils.progress import Report, stage
from ..._utils.types import Floats, Indices, take
from ...ops._product import add_gram, product, times_transposed_lower
from ...ops._runtime import serial_blas
from ..rows.groups import by_size, group_folds
from ..rows.samples import Samples, count
from .kernel import Kernel, KernelPredictor
from .landmarks import Landmarks, Penalty, solve
from .ridge import Entries, HeldOutErrors

# The kernel between rows and landmarks is kept up to this size; the rest is computed on each pass.
KEPT_BYTES = 2**29
# A larger group is left out by a fit of its own. Many such groups share this many fits.
_LARGE_GROUP = 256
_FOLDS = 10


class Design:
    """The matrix F of some points, in blocks that each lie in one of `n_folds` folds.

    A point of the fold -1 takes no part.
    """

    def __init__(self, landmarks: Landmarks, points: Samples, folds: Indices, n_folds: int) -> None:
        self._landmarks, self._points, self._n_folds = landmarks, points, n_folds
        self._kept: dict[int, Floats] = {}
        self._blocks = [
            (fold, rows[block])
            for fold in range(n_folds)
            for rows in [np.flatnonzero(folds == fold)]
            for block in row_blocks(len(rows), landmarks.width - 1)
        ]

    def sums(
        self, precision: type[np.floating], centred: Floats | None, report: Report, room: int = 0
    ) -> tuple[Floats, Floats]:
        """For each fold, the lower triangle of F'F, and F' times any centred targets.

        Blocks of F are kept for later calls while they fit in `room` bytes.
        """
        shape, done = (self._n_folds, self._landmarks.width), 0
        grams = np.zeros((*shape, shape[1]))
        moments = np.zeros((*shape, 0 if centred is None else centred.shape[1]))
        for index, (fold, rows) in enumerate(self._blocks):
            table = self._landmarks.table(take(self._points, rows))
            if (room := room - table.nbytes) >= 0:
                self._kept[index] = table
            add_gram(table, precision, grams[fold])
            if centred is not None:
                moments[fold] += product(table, centred[rows].astype(precision), transpose=True)
            report((done := done + len(rows)) / count(self._points))
        return grams, moments

    def moments(self, targets: Floats, intercept: Floats | float = 0.0) -> Floats:
        """For each fold, F' times the targets less the intercept."""
        moments = np.zeros((self._n_folds, self._landmarks.width, targets.shape[1]))
        for index, (fold, rows) in enumerate(self._blocks):
            centred = np.subtract(targets[rows], intercept, dtype=np.float32, order="C")
            if index in self._kept:
                moments[fold] += self._landmarks.table_moments(self._kept[index], centred)
            else:
                moments[fold] += self._landmarks.moments(take(self._points, rows), centred)
        return moments

    def outputs(self, weights: Sequence[Floats] | Floats) -> Floats:
        """``F @ weights[k]`` for the points of each fold k, in float32."""
        outputs = np.zeros((count(self._points), weights[0].shape[1]), np.float32)
        for index, (fold, rows) in enumerate(self._blocks):
            if index in self._kept:
                outputs[rows] = product(self._kept[index], weights[fold])
            else:
                outputs[rows] = self._landmarks.outputs(take(self._points, rows), weights[fold])
        return outputs


class Systems:
    """The factored system without each of the first `n_left_out` folds, and last that of all."""

    def __init__(self, penalty: Penalty, grams: Floats, n_left_out: int) -> None:
        total = grams.sum(axis=0)
        self.roots = [*(penalty.root(total - own) for own in grams[:n_left_out])]
        self.roots.append(penalty.root(total))
        penalty.landmarks.prepare_moments(self.roots, total)

    def sides(self, moments: Floats) -> Floats:
        """Each system's right side, from the folds' moments."""
        total = moments.sum(axis=0)
        return np.array([*(total - moments[: len(self.roots) - 1]), total])

    def solve(self, moments: Floats) -> Floats:
        """Each system's weights, from the folds' moments."""
        return np.array(list(map(solve, self.roots, self.sides(moments))))


class LandmarkRidge:
    """A `Ridge` with one weight for each of m landmarks: 2 n m^2 to set up, then two passes a call.

    Held-out scores are those of a refit on the same landmarks. Where more than ten groups have over
    256 rows, several of those are left out at once.
    """

    def __init__(
        self,
        kernel: Kernel,
        points: Samples,
        ridge: float,
        groups: Indices,
        report: Report,
    ) -> None:
        self.landmarks, self._points = Landmarks(kernel), points
        penalty = Penalty(self.landmarks, ridge, points)
        self.ridge = penalty.ridge
        self.groups = groups
        self._errors = HeldOutErrors(groups)
        # The last fold holds the small groups, which their leverages take out of the fit to all.
        large = np.bincount(groups)[groups] > _LARGE_GROUP
        own = group_folds(groups[large], _FOLDS)
        folds = np.full(len(groups), n_left_out := int(own.max(initial=-1)) + 1)
        folds[large] = own
        self._design = Design(self.landmarks, points, folds, n_left_out + 1)
        # Without a large group, the system may be far nearer to singular.
        precision = np.float64 if n_left_out else penalty.precision(points, len(folds))
        grams = self._design.sums(precision, None, stage(report, 0, 0.6), KEPT_BYTES)[0]
        self._systems = Systems(penalty, grams, n_left_out)
        self._find_leverages(np.flatnonzero(~large), stage(report, 0.6, 1))

    def held_out(self, targets: Floats, only: Entries | None = None) -> Floats:
        return self._errors.scores(targets, partial(self.errors, without_fold=True))

    def errors(self, targets: Floats, *, without_fold: bool = False) -> Floats:
        intercept = targets.mean(axis=0, dtype=np.float64)
        weights = self._systems.solve(self._design.moments(targets, intercept))
        outputs = self._design.outputs(weights if without_fold else [weights[-1]] * len(weights))
        outputs += intercept
        return np.subtract(targets, outputs, out=outputs, casting="same_kind")

    def model(self, targets: Floats) -> KernelPredictor:
        intercept = targets.mean(axis=0, dtype=np.float64)
        moments = self._design.moments(targets, intercept).sum(axis=0)
        return self.landmarks.predictor(solve(self._systems.roots[-1], moments), intercept)

    def _find_leverages(self, small: Indices, report: Report) -> None:
        root, done = self._systems.roots[-1].astype(np.float32), 0
        for members in by_size(self.groups[small]):
            n_groups, size = members.shape
            for block in row_blocks(n_groups, size * max(len(root), 2048)):
                rows = small[members[block]]
                table = self.landmarks.table(take(self._points, rows.ravel()))
                white = times_transposed_lower(table, root).reshape(*rows.shape, len(root))
                with serial_blas:
                    self._errors.add(rows, np.eye(size) - white @ white.transpose(0, 2, 1))
                report((done := done + rows.size) / len(small))
