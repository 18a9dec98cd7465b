"""Sparse coding in NumPy: batched ADMM, the objective, and the optimality conditions."""

import numpy as np
from scipy import linalg, sparse

from ambilearn._utils.types import Floats, MatrixLike


def admm_graph(X: Floats, sparsity: float, n_iter: int, *, block: int = 256) -> Floats:
    """Run plain ADMM from zero on every row, with one Cholesky factor and Woodbury's identity."""
    rho = np.square(X).sum() / len(X)
    factor = linalg.cholesky(X.T @ X + rho * np.eye(X.shape[1]), lower=True)
    Z = np.ascontiguousarray(linalg.solve_triangular(factor, X.T, lower=True).T)
    graph = np.empty((len(X), len(X)))
    for first in range(0, len(X), block):
        own = Z[first : first + block]
        itself = np.arange(len(own)), first + np.arange(len(own))
        room = 1 - np.square(own).sum(axis=1, keepdims=True)
        code, multiplier = np.zeros((2, len(own), len(X)))
        for _ in range(n_iter):
            error = own - (code - multiplier) @ Z
            error += own * (own * error).sum(axis=1, keepdims=True) / room
            code += error @ Z.T
            code[itself] = 0
            np.clip(code, -sparsity / rho, sparsity / rho, out=multiplier)
            code -= multiplier
        graph[first : first + block] = code
    return graph


def objective(X: Floats, graph: MatrixLike, sparsity: float) -> float:
    """The sum of all rows' objectives."""
    return float(np.square(X - graph @ X).sum() / 2 + sparsity * abs(graph).sum())


def optimality_miss(X: Floats, graph: MatrixLike, sparsity: float) -> float:
    """The worst violation of the lasso's optimality conditions, as a share of `sparsity`."""
    correlations = (X - graph @ X) @ X.T / sparsity
    np.fill_diagonal(correlations, 0)
    entries = sparse.coo_array(graph)
    active = correlations[entries.row, entries.col] - np.sign(entries.data)
    return float(max(np.abs(active).max(initial=0), np.abs(correlations).max() - 1))
