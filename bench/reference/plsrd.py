"""PL-SRD with its default parameters, in NumPy."""

from collections.abc import Callable

import numpy as np

from ambilearn._utils.types import Floats, Mask

from . import kernels
from .sparse_graph import admm_graph


def sphere_scaling(X: Floats) -> Callable[[Floats], Floats]:
    """Z-score as on X, append a constant 3, and scale rows to unit length."""
    mean, deviation = X.mean(axis=0), np.where(X.std(axis=0) > 0, X.std(axis=0), np.inf)

    def scale(rows: Floats) -> Floats:
        lifted = np.column_stack([(rows - mean) / deviation, np.full(len(rows), 3.0)])
        unit: Floats = lifted / np.linalg.norm(lifted, axis=1, keepdims=True)
        return unit

    return scale


def fit_plsrd(
    X: Floats, candidates: Mask, *, admm_iterations: int = 200
) -> tuple[Floats, Callable[[Floats], Floats]]:
    """Return the confidences, and the function that scores new rows."""
    scale = sphere_scaling(X)
    rows, identity, ridge = scale(X), np.eye(len(X)), 0.05
    difference = identity - admm_graph(rows, 0.05, admm_iterations)
    roughness = difference.T @ difference
    curvature = kernels.largest_eigenvalue(roughness)
    gamma = kernels.mean_distance(rows) ** -2
    solve_ridge = kernels.kernel_ridge(kernels.gaussian_kernel(rows, rows, gamma), ridge)

    P = candidates / candidates.sum(axis=1, keepdims=True)
    P = kernels.simplex_qp(identity + 1e3 * roughness, P, candidates, P, curvature=1e3 * curvature)
    hessian = identity + roughness
    for _ in range(20):
        outputs = P - ridge * solve_ridge(P)[0]
        previous, P = (
            P,
            kernels.simplex_qp(hessian, outputs, candidates, P, curvature=1 + curvature),
        )
        if np.square(P - previous).sum() <= 1e-8 * len(P):
            break
    weights, bias = solve_ridge(P)
    return P, lambda new: kernels.gaussian_kernel(scale(new), rows, gamma) @ weights + bias
