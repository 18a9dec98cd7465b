"""The Gaussian kernel, products with it, and the mean distance that sets its width."""

import numpy as np
from sklearn.utils import gen_batches

from .._utils.types import Floats, Matrix, MatrixLike, is_sparse
from ._checks import as_matrix, check_number, new_matrix
from ._rows import as_row_pair, as_rows, core_pair, core_rows
from ._runtime import core, native

# A kernel value's error is a few times epsilon * gamma * |x - centre|^2. Past this size of the last
# two factors, float32 arithmetic would lose more than its last two digits.
_WIDEST_SINGLE = 16


def gaussian_kernel(X: MatrixLike, Z: MatrixLike | None = None, *, gamma: float) -> Floats:
    """Compute ``exp(-gamma |x - z|^2)`` for every row x of X and z of Z.

    Parameters
    ----------
    X : array-like or sparse matrix of shape (m, d)
    Z : array-like or sparse matrix of shape (n, d), default: X
        Sparse rows are never made dense.
    gamma : float, at least 0

    Returns
    -------
    ndarray of shape (m, n)
        float32 if both inputs are, else float64. Equal rows give exactly 1.

    Examples
    --------
    >>> gaussian_kernel([[0.0], [1.0]], gamma=1.0).round(3)
    array([[1.   , 0.368],
           [0.368, 1.   ]])
    """
    rows, others = as_row_pair(X, Z)
    gamma = check_number(gamma, "gamma", zero=True)
    shape, dtype = (rows.shape[0], others.shape[0]), np.result_type(rows.dtype, others.dtype)
    kernel = new_matrix(shape, dtype, "kernel matrix", "Pass X in blocks of rows, with Z fixed.")
    fill = native(core.gaussian_kernel)
    if dtype == np.float64 or is_sparse(rows) or suits_single(others, gamma):
        fill(*core_pair(rows, others), gamma, False, kernel)
    else:
        for block in gen_batches(shape[0], max(384, 2**22 // shape[1])):
            precise = np.empty(kernel[block].shape)
            fill(*core_pair(rows[block], others), gamma, False, precise)
            kernel[block] = precise
    return kernel


def suits_single(rows: Matrix, gamma: float) -> bool:
    """Whether the kernel to these rows can be computed in float32."""
    if is_sparse(rows):  # their distances have a small relative error, wherever the rows lie
        return True
    centred = rows - rows.mean(axis=0, dtype=np.float64).astype(rows.dtype)
    return gamma * float(np.einsum("ij,ij->i", centred, centred).max()) <= _WIDEST_SINGLE


def gaussian_product(X: MatrixLike, Z: MatrixLike, weights: MatrixLike, *, gamma: float) -> Floats:
    """Compute ``gaussian_kernel(X, Z) @ weights`` in float64, one tile of the kernel at a time."""
    rows, others = core_pair(*as_row_pair(X, Z))
    weights = as_matrix(weights, "weights", dtype=np.float64)
    gamma = check_number(gamma, "gamma", zero=True)
    return native(core.gaussian_product)(rows, others, gamma, weights)


def mean_distance(X: MatrixLike) -> float:
    """Compute the mean Euclidean distance over pairs of different rows; 0 for a single row."""
    return native(core.mean_distance)(core_rows(as_rows(X, "X")))
