"""Features as the readers hand them on: float64, contiguous, and sparse only where that pays."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from .._typing import Array, Indices, MatrixLike
from ._files import check_cells, check_columns


def feature_matrix(values: Any) -> MatrixLike:
    if not sparse.issparse(values):
        return np.ascontiguousarray(values, dtype=np.float64)
    n_rows, n_features = values.shape
    check_columns(n_features, "features")
    if 2 * values.nnz > n_rows * n_features or np.isnan(values.data).any():
        return np.ascontiguousarray(dense(values, "The features"), dtype=np.float64)
    check_cells((n_rows,), "The number of rows")
    matrix = sparse.csr_array(values, dtype=np.float64)
    if matrix.nnz < 2**31:  # scikit-learn's SVMs refuse 64-bit indices
        matrix.indices, matrix.indptr = (
            matrix.indices.astype(np.int32),
            matrix.indptr.astype(np.int32),
        )
    return matrix


def dense(values: Any, what: str) -> Array:
    if not sparse.issparse(values):
        return np.asarray(values)
    check_cells(values.shape, what)
    return np.asarray(values.toarray())


def bag_members(keys: Array) -> list[Indices]:
    """The rows of each bag, with the bags in order of first appearance."""
    codes, _ = pd.factorize(keys, use_na_sentinel=False)
    return np.split(np.argsort(codes, kind="stable"), np.cumsum(np.bincount(codes))[:-1])


def first_disagreement(values: Array, members: list[Indices]) -> tuple[int, int] | None:
    """Two rows of one bag whose values differ, if there are any."""
    for rows in members:
        own = values[rows].reshape(len(rows), -1)
        differs = ((own != own[0]) & ~(pd.isna(own) & pd.isna(own[0]))).any(axis=1)
        if differs.any():
            return int(rows[0]), int(rows[differs.argmax()])
    return None
