"""The factored ridge on landmarks: linear in the rows, and made of sums over blocks of them."""

from collections.abc import Iterator

import numpy as np
from scipy import linalg

from .._blocks.landmarks import whiten
from .._utils.progress import Report, stage
from .._utils.types import Floats, Indices
from ..ops._product import gram, product
from ..ops._runtime import serial_blas
from .groups import Correction, by_size, deal
from .ridge import Expansion, Kernel
from .samples import Samples, blocks, count, take

# The kernel between rows and landmarks is kept up to this size; the rest is computed on each pass.
KEPT_BYTES = 2**29
# A larger group is left out by a fit of its own. Many such groups share this many fits.
_LARGE_GROUP = 256
_FOLDS = 10


class LandmarkRidge:
    """One weight for each of m landmarks: 5 n m^2 to set up, then two passes for each call.

    A row's features are its whitened kernel values and a constant. Held-out scores are those of a
    refit on the same landmarks. Where more than ten groups have over 256 rows, several of those
    are left out at once.
    """

    def __init__(
        self, kernel: Kernel, points: Samples, ridge: float, groups: Indices, report: Report
    ) -> None:
        self._kernel, self._points = kernel, points
        table = kernel(kernel.centers)
        self._means = table.mean(axis=0)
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
            for block in blocks(len(rows), len(table))
        ]
        self._kept: dict[int, Floats] = {}
        with serial_blas:
            whitening = whiten(table.astype(np.float64)).astype(np.float32, order="C")
            # What the landmarks cannot express acts as noise, so its variance joins the ridge.
            probe = take(points, slice(0, None, len(groups) // 512 + 1))
            expressed = (product(kernel(probe), whitening) ** 2).sum(axis=1).clip(max=1)
            self.ridge = ridge + 1 - float(expressed.mean())
            grams = self._sum_grams(whitening, stage(report, 0, 0.6))
            system = grams.sum(axis=0) + np.diag([*[self.ridge] * whitening.shape[1], 0])
            basis = linalg.block_diag(whitening, 1.0)
            # The fit without a fold has the weights ``root @ root.T @ moments``.
            self._roots = [
                linalg.solve_triangular(linalg.cholesky(part, lower=True), basis.T, lower=True).T
                for part in [system, *(system - own for own in grams[1:])]
            ]
            self._correction = Correction()
            self._find_leverages(groups, np.flatnonzero(~large), stage(report, 0.6, 1))

    def held_out(self, targets: Floats) -> Floats:
        if self._alone:  # nothing is left to learn from
            return np.zeros(targets.shape, np.float32)
        with serial_blas:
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
            errors[rows] = targets[rows] - level - _apply(table, weights[fold])
        return errors

    def model(self, targets: Floats) -> Expansion:
        level, moments = self._moments(targets)
        solved = self._solve(0, moments.sum(axis=0))
        shift = np.einsum("i,ij->j", self._means, solved[:-1], dtype=np.float64)
        return Expansion(self._kernel, solved[:-1], level + solved[-1] - shift)

    def _table(self, rows: Indices) -> Floats:
        # Without their common part, float32 has enough digits for the sums.
        table = self._kernel(take(self._points, rows))
        table -= self._means
        return table

    def _pass(self) -> Iterator[tuple[int, Indices, Floats]]:
        room = KEPT_BYTES
        for index, (fold, rows) in enumerate(self._blocks):
            table = self._kept[index] if index in self._kept else self._table(rows)
            room -= table.nbytes
            if room >= 0:
                self._kept[index] = table
            yield fold, rows, table

    def _sum_grams(self, whitening: Floats, report: Report) -> Floats:
        width = whitening.shape[1] + 1
        grams, done = np.zeros((self._blocks[-1][0] + 1, width, width)), 0
        padded = np.pad(whitening, [(0, 0), (0, 1)])
        for fold, rows, table in self._pass():
            features = product(table, padded)
            features[:, -1] = 1
            grams[fold] += gram(features)
            done += len(rows)
            report(done / count(self._points))
        return grams

    def _find_leverages(self, groups: Indices, small: Indices, report: Report) -> None:
        root, done = self._roots[0].astype(np.float32, order="C"), 0
        for members in by_size(groups[small]):
            n_groups, size = members.shape
            for block in blocks(0 if self._alone else n_groups, size * len(root)):
                rows = small[members[block]]
                features = _apply(self._table(rows.ravel()), root).reshape(*rows.shape, -1)
                self._correction.add(rows, np.eye(size) - features @ features.transpose(0, 2, 1))
                done += rows.size
                report(done / len(small))

    def _moments(self, targets: Floats) -> tuple[Floats, Floats]:
        """The targets' means, and each fold's sums of kernel values times centred targets."""
        level = targets.mean(axis=0, dtype=np.float64)
        moments = np.zeros((len(self._roots), len(self._means) + 1, len(level)))
        for fold, rows, table in self._pass():
            centred = np.subtract(targets[rows], level, dtype=np.float32, order="C")
            moments[fold, :-1] += product(table, centred, transpose=True)
            moments[fold, -1] += centred.sum(axis=0, dtype=np.float64)
        return level, moments

    def _solve(self, fold: int, moments: Floats) -> Floats:
        root = self._roots[fold]
        return product(root, product(root, moments, transpose=True)).astype(np.float32)


def _apply(table: Floats, weights: Floats) -> Floats:
    """The last row of `weights` is the bias."""
    outputs: Floats = product(table, weights[:-1])
    outputs += weights[-1]
    return outputs
