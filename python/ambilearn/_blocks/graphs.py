"""Weights on each row's neighbours, as tables of shape (rows, neighbours) and as graphs."""

import numpy as np
from scipy import sparse

from .._utils.types import Csr, Floats, Indices, Mask


def as_graph(indices: Indices, weights: Floats, n_columns: int | None = None) -> Csr:
    """Return the CSR matrix whose row i has `weights[i]` in the columns `indices[i]`."""
    kept = weights != 0
    offsets = np.concatenate([[0], kept.sum(axis=1).cumsum()])
    shape = len(indices), n_columns or len(indices)
    return sparse.csr_array((weights[kept], indices[kept], offsets), shape=shape)


def sum_to_one(weights: Floats | Mask, otherwise: Floats | float = 0.0) -> Floats:
    """Scale each row of non-negative weights to sum 1; a row of zeros becomes `otherwise`."""
    totals = weights.sum(axis=1, keepdims=True)
    return np.where(totals > 0, weights / np.where(totals > 0, totals, 1), otherwise)


def normalized_affinity(graph: Csr) -> Csr:
    """Return ``D^-1/2 S D^-1/2``, where S is the graph plus its transpose and D its row sums."""
    symmetric = sparse.csr_array(graph + graph.T)
    roots = np.sqrt(symmetric.sum(axis=1))
    symmetric.data /= np.repeat(roots, np.diff(symmetric.indptr))
    symmetric.data /= roots[symmetric.indices]
    return symmetric
