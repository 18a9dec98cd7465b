"""Coordinates for m rows, at most m of them, that keep the rows' inner products."""

from itertools import pairwise

import numpy as np
from scipy.linalg import lapack
from sklearn.utils import gen_batches

from .._utils.types import Csr, Floats, Matrix, is_sparse
from ._runtime import core, native

# Python hears Ctrl-C only between two calls, so each gets about this many operations.
_WORK = 2**35


def narrow(rows: Matrix, *, error: float) -> Floats:
    """Return dense float64 rows with the same inner products, to within `error` or rounding."""
    rows = rows.astype(np.float64, copy=False)
    if rows.shape[1] <= rows.shape[0]:
        return _dense(rows)
    # Equal rows are rotated once, so that they stay exactly equal.
    places: dict[bytes, int] = {}
    copies = np.array([places.setdefault(key, len(places)) for key in _keys(rows)])
    distinct = rows[np.unique(copies, return_index=True)[1]]
    triangle = _through_gram(distinct, error) if is_sparse(distinct) else None
    if triangle is None:
        triangle = _through_rotations(distinct)
    return _dense(triangle[copies])


def _dense(rows: Matrix) -> Floats:
    return np.ascontiguousarray(rows.toarray() if is_sparse(rows) else rows)


def _keys(rows: Matrix) -> list[bytes]:
    if not is_sparse(rows):
        return [(row + 0.0).tobytes() for row in rows]
    rows = rows.copy()
    rows.eliminate_zeros()
    ends = pairwise(rows.indptr)
    return [rows.indices[a:b].tobytes() + rows.data[a:b].tobytes() for a, b in ends]


def _through_gram(rows: Csr, error: float) -> Floats | None:
    """Factor the inner products, at a cost that ignores the width. None if that is too coarse."""
    size, columns = rows.shape[0], rows.T.tocsr()
    products = np.empty((size, size))
    for block in gen_batches(size, 256):
        products[block] = (rows[block] @ columns).toarray()
    # Just enough of a ridge for rows that depend on each other.
    ridge = 16 * np.sqrt(size) * np.finfo(np.float64).eps * products.diagonal().max()
    if ridge > error:
        return None
    empty = products.diagonal() == 0
    products.flat[:: size + 1] += ridge
    if not native(core.cholesky)(products):
        return None
    products[empty] = 0
    return np.tril(products)


def _through_rotations(rows: Matrix) -> Floats:
    """The transposed triangle of the columns' QR factorisation, updated a few columns at a time."""
    size, width = rows.shape
    triangle = np.zeros((size, size), order="F")
    for block in gen_batches(width, max(64, min(_WORK // size**2, 2**22 // size))):
        columns = _dense(rows[:, block]).T
        triangle = lapack.dtpqrt(0, min(size, 32), triangle, columns, overwrite_a=True)[0]
    return triangle.T
