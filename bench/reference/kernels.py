"""Distances, kernel ridge and the simplex QP in NumPy."""

from collections.abc import Callable

import numpy as np
from scipy import linalg

from ambilearn._utils.types import Floats, Indices, Mask


def squared_distances(X: Floats, Z: Floats) -> Floats:
    squares: Floats = (-2 * X) @ Z.T
    squares += np.square(X).sum(axis=1)[:, None]
    squares += np.square(Z).sum(axis=1)
    return np.maximum(squares, 0, out=squares)


def gaussian_kernel(X: Floats, Z: Floats, gamma: float) -> Floats:
    kernel = squared_distances(X, Z)
    kernel *= -gamma
    return np.exp(kernel, out=kernel)


def mean_distance(X: Floats, *, block: int = 256) -> float:
    total = 0.0
    for first in range(0, len(X), block):
        squares = squared_distances(X[first : first + block], X[: first + block])
        total += np.sqrt(np.tril(squares, first - 1)).sum()
    return total / (len(X) * (len(X) - 1) / 2)


def nearest_neighbors(X: Floats, count: int, *, block: int = 256) -> Indices:
    """Each row's nearest other rows, nearest first."""
    found = np.empty((len(X), count), np.int64)
    for first in range(0, len(X), block):
        squares = squared_distances(X[first : first + block], X)
        np.fill_diagonal(squares[:, first:], np.inf)
        nearest = np.argpartition(squares, count - 1, axis=1)[:, :count]
        order = np.take_along_axis(squares, nearest, axis=1).argsort(axis=1)
        found[first : first + block] = np.take_along_axis(nearest, order, axis=1)
    return found


def kernel_ridge(kernel: Floats, ridge: float) -> Callable[[Floats], tuple[Floats, Floats]]:
    """Factor once, and return the function from targets to weights and bias."""
    factor = linalg.cho_factor(kernel + ridge * np.eye(len(kernel)), check_finite=False)
    ones_solved = linalg.cho_solve(factor, np.ones(len(kernel)), check_finite=False)

    def solve(targets: Floats) -> tuple[Floats, Floats]:
        bias = ones_solved @ targets / ones_solved.sum()
        return linalg.cho_solve(factor, targets - bias, check_finite=False), bias

    return solve


def project_rows(values: Floats, mask: Mask) -> Floats:
    """Project each row onto the simplex over its entries in `mask`, by sorting."""
    allowed = np.where(mask, values, -np.inf)
    sums = np.cumsum(-np.sort(-allowed, axis=1), axis=1)
    threshold = ((sums - 1) / np.arange(1, mask.shape[1] + 1)).max(axis=1, keepdims=True)
    projected: Floats = np.maximum(allowed - threshold, 0)
    return projected


def simplex_qp(
    H: Floats, C: Floats, mask: Mask, start: Floats, *, curvature: float, tol: float = 1e-7
) -> Floats:
    """Accelerated projected gradients with restarts; `curvature` bounds H's eigenvalues."""
    point = ahead = start
    momentum = 1.0
    for _ in range(100_000):
        moved = project_rows(ahead - (H @ ahead - C) / curvature, mask)
        if np.abs(moved - ahead).max() <= tol:
            return moved
        if ((ahead - moved) * (moved - point)).sum() > 0:
            momentum = 1.0
        previous, momentum = momentum, (1 + np.sqrt(1 + 4 * momentum**2)) / 2
        point, ahead = moved, moved + (previous - 1) / momentum * (moved - point)
    raise RuntimeError("The reference QP did not converge.")


def largest_eigenvalue(H: Floats) -> float:
    """A slight overestimate, by power iteration."""
    vector = np.cos(np.arange(len(H)))
    for _ in range(30):
        vector = H @ (vector / np.linalg.norm(vector))
    return 1.1 * float(np.linalg.norm(vector))


def qp_objective(H: Floats, C: Floats, P: Floats) -> float:
    return float((P * (H @ P / 2 - C)).sum())


def dissimilarities(X: Floats, metric: str) -> Floats:
    """Each row against those before it, term by term; squares through one product."""
    if metric == "squared":
        return squared_distances(X, X)
    lower = np.zeros((len(X), len(X)), X.dtype)
    for index, row in enumerate(X):
        gaps = X[:index] - row
        terms = np.abs(gaps) if metric == "l1" else gaps * gaps / (X[:index] + (row + 1e-12))
        lower[index, :index] = terms.sum(axis=1)
    return lower + lower.T
