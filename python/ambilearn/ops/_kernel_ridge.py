"""Gaussian kernel ridge regression with a free bias, refitted many times on the same rows.

Each fit minimises ``|targets - f(X)|^2 + ridge |f|^2``. The system is factored once.
"""

from dataclasses import dataclass

import numpy as np

from .._utils.cached import cached_property
from .._utils.progress import Report
from .._utils.state import State
from .._utils.types import Floats, Mask, Matrix, MatrixLike
from ._checks import as_matrix, check_number
from ._cholesky import Cholesky
from ._gaussian import gaussian_product, mean_distance, suits_single

# Beyond this many rows an exact mean distance would cost more than an approximate fit.
_DISTANCE_SAMPLE = 30_000
_REFINEMENTS = 6


@dataclass(frozen=True)
class KernelModel(State):
    """``f(x) = sum_i weights[i] exp(-gamma |x - centers[i]|^2) + bias``."""

    centers: Matrix
    gamma: float
    weights: Floats
    bias: Floats

    def __post_init__(self) -> None:
        self._check_shapes(centers="rows features", gamma="", weights="rows labels", bias="labels")

    def predict(self, X: Matrix) -> Floats:
        """Return one column of outputs per label. The kernel matrix is never held whole."""
        return gaussian_product(X, self.centers, self.weights, gamma=self.gamma) + self.bias


def support_model(rows: Matrix, gamma: float, weights: Floats, bias: Floats) -> KernelModel:
    """Return a kernel model that keeps only the rows with a weight, and at least one."""
    support = np.count_nonzero(weights, axis=1) > 0
    support[support.argmax()] = True
    return KernelModel(rows[support], gamma, weights[support], bias)


def kernel_gamma(X: Matrix, bandwidth: float) -> float:
    """Return ``1 / (bandwidth * s)^2``, where s is the mean distance between rows."""
    if X.shape[0] > _DISTANCE_SAMPLE:
        X = X[np.random.default_rng(0).choice(X.shape[0], _DISTANCE_SAMPLE, replace=False)]
    width = bandwidth * (mean_distance(X) or 1.0)
    return float(np.clip(width, 1e-150, 1e150) ** -2)


def prefers_single(X: Matrix, n_outputs: int, gamma: float, ridge: float) -> bool:
    """Whether a float32 factor is safe, and saves more than its refinement costs."""
    n_rows, width = X.shape[0], X.size / X.shape[0]
    # Many outputs take longer to refine, but their faster rounds make up for it.
    pays = n_rows > max(3000, 30 * (width + min(n_outputs, 15) + 15))
    # Even if all of a row's rounding errors add up, they stay well below the ridge.
    safe = ridge >= 1e-6 * n_rows and 1e-20 < gamma < 1e20
    return pays and safe and suits_single(X, gamma)


