"""Matrix products on the core's threads, which give one result at any thread count.

NumPy's BLAS has a pool of its own, which goes on spinning against the core's after each call.
"""

import numpy as np

from .._utils.types import Array, Floats, Mask
from ._checks import new_matrix
from ._runtime import core, native, serial_blas


def product(A: Array, B: Array, *, transpose: bool = False) -> Floats:
    """Compute ``A @ B``, or ``A.T @ B``, for a dense matrix A and a matrix or vector B.

    The result is float32 if NumPy's would be, else float64. Values are not checked.
    """
    if B.ndim == 1:
        return product(A, B[:, None], transpose=transpose)[:, 0]
    left = A.T if transpose else A
    if left.ndim != 2 or B.ndim != 2 or left.shape[1] != len(B):
        raise ValueError(f"Matrices of shapes {left.shape} and {B.shape} cannot be multiplied.")
    out = _zeros(len(left), B.shape[1], np.result_type(A, B))
    if left.size and B.size:
        brief = left.size * max(B.shape[1], 16) < 10**7
        native(core.add_product, brief=brief)(*_operand(left, out), *_operand(B, out), out)
    return out


def add_product(A: Floats, B: Floats, total: Floats) -> None:
    """Add ``A @ B`` to a C-ordered `total`, in its precision."""
    native(core.add_product)(*_operand(A, total), *_operand(B, total), total)


def gram(A: Array) -> Floats:
    """Compute ``A.T @ A`` for half the work of `product`. It is exactly symmetric."""
    if A.ndim != 2:
        raise ValueError(f"A must be a matrix, but has shape {A.shape}.")
    out = _zeros(A.shape[1], A.shape[1], A.dtype)
    if A.size:
        with serial_blas:  # once for both calls
            native(core.add_gram)(*_operand(A.T, out), out)
            native(core.mirror_lower)(out)
    return out


def add_gram(A: Floats, precision: type[np.floating], total: Floats) -> None:
    """Add ``A.T @ A``, for a float32 A, to the lower triangle of a float64 `total`."""
    native(core.add_single_gram)(A, precision is np.float64, total)


def times_transposed_lower(A: Floats, lower: Floats) -> Floats:
    """Turn A into ``A @ lower.T``, for half the work of `product`. Both are C-ordered float32."""
    native(core.times_transposed_lower)(lower, A)
    return A


def centred_product(A: Floats, B: Floats, mask: Mask, whole: Mask) -> Floats:
    """Compute ``A @ (B - B.mean(axis=0))`` at the open entries, for a B that is zero elsewhere.

    A is square, and both are C-ordered float32. B holds runs side by side, each as wide as `mask`.
    A row is open where `mask` is, or throughout in the runs that `whole` (rows x runs) marks.
    """
    out = np.empty(B.shape, np.float32)
    native(core.masked_product, brief=A.size < 10**5)(A, B, mask, whole, out)
    return out


def _zeros(n_rows: int, n_columns: int, dtype: np.dtype) -> Floats:
    precision = np.float32 if dtype == np.float32 else np.float64
    out = new_matrix((n_rows, n_columns), precision, "product", "Pass the rows in blocks.")
    out.fill(0)  # not np.zeros: BLAS reads before it writes, so each new page would fault twice
    return out


def _operand(matrix: Array, out: Floats) -> tuple[Floats, core.Use]:
    """The matrix or its transpose, whichever is C-ordered without a copy."""
    if abs(matrix.strides[0]) < abs(matrix.strides[1]):
        return np.require(matrix.T, out.dtype, ["C", "A"]), core.Use.transposed
    return np.require(matrix, out.dtype, ["C", "A"]), core.Use.plain
