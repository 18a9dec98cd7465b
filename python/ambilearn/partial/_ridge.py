"""Kernel ridge regression on landmarks, and the choice between it and the exact one."""

import numpy as np
from scipy import sparse
from sklearn.utils import check_random_state

from .._auto.members.kernel import Kernel
from .._auto.members.landmark_ridge import KEPT_BYTES
from .._auto.members.landmarks import JITTER, Landmarks, Penalty
from .._auto.members.spaces import given_space
from .._blocks.confidences import uniform_confidences
from .._blocks.gram_sum import ROWS_FOR_SINGLE, GramSum
from .._blocks.landmarks import landmark_centers
from .._blocks.rows import apportion, as_csr, dense_rows, draw, row_blocks
from .._utils.progress import Report
from .._utils.types import Floats, Indices, Mask, Matrix, Seed, is_sparse
from ..ops._gaussian import gaussian_product
from ..ops._kernel_ridge import ExactRidge, KernelModel, inner, kernel_gamma, prefers_single
from ..ops._kmeans import center_distances
from ..ops._landmark_table import LandmarkTable
from ..ops._product import product

# In kernel widths. Its square still fits in float32.
_FARTHEST = 1e12


class NystromRidge:
    """One weight for each of n landmarks: m n^2 to set up, then two passes over the rows a fit.

    The variance that the landmarks cannot express joins the ridge, as it does in effect in the
    exact model. The kernel is float32. Where the system is small or nearly singular, the final
    model is refined by two passes in float64. Targets and outputs are zero outside `candidates`.
    """

    def __init__(
        self,
        X: Matrix,
        landmarks: Matrix,
        candidates: Mask,
        *,
        gamma: float,
        ridge: float,
        report: Report | None = None,
    ) -> None:
        self._rows, self._landmarks, self._gamma = X, landmarks, gamma
        points, centers = (_in_widths(rows, landmarks, gamma) for rows in (X, landmarks))
        penalty = Penalty(Landmarks(Kernel(given_space(centers), centers, 1.0)), ridge, points)
        self.ridge, self._candidates = penalty.ridge, np.ascontiguousarray(candidates)
        self._table = table = LandmarkTable(points, centers, KEPT_BYTES)
        n_rows, products = len(candidates), GramSum(table.width)
        blocks = list(row_blocks(n_rows, table.width))
        if n_rows >= ROWS_FOR_SINGLE * table.width:
            products.plan(table.rows(slice(0, n_rows, len(blocks))), n_rows, penalty.add_to)
        for block in blocks:
            products.add(table.rows(block))
            if report:
                report(block.stop / n_rows)
        self._root = penalty.root(products.total())
        # Where the landmarks express nearly everything, the jitter holds the fit back too.
        self._refines = products.precision is np.float64 or self.ridge - ridge < 100 * JITTER
        # The last targets with their whitened moments, and the last outputs with their weights.
        shape = table.width, candidates.shape[1]
        self._targets: Floats = np.zeros(candidates.shape)
        self._moments: Floats = np.zeros(shape)
        self._outputs, self._weights = np.zeros(candidates.shape), np.zeros(shape)

    def minimum(self, targets: Floats) -> float:
        """Return the minimum of the objective, in one pass. The targets must not change later."""
        if targets is not self._targets:
            self._targets = targets
            self._moments = product(self._root, self._table.moments(targets))
        return inner(targets, targets) - inner(self._moments, self._moments)

    def fit(self, targets: Floats) -> tuple[Floats, float]:
        """Return the outputs on the training rows, and the minimum of the objective."""
        minimum = self.minimum(targets)
        # Only the change is added, so the rounding shrinks with it and the rounds can settle.
        step = (self._solution(self._moments) - self._weights).astype(np.float32)
        self._table.add_outputs(step, self._candidates, self._outputs)
        self._weights += step
        return self._outputs.copy(), minimum

    def model(self, targets: Floats) -> KernelModel:
        """Return the fitted function."""
        self.minimum(targets)
        rough = self._function(weights := self._solution(self._moments))
        if not self._refines:
            return rough
        landmarks, gamma = self._landmarks, self._gamma
        errors = targets - rough.predict(self._rows)
        slopes = -self.ridge * gaussian_product(landmarks, landmarks, rough.weights, gamma=gamma)
        for block in row_blocks(len(errors)):
            slopes += gaussian_product(landmarks, self._rows[block], errors[block], gamma=gamma)
        totals = errors.sum(axis=0)
        moments = np.vstack([slopes - np.outer(self._table.shift, totals), totals])
        return self._function(weights + self._solution(product(self._root, moments)))

    def _solution(self, whitened_moments: Floats) -> Floats:
        return product(self._root, whitened_moments, transpose=True)

    def _function(self, weights: Floats) -> KernelModel:
        bias = weights[-1] - np.einsum("i,ij->j", self._table.shift, weights[:-1])
        return KernelModel(self._landmarks, self._gamma, weights[:-1].copy(), bias)


def _in_widths(rows: Matrix, landmarks: Matrix, gamma: float) -> Matrix:
    """Rows that float32 can compare, whatever their unit and origin, under the kernel's gamma 1."""
    if is_sparse(rows):
        copy = as_csr(rows)
        copy.data = (copy.data * gamma**0.5).clip(-_FARTHEST, _FARTHEST)
        return copy
    origin = np.median(dense_rows(landmarks), axis=0).astype(np.float64)
    points = np.empty(rows.shape, np.float32)
    for block in row_blocks(*rows.shape):
        points[block] = ((rows[block] - origin) * gamma**0.5).clip(-_FARTHEST, _FARTHEST)
    return points


def factor_ridge(
    X: Matrix,
    Y: Mask,
    *,
    bandwidth: float,
    ridge: float,
    n_landmarks: int | None,
    seed: Seed,
    report: Report | None = None,
) -> ExactRidge | NystromRidge:
    """Factor the ridge system for the candidates Y, exactly or on `n_landmarks` centres."""
    gamma = kernel_gamma(X, bandwidth)
    if n_landmarks is None:
        single, varying = prefers_single(X, Y.shape[1], gamma, ridge), Y.sum(axis=1) > 1
        return ExactRidge(
            X, gamma=gamma, ridge=ridge, varying=varying, single=single, report=report
        )
    landmarks = class_landmarks(X, Y, n_landmarks, seed)
    return NystromRidge(X, landmarks, Y, gamma=gamma, ridge=ridge, report=report)


def class_landmarks(X: Matrix, Y: Mask, count: int, seed: Seed) -> Matrix:
    """Return at most `count` k-means centres, each of rows that seem to share a class.

    A class's function needs centres near that class. Where classes are many, random rows give it
    too few, and noisy ones. Sparse rows are still drawn at random, as their means do no better.
    """
    random = check_random_state(seed)
    if count >= len(Y) or is_sparse(X):
        return X[draw(len(Y), count, random)]
    parts = apportion(_nearest_candidates(X, Y), count)
    return np.vstack([landmark_centers(X, random.permutation(rows), size) for rows, size in parts])


def _nearest_candidates(X: Floats, Y: Mask) -> Indices:
    """Of each row's candidates, the one whose rows' mean is nearest."""
    weights = sparse.csr_array(uniform_confidences(Y))
    means = (weights.T @ X) / weights.sum(axis=0).clip(1e-12)[:, None]
    blocks = row_blocks(*Y.shape)
    return np.concatenate(
        [np.where(Y[at], center_distances(X[at], means), np.inf).argmin(axis=1) for at in blocks]
    )
