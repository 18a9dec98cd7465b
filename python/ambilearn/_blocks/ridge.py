"""Gaussian kernel ridge regression with a free bias, refitted many times on the same rows.

Each fit minimises ``|targets - f(X)|^2 + ridge |f|^2``. The system is factored once.
"""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
from sklearn.utils import gen_batches

from .._utils.progress import Report
from .._utils.state import State
from .._utils.types import Floats, Mask
from ..ops._cholesky import Cholesky
from ..ops._gaussian import gaussian_kernel, gaussian_product, mean_distance

# Beyond this many rows an exact mean distance would cost more than an approximate fit.
_DISTANCE_SAMPLE = 30_000


@dataclass(frozen=True)
class KernelModel(State):
    """``f(x) = sum_i weights[i] exp(-gamma |x - centers[i]|^2) + bias``."""

    centers: Floats
    gamma: float
    weights: Floats
    bias: Floats

    def __post_init__(self) -> None:
        self._check_shapes(centers="rows features", gamma="", weights="rows labels", bias="labels")

    def predict(self, X: Floats) -> Floats:
        """Return one column of outputs a label. The kernel matrix is never held whole."""
        return gaussian_product(X, self.centers, self.weights, gamma=self.gamma) + self.bias


def kernel_gamma(X: Floats, bandwidth: float) -> float:
    """Return ``1 / (bandwidth * s)^2``, where s is the mean distance between rows."""
    if len(X) > _DISTANCE_SAMPLE:
        X = X[np.random.default_rng(0).choice(len(X), _DISTANCE_SAMPLE, replace=False)]
    width = bandwidth * (mean_distance(X) or 1.0)
    return float(np.clip(width, 1e-150, 1e150) ** -2)


class RidgeSolver(Protocol):
    """What the alternating methods need of a ridge regression."""

    def fit(self, targets: Floats) -> tuple[Floats, float]:
        """Return the outputs on the training rows, and the minimum of the objective."""

    def model(self, targets: Floats) -> KernelModel:
        """Return the fitted function."""


class ExactRidge:
    """One weight a row: m^3 / 3 to factor, then 2 m^2 a label for each fit.

    `varying` marks the rows whose targets change from one fit to the next. The others are ordered
    first, so that a refit needs only the trailing block of the factor. Their outputs are not
    updated after the first fit.
    """

    def __init__(
        self,
        X: Floats,
        *,
        gamma: float,
        ridge: float,
        varying: Mask | None = None,
        report: Report | None = None,
    ) -> None:
        varying = np.ones(len(X), bool) if varying is None else varying
        self._rows, self._gamma, self._ridge = X, gamma, ridge
        self._order = np.argsort(varying, kind="stable")
        self._varying = np.flatnonzero(varying)
        self._factor = Cholesky.of_gaussian_kernel(
            X[self._order], gamma=gamma, ridge=ridge, report=report
        )
        self._ones_solved = self._factor.solve(np.ones((len(X), 1)))
        self._ones_total = float(self._ones_solved.sum())
        self._first_fit: tuple[Floats, Floats] | None = None

    def fit(self, targets: Floats) -> tuple[Floats, float]:
        """Return the outputs on the training rows, and the minimum of the objective."""
        if self._first_fit is None or len(self._varying) == len(targets):
            errors = self._ridge * self.model(targets).weights
            self._first_fit = targets.copy(), errors
            return targets - errors, _inner(targets, errors)
        first_targets, first_errors = self._first_fit
        change = targets - first_targets
        errors = first_errors.copy()
        errors[self._varying] += self._ridge * self._solve(change[self._varying])[0]
        # Errors are a symmetric linear map of the targets, so the stale rows cancel out of this.
        minimum = _inner(first_targets, first_errors) + _inner(change, errors + first_errors)
        return targets - errors, minimum

    def model(self, targets: Floats) -> KernelModel:
        """Return the fitted function."""
        weights = np.empty(targets.shape)
        weights[self._order], bias = self._solve(targets[self._order])
        return KernelModel(self._rows, self._gamma, weights, bias)

    def leverage_gaps(self) -> Floats:
        """Return each row's ``1 - leverage``: its leave-one-out error is its error over this."""
        gaps = np.empty(len(self._rows))
        bias_share = self._ones_solved[:, 0] ** 2 / self._ones_total
        gaps[self._order] = self._ridge * (self._factor.inverse_diagonal() - bias_share)
        return gaps

    def _solve(self, last_targets: Floats) -> tuple[Floats, Floats]:
        ones_solved = self._ones_solved[len(self._rows) - len(last_targets) :]
        bias = np.einsum("i,ij->j", ones_solved[:, 0], last_targets) / self._ones_total
        return self._factor.solve(last_targets) - ones_solved * bias, bias


class NystromRidge:
    """One weight a landmark: m n^2 to set up for n landmarks, then two passes over the rows a fit.

    The m x n kernel is recomputed in tiles on each pass, so memory does not grow with m n.
    """

    def __init__(
        self,
        X: Floats,
        landmarks: Floats,
        *,
        gamma: float,
        ridge: float,
        report: Report | None = None,
    ) -> None:
        self._rows, self._landmarks, self._gamma = X, landmarks, gamma
        landmarks = landmarks.astype(np.float64)
        penalty = gaussian_kernel(landmarks, gamma=gamma)
        # Centring on the landmarks' mean first avoids cancellation when the true mean comes off.
        rough_mean = penalty.mean(axis=0)
        system, excess = ridge * penalty, np.zeros(len(landmarks))
        for block in gen_batches(len(X), 8192):
            features = gaussian_kernel(X[block], landmarks, gamma=gamma)
            features -= rough_mean
            system += features.T @ features
            excess += features.sum(axis=0) / len(X)
            if report:
                report(block.stop / len(X))
        system -= len(X) * np.outer(excess, excess)
        self._mean = rough_mean + excess
        # Close landmarks make the system singular; this is just above its rounding error.
        system[np.diag_indices_from(system)] += 1e-14 * np.trace(system)
        self._factor = Cholesky(system)

    def fit(self, targets: Floats) -> tuple[Floats, float]:
        """Return the outputs on the training rows, and the minimum of the objective."""
        outputs = self.model(targets).predict(self._rows)
        return outputs, _inner(targets, targets - outputs)

    def model(self, targets: Floats) -> KernelModel:
        """Return the fitted function."""
        level = targets.mean(axis=0)
        moments = gaussian_product(self._landmarks, self._rows, targets - level, gamma=self._gamma)
        weights = self._factor.solve(moments)
        bias = level - np.einsum("i,ij->j", self._mean, weights)
        return KernelModel(self._landmarks, self._gamma, weights, bias)

    def leverage_gaps(self) -> Floats:
        """Return each row's ``1 - leverage``, at about twice the cost of setting up."""
        gaps = np.full(len(self._rows), 1 - 1 / len(self._rows))
        landmarks = self._landmarks.astype(np.float64)
        for block in gen_batches(len(gaps), 256):
            features = gaussian_kernel(landmarks, self._rows[block], gamma=self._gamma)
            features -= self._mean[:, None]
            gaps[block] -= np.einsum("ij,ij->j", features, self._factor.solve(features))
        return gaps


def _inner(left: Floats, right: Floats) -> float:
    # Not BLAS: its threads would go on spinning against the core's after every small call.
    return float(np.einsum("ij,ij->", left, right))
