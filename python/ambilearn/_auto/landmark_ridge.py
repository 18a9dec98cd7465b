"""The factored ridge on landmarks: linear in the rows, and made of sums over blocks of them."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from .._blocks.rows import row_blocks
from .._utils.progress import Report, stage
from .._utils.types import Floats, Indices
from ..ops._cholesky import inverse_factor
from ..ops._product import gram, product
from ..ops._runtime import serial_blas
from .groups import Correction, by_size, deal
from .ridge import Expansion, Kernel
from .samples import Samples, count, take

# The kernel between rows and landmarks is kept up to this size; the rest is computed on each pass.
KEPT_BYTES = 2**29
# A larger group is left out by a fit of its own. Many such groups share this many fits.
_LARGE_GROUP = 256
_FOLDS = 10
# Just above the rounding errors in the eigenvalues of a float32 kernel.
JITTER = 2e-5


class LandmarkRidge:
    """One weight for each of m landmarks: 2 n m^2 to set up, then two passes for each call.

    With F the kernel from the rows to the landmarks and a column of ones, the weights solve
    ``(F'F + ridge K) w = F' targets``. Only F'F needs float64. Held-out scores are those of a refit
    on the same landmarks. Where more than ten groups have over 256 rows, several of those are left
    out at once.
    """

    def __init__(
        self, kernel: Kernel, points: Samples, ridge: float, groups: Indices, report: Report
    ) -> None:
        self._kernel, self._points = kernel, points
        penalty = kernel(kernel.centers).astype(np.float64)
        self._means = penalty.mean(axis=0).astype(np.float32)
        whitening = _make_definite(penalty, JITTER)
        # What the landmarks cannot express acts as noise, so its variance joins the ridge.
        probe = kernel(take(points, slice(0, None, len(groups) // 256 + 1)))
        expressed = (product(probe, whitening.T) ** 2).sum(axis=1).clip(max=1)
        self.ridge = ridge + 1 - float(expressed.mean())

        self._alone = bool((groups == groups[0]).all())
        _, numbers, sizes = np.unique(groups, return_inverse=True, return_counts=True)
        large = (sizes[numbers] > _LARGE_GROUP) & (not self._alone)
        # Fold 0 holds the small groups.
        folds = np.zeros(len(groups), np.intp)
        folds[large] = 1 + deal(groups[large], _FOLDS)
        self._blocks = [
            (fold, rows[block])
            for fold in range(folds.max() + 1)
            for rows in [np.flatnonzero(folds == fold)]
            for block in row_blocks(len(rows), len(penalty))
        ]
        self._kept: dict[int, Floats] = {}
        grams = self._sum_grams(stage(report, 0, 0.6))
        system = grams.sum(axis=0)
        system[:-1, :-1] += self.ridge * penalty
        # The fit to all rows, or without a later fold, has the weights ``root' root moments``.
        least = 1e-15 * np.trace(system)
        self._roots = [
            _make_definite(system - own if fold else system.copy(), least)
            for fold, own in enumerate(grams)
        ]
        self._correction = Correction()
        if not self._alone:
            self._find_leverages(groups, np.flatnonzero(~large), stage(report, 0.6, 1))

    def held_out(self, targets: Floats) -> Floats:
        if self._alone:  # nothing is left to learn from
            return np.zeros(targets.shape, np.float32)
        errors = self._correction.apply(self.errors(targets, without_fold=True))
        return np.subtract(targets, errors, out=errors, casting="same_kind")

    def errors(self, targets: Floats, *, without_fold: bool = False) -> Floats:
        level, moments = self._moments(targets)
        total = moments.sum(axis=0)
        weights = [self._solve(0, total)] * len(moments)
        for fold in range(1, len(moments)) if without_fold else ():
            weights[fold] = self._solve(fold, total - moments[fold])
        errors = np.empty(targets.shape, np.float32)
        for fold, rows, table in self._pass():
            errors[rows] = targets[rows] - level - product(table, weights[fold])
        return errors

    def model(self, targets: Floats) -> Expansion:
        level, moments = self._moments(targets)
        solved = self._solve(0, moments.sum(axis=0))
        shift = np.einsum("i,ij->j", self._means, solved[:-1], dtype=np.float64)
        return Expansion(self._kernel, solved[:-1], level + solved[-1] - shift)

    def _table(self, rows: Indices) -> Floats:
        """Some rows of F. Without their common part, float32 has enough digits for the sums."""
        table = np.empty((len(rows), len(self._means) + 1), np.float32)
        np.subtract(self._kernel(take(self._points, rows)), self._means, out=table[:, :-1])
        table[:, -1] = 1
        return table

    def _pass(self) -> Iterator[tuple[int, Indices, Floats]]:
        room = KEPT_BYTES
        for index, (fold, rows) in enumerate(self._blocks):
            table = self._kept[index] if index in self._kept else self._table(rows)
            room -= table.nbytes
            if room >= 0:
                self._kept[index] = table
            yield fold, rows, table

    def _sum_grams(self, report: Report) -> Floats:
        width = len(self._means) + 1
        grams, done = np.zeros((self._blocks[-1][0] + 1, width, width)), 0
        for fold, rows, table in self._pass():
            grams[fold] += gram(table.astype(np.float64))
            done += len(rows)
            report(done / count(self._points))
        return grams

    def _find_leverages(self, groups: Indices, small: Indices, report: Report) -> None:
        root, done = self._roots[0].astype(np.float32), 0
        # The root is triangular, so its bands save over a third of the work.
        bands = [root[a:b, :b].copy() for a, b in pairwise(np.arange(5) * len(root) // 4)]
        for members in by_size(groups[small]):
            n_groups, size = members.shape
            for block in row_blocks(n_groups, size * max(len(root), 2048)):
                rows = small[members[block]]
                table, gaps = self._table(rows.ravel()), np.eye(size)
                for band in bands:
                    part = product(table[:, : band.shape[1]], band.T).reshape(
                        *rows.shape, len(band)
                    )
                    with serial_blas:
                        gaps = gaps - part @ part.transpose(0, 2, 1)
                self._correction.add(rows, gaps)
                done += rows.size
                report(done / len(small))

    def _moments(self, targets: Floats) -> tuple[Floats, Floats]:
        """The targets' means, and for each fold F' times the centred targets."""
        level = targets.mean(axis=0, dtype=np.float64)
        moments = np.zeros((len(self._roots), len(self._means) + 1, len(level)))
        for fold, rows, table in self._pass():
            centred = np.subtract(targets[rows], level, dtype=np.float32, order="C")
            moments[fold] += product(table, centred, transpose=True)
        return level, moments

    def _solve(self, fold: int, moments: Floats) -> Floats:
        root = self._roots[fold]
        return product(root, product(root, moments), transpose=True).astype(np.float32)


def _make_definite(matrix: Floats, shift: float) -> Floats:
    """Raise the diagonal by `shift`, or by more if need be; return the inverse Cholesky factor."""
    diagonal = matrix.diagonal().copy()
    while shift < 4 * diagonal.sum():
        np.fill_diagonal(matrix, diagonal + shift)
        if inverse_factor(root := matrix.copy()):
            return root
        shift *= 8
    raise np.linalg.LinAlgError("The landmarks' kernel is not positive definite.")
