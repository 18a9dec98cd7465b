"""Rows that are dense or sparse, checked and handed to the core in the form that they have."""

import numpy as np
from scipy import sparse

from .._utils.memory import require_memory
from .._utils.types import Csr, Floats, Matrix, MatrixLike, is_sparse
from ._checks import LARGEST_SINGLE, as_matrix, check_finite
from ._runtime import core, thread_count

# The core copies this many sparse rows at a time into a dense table.
_TILE_ROWS = 96


def as_rows(values: MatrixLike, name: str) -> Matrix:
    """`as_matrix`, except that a sparse matrix becomes CSR, with ascending columns in each row."""
    if not is_sparse(values) or values.ndim != 2 or 0 in values.shape or values.dtype.kind == "c":
        return as_matrix(values, name)
    precision: type[np.floating] = np.float32 if values.dtype == np.float32 else np.float64
    rows: Csr = values.astype(precision, copy=False).tocsr()
    if not rows.has_canonical_format:
        rows = rows.copy()
        rows.sum_duplicates()
    return rows.astype(np.float64) if check_finite(rows, name) > LARGEST_SINGLE else rows


def as_row_pair(X: MatrixLike, Z: MatrixLike | None) -> tuple[Matrix, Matrix]:
    """Return X and Z, of one width. If Z is X or None, they are one object."""
    rows = as_rows(X, "X")
    others = rows if Z is None or Z is X else as_rows(Z, "Z")
    if rows.shape[1] != others.shape[1]:
        raise ValueError(
            f"X has {rows.shape[1]} columns but Z has {others.shape[1]}. They must be the same."
        )
    return rows, others


def in_one_form(rows: Matrix, others: Matrix) -> tuple[Matrix, Matrix]:
    """Return both dense and in one precision, or both sparse if either is."""
    if not is_sparse(rows) and not is_sparse(others):
        first = rows.astype(precision := np.result_type(rows, others), copy=False)
        return first, first if others is rows else others.astype(precision, copy=False)
    sides = [_to_sparse(rows)] if others is rows else [_to_sparse(rows), _to_sparse(others)]
    width, entries = rows.shape[1], sum(side.nnz for side in sides)
    table = min(width, _TILE_ROWS * int(np.diff(sides[0].indptr).max())) * _TILE_ROWS
    require_memory(
        12 * entries + 8 * table * thread_count(),
        f"Comparing sparse rows with {entries:,} entries",
        "Keep fewer columns.",
    )
    # The core spends memory on each column, and hashed features may have billions.
    if width > entries + 2**16:
        sides = without_empty_columns(*sides)
    return sides[0], sides[-1]


def without_empty_columns(*matrices: Csr) -> list[Csr]:
    """Drop the columns in which none of the CSR matrices has an entry, except the first column."""
    used = np.unique(np.concatenate([[0], *(matrix.indices for matrix in matrices)]))
    return [
        sparse.csr_array(
            (matrix.data, np.searchsorted(used, matrix.indices), matrix.indptr),
            shape=(matrix.shape[0], len(used)),
        )
        for matrix in matrices
    ]


def core_rows(rows: Matrix) -> core.Rows:
    """Return the core's view of one set of rows."""
    return core_pair(rows, rows)[0]


def core_pair(rows: Matrix, others: Matrix) -> tuple[core.Rows, core.Rows]:
    """Return the core's views of two sets. One object gives one view, which halves most work."""
    rows, others = in_one_form(rows, others)
    view = core.Rows(core_matrix(rows))
    return view, view if others is rows else core.Rows(core_matrix(others))


def core_matrix(rows: Matrix) -> Floats | core.SparseRows:
    """Return the argument of a kernel that has a dense and a sparse version."""
    return sparse_rows(rows) if is_sparse(rows) else rows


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


def squared_lengths(rows: Matrix) -> Floats:
    """In float64. Not scikit-learn's `row_norms`, which sums float32 rows in float32."""
    if not is_sparse(rows):
        return np.asarray(np.einsum("ij,ij->i", rows, rows, dtype=np.float64))
    owners = np.repeat(np.arange(rows.shape[0]), np.diff(rows.indptr))
    squares = np.square(rows.data[: rows.nnz], dtype=np.float64)
    return np.bincount(owners, squares, rows.shape[0]).astype(np.float64, copy=False)


def _to_sparse(rows: Matrix) -> Csr:
    if is_sparse(rows):
        return rows
    # SciPy goes through two 64-bit indices for each entry.
    require_memory(
        36 * int(np.count_nonzero(rows)),
        "Comparing dense rows with sparse ones",
        "Pass both as sparse matrices, or both as dense ones.",
    )
    return sparse.csr_array(rows)
