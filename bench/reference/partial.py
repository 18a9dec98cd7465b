"""IPAL, LALO, PL-AGGD and SURE with their default parameters, in NumPy.

Each takes scaled rows, and returns the confidences and the function that scores new scaled rows.
`SCIKIT_FITS` holds the same methods with scikit-learn's estimators for their regressions.
"""

from collections.abc import Callable
from functools import partial
from typing import TypeAlias

import numpy as np
from scipy import optimize, sparse
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import LinearRegression
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import KernelCenterer

from ambilearn._utils.types import Floats, Indices, Mask

from . import kernels

Fit: TypeAlias = tuple[Floats, Callable[[Floats], Floats]]
Ridge: TypeAlias = Callable[[Floats, float], Callable[[Floats], tuple[Floats, Floats]]]
NEIGHBORS, RIDGE = 10, 0.05


def scikit_ridge(kernel: Floats, ridge: float) -> Callable[[Floats], tuple[Floats, Floats]]:
    """As `kernels.kernel_ridge`. Centring the kernel and the targets leaves the bias free."""
    centred, means = KernelCenterer().fit_transform(kernel), kernel.mean(axis=0)

    def solve(targets: Floats) -> tuple[Floats, Floats]:
        level = targets.mean(axis=0)
        weights = KernelRidge(ridge, kernel="precomputed").fit(centred, targets - level).dual_coef_
        return weights, level - means @ weights

    return solve


def scipy_weights(X: Floats) -> tuple[Indices, Floats]:
    """Each row's neighbours, and the non-negative weights that rebuild it from them."""
    indices = kernels.nearest_neighbors(X, NEIGHBORS)
    pairs = zip(X, indices, strict=True)
    return indices, np.array([optimize.nnls(X[near].T, x)[0] for x, near in pairs])


def scikit_weights(X: Floats) -> tuple[Indices, Floats]:
    indices = NearestNeighbors(n_neighbors=NEIGHBORS).fit(X).kneighbors(return_distance=False)
    regression = LinearRegression(positive=True, fit_intercept=False)
    pairs = zip(X, indices, strict=True)
    return indices, np.array([regression.fit(X[near].T, x).coef_ for x, near in pairs])


def fit_ipal(
    X: Floats, candidates: Mask, weigh: Callable[[Floats], tuple[Indices, Floats]] = scipy_weights
) -> Fit:
    indices, weights = weigh(X)
    graph = _graph(indices, _normalized(weights))
    P = uniform = _normalized(candidates)
    for _ in range(100):
        previous, P = P, _normalized((0.95 * (graph @ P) + 0.05 * uniform) * candidates)
        if np.square(P - previous).sum() <= 1e-12 * len(P):
            break
    P = _normalized(P * uniform.sum(axis=0) / np.maximum(P.sum(axis=0), 1e-200))
    members = np.eye(P.shape[1])[P.argmax(axis=1)]

    def score_row(x: Floats) -> Floats:
        near = np.argsort(np.square(X - x).sum(axis=1))[:NEIGHBORS]
        parts = optimize.nnls(X[near].T, x)[0][:, None] * X[near]
        scores: Floats = -np.linalg.norm(x - members[near].T @ parts, axis=1)
        return scores

    return P, lambda new: np.array([score_row(x) for x in new])


def fit_lalo(X: Floats, candidates: Mask, ridge: Ridge = kernels.kernel_ridge) -> Fit:
    indices = kernels.nearest_neighbors(X, NEIGHBORS)
    distances = np.linalg.norm(X[indices] - X[:, None], axis=2)
    graph = _graph(indices, np.exp(-((distances / distances[:, -1].mean()) ** 2)))
    graph = graph + graph.T
    scale = sparse.diags(np.maximum(graph.sum(axis=1), 1e-300) ** -0.5)
    affinity = scale @ graph @ scale

    def update(outputs: Floats, P: Floats) -> Floats:
        while True:
            previous = P
            P = kernels.project_rows((outputs + 0.005 * (affinity @ P)) / 1.005, candidates)
            if np.square(P - previous).sum() <= (1e-7 / 0.005) ** 2 * len(P):
                return P

    return _alternate(X, _normalized(candidates), update, 30, ridge)


