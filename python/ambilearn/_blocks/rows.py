"""Rows of features, dense or sparse: their storage, blocks and samples."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import sparse

from .._utils.types import Csr, Floats, Indices, Matrix, is_sparse
from ..ops._checks import as_matrix

BLOCK_ROWS = 4096
# Above this share of non-zero entries, dense rows are faster and at most a few times larger.
_DENSEST = 0.15


def row_blocks(n_rows: int, width: int = 1) -> Iterator[slice]:
    """Cut the rows into runs that are long enough for BLAS and short enough to copy.

    Rows of more than 2,048 entries make shorter runs.
    """
    size = max(BLOCK_ROWS * 2048 // max(width, 2048), 1)
    return (slice(first, min(first + size, n_rows)) for first in range(0, n_rows, size))


def draw(n_rows: int, count: int, random: np.random.RandomState | np.random.Generator) -> Indices:
    """Return `count` different rows in order, or all if there are no more."""
    return np.sort(random.permutation(n_rows)[:count])


def apportion(groups: Indices, count: int) -> Iterator[tuple[Indices, int]]:
    """Share `count` among groups by their sizes. Yield the rows and share of each that gets any."""
    shares = np.diff(np.r_[0, np.bincount(groups).cumsum()] * count // len(groups))
    return ((np.flatnonzero(groups == at), int(shares[at])) for at in np.flatnonzero(shares))


def dense_rows(rows: Matrix) -> Floats:
    """Make checked rows dense, without checking dense ones a second time."""
    return as_matrix(rows, "X") if is_sparse(rows) else rows


def is_mostly_zero(rows: Matrix) -> bool:
    """Whether dense or CSR rows are best kept sparse; their values decide, not their type."""
    stored = np.count_nonzero(rows.data if is_sparse(rows) else rows)
    return bool(stored <= _DENSEST * rows.shape[0] * rows.shape[1])


def as_csr(rows: Any) -> Csr:
    """A float64 CSR copy that stores each non-zero entry once, in order."""
    copy = sparse.csr_array(rows, dtype=np.float64, copy=True)
    copy.sum_duplicates()
    copy.eliminate_zeros()
    if max(copy.nnz, *copy.shape) < 2**31:  # scikit-learn's learners take no wider indices
        copy.indices = copy.indices.astype(np.int32, copy=False)
        copy.indptr = copy.indptr.astype(np.int32, copy=False)
    return copy
