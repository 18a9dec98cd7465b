"""Kernel ridge regression on landmarks, and the choice between it and the exact one."""

import numpy as np
from scipy import sparse
from sklearn.utils import check_random_state

from .._auto.members.kernel import Kernel
from .._auto.members.landmark_ridge import LandmarkRidge
from .._auto.members.spaces import given_space
from .._blocks.confidences import uniform_confidences
from .._blocks.landmarks import landmark_centers
from .._blocks.rows import as_csr, dense_rows, draw, row_blocks
from .._utils.progress import Report
from .._utils.types import Floats, Indices, Mask, Matrix, Seed, is_sparse
from ..ops._gaussian import gaussian_product
from ..ops._kernel_ridge import ExactRidge, KernelModel, inner, kernel_gamma, prefers_single
from ..ops._kmeans import center_distances

# In kernel widths. Its square still fits in float32.
_FARTHEST = 1e12


class NystromRidge:
    """One weight for each of n landmarks: m n^2 to set up, then two passes over the rows a fit.

    The variance that the landmarks cannot express joins the ridge, as it does in effect in the
    exact model. The passes are in float32. The final model is refined by two more in float64.
    """

    def __init__(
        self,
        X: Matrix,
        landmarks: Matrix,
        *,
        gamma: float,
        ridge: float,
        report: Report | None = None,
    ) -> None:
        self._rows, self._landmarks, self._gamma = X, landmarks, gamma
        points, centers = (_in_widths(rows, landmarks, gamma) for rows in (X, landmarks))
        kernel = Kernel(given_space(centers), centers, 1.0)
        report = report or (lambda share: None)
        self._solver = LandmarkRidge(kernel, points, ridge, None, report, rough=True)
        self.ridge = self._solver.ridge
        self._last: tuple[Floats | float, Floats | float] = 0.0, 0.0

    def fit(self, targets: Floats) -> tuple[Floats, float]:
        """Return the outputs on the training rows, and the minimum of the objective."""
        # Only the change is fitted, so the rounding shrinks with it and the rounds can settle.
        last_targets, last_errors = self._last
        errors = last_errors + self._solver.errors(targets - last_targets).astype(np.float64)
        self._last = targets.copy(), errors
        return targets - errors, inner(targets, errors)

    def model(self, targets: Floats) -> KernelModel:
        """Return the fitted function."""
        landmarks, gamma, solver = self._landmarks, self._gamma, self._solver
        first = solver.model(targets)
        rough = KernelModel(landmarks, gamma, first.weights.astype(np.float64), first.bias)
        errors = targets - rough.predict(self._rows)
        slopes = -self.ridge * gaussian_product(landmarks, landmarks, rough.weights, gamma=gamma)
        for block in row_blocks(len(errors)):
            slopes += gaussian_product(landmarks, self._rows[block], errors[block], gamma=gamma)
        step = solver.solution(solver.landmarks.centre(slopes, errors.sum(axis=0)), rough.bias)
        return KernelModel(landmarks, gamma, rough.weights + step.weights, step.bias)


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
    return NystromRidge(X, landmarks, gamma=gamma, ridge=ridge, report=report)


def class_landmarks(X: Matrix, Y: Mask, count: int, seed: Seed) -> Matrix:
    """Return at most `count` k-means centres, each of rows that seem to share a class.

    A class's function needs centres near that class. Where classes are many, random rows give it
    too few, and noisy ones. Sparse rows are still drawn at random, as their means do no better.
    """
    random, parts = check_random_state(seed), []
    if count >= len(Y) or is_sparse(X):
        return X[draw(len(Y), count, random)]
    guesses = _nearest_candidates(X, Y)
    sizes = np.diff(np.r_[0, np.bincount(guesses).cumsum()] * count // len(Y))
    for label in np.flatnonzero(sizes):
        members, size = np.flatnonzero(guesses == label), int(sizes[label])
        parts.append(landmark_centers(X, random.permutation(members), size))
    return np.vstack(parts)


def _nearest_candidates(X: Floats, Y: Mask) -> Indices:
    """Of each row's candidates, the one whose rows' mean is nearest."""
    weights = sparse.csr_array(uniform_confidences(Y))
    means = (weights.T @ X) / weights.sum(axis=0).clip(1e-12)[:, None]
    blocks = row_blocks(*Y.shape)
    return np.concatenate(
        [np.where(Y[at], center_distances(X[at], means), np.inf).argmin(axis=1) for at in blocks]
    )