def fit_sure(X: Floats, candidates: Mask, ridge: Ridge = kernels.kernel_ridge) -> Fit:
    def update(outputs: Floats, _: Floats) -> Floats:
        outputs[np.arange(len(X)), np.where(candidates, outputs, -np.inf).argmax(axis=1)] += 0.15
        return kernels.project_rows(outputs, candidates)

    return _alternate(X, candidates.astype(float), update, 50, ridge)


def fit_plaggd(X: Floats, candidates: Mask) -> Fit:
    """X must have rows of length 1."""
    indices = kernels.nearest_neighbors(X, NEIGHBORS)
    identity = sparse.csr_array(sparse.identity(len(X)))

    def smooth(rebuilt: Floats, target: Floats, weight: float, start: Floats) -> Floats:
        difference = identity - _graph(indices, simplex_weights(rebuilt, indices))
        hessian = identity + weight * (difference.T @ difference)
        curvature = float(abs(hessian).sum(axis=1).max())
        return kernels.simplex_qp(hessian, target, candidates, start, curvature=curvature)

    uniform = _normalized(candidates)
    start = smooth(X, uniform, 1e3, uniform)
    return _alternate(X, start, lambda outputs, P: smooth(np.hstack([X, P]), outputs, 1, P), 10)


def simplex_weights(X: Floats, indices: Indices) -> Floats:
    """Minimising |D w|^2 + (1 - sum w)^2 over w >= 0 gives a multiple of the simplex's weights."""
    gaps = X[indices] - X[:, None]
    grams = gaps @ gaps.transpose(0, 2, 1)
    grams /= np.maximum(grams.max(axis=(1, 2), keepdims=True), 1e-290)
    factors = np.linalg.cholesky(grams + 1 + 1e-10 * np.eye(indices.shape[1]))
    sides = np.linalg.solve(factors, np.ones((*indices.shape, 1)))[:, :, 0]
    problems = zip(factors, sides, strict=True)
    return _normalized(np.array([optimize.nnls(factor.T, side)[0] for factor, side in problems]))


def _alternate(
    X: Floats,
    P: Floats,
    update: Callable[[Floats, Floats], Floats],
    rounds: int,
    ridge: Ridge = kernels.kernel_ridge,
) -> Fit:
    gamma = kernels.mean_distance(X) ** -2 / 2
    solve_ridge = ridge(kernels.gaussian_kernel(X, X, gamma), RIDGE)
    for _ in range(rounds):
        previous, P = P, update(P - RIDGE * solve_ridge(P)[0], P)
        if np.square(P - previous).sum() <= 1e-8 * len(P):
            break
    weights, bias = solve_ridge(P)
    return P, lambda new: kernels.gaussian_kernel(new, X, gamma) @ weights + bias


def _graph(indices: Indices, weights: Floats) -> sparse.csr_array:
    offsets = np.arange(0, indices.size + 1, indices.shape[1])
    shape = len(indices), len(indices)
    return sparse.csr_array((weights.ravel(), indices.ravel(), offsets), shape=shape, copy=True)


def _normalized(weights: Floats | Mask) -> Floats:
    scaled: Floats = weights / np.maximum(weights.sum(axis=1, keepdims=True), 1e-300)
    return scaled


FITS: dict[str, Callable[..., Fit]] = {
    "IPAL": fit_ipal,
    "LALO": fit_lalo,
    "PLAGGD": fit_plaggd,
    "SURE": fit_sure,
}
SCIKIT_FITS: dict[str, Callable[..., Fit]] = {
    "IPAL": partial(fit_ipal, weigh=scikit_weights),
    "LALO": partial(fit_lalo, ridge=scikit_ridge),
    "SURE": partial(fit_sure, ridge=scikit_ridge),
}
