"""Kernel ridge regression on landmarks, and the choice between it and the exact one."""

from typing import Any

import numpy as np
from sklearn.utils import check_random_state, gen_batches

from .._utils.progress import Report
from .._utils.types import Floats, Mask, Seed
from ..ops._cholesky import Cholesky
from ..ops._gaussian import gaussian_product
from ..ops._kernel_ridge import ExactRidge, KernelModel, inner, kernel_gamma
from .landmarks import LandmarkMap


class NystromRidge:
    """One weight a landmark: m n^2 to set up for n landmarks, then two passes over the rows a fit.

    The m x n kernel is recomputed in tiles on each pass, so memory does not grow with m n.
    """

    def __init__(
        self, X: Any, landmarks: Any, *, gamma: float, ridge: float, report: Report | None = None
    ) -> None:
        self._rows, self._landmarks, self._gamma = X, landmarks, gamma
        self._map, n_rows = LandmarkMap(landmarks, gamma), X.shape[0]
        system = ridge * self._map.kernel
        self._mean = np.zeros(len(system))
        for block in gen_batches(n_rows, 8192):
            features = self._map.similarities(X[block])
            system += features.T @ features
            self._mean += features.sum(axis=0) / n_rows
            if report:
                report(block.stop / n_rows)
        system -= n_rows * np.outer(self._mean, self._mean)
        # Close landmarks make the system singular; this is just above its rounding error.
        system[np.diag_indices_from(system)] += 1e-14 * np.trace(system)
        self._factor = Cholesky(system)

    def fit(self, targets: Floats) -> tuple[Floats, float]:
        """Return the outputs on the training rows, and the minimum of the objective."""
        outputs = self.model(targets).predict(self._rows)
        return outputs, inner(targets, targets - outputs)

    def model(self, targets: Floats) -> KernelModel:
        """Return the fitted function."""
        level = targets.mean(axis=0)
        moments = gaussian_product(self._landmarks, self._rows, targets - level, gamma=self._gamma)
        weights = self._factor.solve(moments)
        return self._map.model(weights, level - np.einsum("i,ij->j", self._mean, weights))

    def leverage_gaps(self) -> Floats:
        """Return each row's ``1 - leverage``, at about twice the cost of setting up."""
        gaps = np.full(self._rows.shape[0], 1 - 1 / self._rows.shape[0])
        for block in gen_batches(len(gaps), 256):
            features = (self._map.similarities(self._rows[block]) - self._mean).T
            gaps[block] -= np.einsum("ij,ij->j", features, self._factor.solve(features))
        return gaps


def factor_ridge(
    X: Any,
    varying: Mask,
    *,
    bandwidth: float,
    ridge: float,
    n_landmarks: int | None,
    seed: Seed,
    report: Report | None = None,
) -> ExactRidge | NystromRidge:
    """Factor the ridge system exactly, or on `n_landmarks` random rows."""
    gamma = kernel_gamma(X, bandwidth)
    if n_landmarks is None:
        return ExactRidge(X, gamma=gamma, ridge=ridge, varying=varying, report=report)
    chosen = check_random_state(seed).permutation(X.shape[0])[:n_landmarks]
    return NystromRidge(X, X[chosen], gamma=gamma, ridge=ridge, report=report)