class ExactRidge:
    """One weight per row: m^3 / 3 to factor, then 2 m^2 a label for each fit.

    `varying` marks the rows whose targets change from one fit to the next. The others are ordered
    first, so that a refit needs only the trailing block of the factor. Their outputs are not
    updated after the first fit.

    A `single` factor is float32, which halves the time and the memory. Where a sample of the rows
    shows too large an error, a model is then refined in float64, and so is the first fit.
    """

    def __init__(
        self,
        X: Matrix,
        *,
        gamma: float,
        ridge: float,
        varying: Mask | None = None,
        single: bool = False,
        report: Report | None = None,
    ) -> None:
        varying = np.ones(X.shape[0], bool) if varying is None else varying
        self._rows, self._gamma, self._ridge, self._single = X, gamma, ridge, single
        self._order = np.argsort(varying, kind="stable")
        self._varying = np.flatnonzero(varying)
        self._factor = Cholesky.of_gaussian_kernel(
            X[self._order], gamma=gamma, ridge=ridge, single=single, report=report
        )
        self._ones_solved = self._factor.solve(np.ones((len(varying), 1)))
        self._ones_total = float(self._ones_solved.sum())
        self._first_fit: tuple[Floats, Floats] | None = None

    def fit(self, targets: Floats) -> tuple[Floats, float]:
        """Return the outputs on the training rows, and the minimum of the objective."""
        if self._first_fit is None:
            errors = self._ridge * self.model(targets, 2e-5).weights
            self._first_fit = targets.copy(), errors
            return targets - errors, inner(targets, errors)
        first_targets, first_errors = self._first_fit
        change = targets - first_targets
        errors = first_errors.copy()
        errors[self._varying] += self._ridge * self._solve(change[self._varying])[0]
        # Errors are a symmetric linear map of the targets, so the stale rows cancel out of this.
        minimum = inner(first_targets, first_errors) + inner(change, errors + first_errors)
        return targets - errors, minimum

    def minimum(self, targets: Floats) -> float:
        """Return the minimum of the objective."""
        return self.fit(targets)[1]

    def model(self, targets: Floats, error: float = 1e-7) -> KernelModel:
        """Return the fitted function. A float32 factor leaves about this `error` in the outputs."""
        model, probe = self._rough_model(targets), slice(0, None, len(targets) // 256 + 1)

        def rest(rows: slice) -> Floats:
            outputs = model.predict(self._rows[rows])
            return targets[rows] - outputs - self._ridge * model.weights[rows]

        for _ in range(_REFINEMENTS if self._single else 0):
            if np.square(rest(probe)).mean() <= error**2:
                break
            step = self._rough_model(rest(slice(None)))
            weights, bias = model.weights + step.weights, model.bias + step.bias
            model = KernelModel(self._rows, self._gamma, weights, bias)
        return model

    def _rough_model(self, targets: Floats) -> KernelModel:
        weights = np.empty(targets.shape)
        weights[self._order], bias = self._solve(targets[self._order])
        if self._single:  # the kernel's large common part would magnify what rounding left of this
            weights -= weights.mean(axis=0)
        return KernelModel(self._rows, self._gamma, weights, bias)

    def leverage_gaps(self) -> Floats:
        """Return each row's ``1 - leverage``: its leave-one-out error is its error over this."""
        gaps = np.empty(len(self._order))
        bias_share = self._ones_solved[:, 0] ** 2 / self._ones_total
        gaps[self._order] = self._ridge * (self._factor.inverse_diagonal() - bias_share)
        return gaps

    def _solve(self, last_targets: Floats) -> tuple[Floats, Floats]:
        ones_solved = self._ones_solved[len(self._order) - len(last_targets) :]
        bias = np.einsum("i,ij->j", ones_solved[:, 0], last_targets) / self._ones_total
        return self._factor.solve(last_targets) - ones_solved * bias, bias


def inner(left: Floats, right: Floats) -> float:
    """Return the sum of the products of two matrices' entries."""
    # Not BLAS: its threads would go on spinning against the core's after every small call.
    return float(np.einsum("ij,ij->", left, right))


class KernelRidge:
    """Gaussian kernel ridge regression with a free bias, factored once for many targets.

    Each fit minimises ``|targets - f(X)|^2 + ridge |f|^2``. For m rows, setting up takes O(m^3)
    time and 8 m^2 bytes, and each column of targets then takes O(m^2) time.

    Parameters
    ----------
    X : array-like of shape (m, d)
    bandwidth : float, default=1.0
        The sigma of the kernel ``exp(-|x - z|^2 / sigma^2)``, in mean distances between rows.
    ridge : float, default=0.05

    Examples
    --------
    >>> regression = KernelRidge([[0.0], [1.0], [2.0], [3.0]])
    >>> targets = [[0.0], [0.0], [1.0], [1.0]]
    >>> regression.fit(targets).predict([[1.5]]).round(2)
    array([[0.5]])
    >>> regression.held_out(targets).shape
    (4, 1)
    """

    def __init__(self, X: MatrixLike, *, bandwidth: float = 1.0, ridge: float = 0.05) -> None:
        rows, self._ridge = as_matrix(X, "X").copy(), check_number(ridge, "ridge")
        gamma = kernel_gamma(rows, check_number(bandwidth, "bandwidth"))
        self._solver, self._n_rows = ExactRidge(rows, gamma=gamma, ridge=self._ridge), rows.shape[0]

    def fit(self, targets: MatrixLike) -> KernelModel:
        """Return the function fitted to targets of shape (m, q). Its `predict` takes new rows."""
        return self._solver.model(self._read(targets))

    def held_out(self, targets: MatrixLike) -> Floats:
        """Return each row's prediction by the function fitted to all the other rows."""
        values = self._read(targets)
        return values - self._ridge * self._solver.model(values).weights / self._gaps

    @cached_property
    def _gaps(self) -> Floats:
        return np.maximum(self._solver.leverage_gaps(), 1e-12)[:, None]

    def _read(self, targets: MatrixLike) -> Floats:
        values = as_matrix(targets, "targets", dtype=np.float64)
        if len(values) != self._n_rows:
            raise ValueError(f"targets has {len(values)} rows, but X has {self._n_rows}.")
        return values
