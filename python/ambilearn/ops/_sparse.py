"""Hands a sparse matrix to the core."""

import numpy as np

from .._utils.types import Csr
from ._runtime import core


def sparse_rows(matrix: Csr) -> core.SparseRows:
    """Return the core's view of a CSR matrix. It keeps its arrays alive, and checks the indices."""
    if matrix.shape[1] >= 2**31:
        raise ValueError(f"A sparse matrix of {matrix.shape[1]:,} columns is too wide to index.")
    return core.SparseRows(
        np.ascontiguousarray(matrix.indptr, np.int64),
        np.ascontiguousarray(matrix.indices[: matrix.nnz], np.int32),
        np.ascontiguousarray(matrix.data[: matrix.nnz], np.float64),
        matrix.shape[1],
    )
