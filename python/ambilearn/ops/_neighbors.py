"""Nearest neighbours, among all rows or those in a few cells, and weights on them."""

from typing import NamedTuple

import numpy as np

from .._utils.memory import require_memory
from .._utils.progress import Report
from .._utils.types import Floats, Indices, Matrix, MatrixLike
from ._checks import check_count, read_convergence
from ._rows import as_row_pair, core_pair
from ._runtime import core, native


class Neighbors(NamedTuple):
    """Each row's neighbours, nearest first, and the Euclidean distances to them."""

    indices: Indices
    distances: Floats


def nearest_neighbors(
    X: MatrixLike, Z: MatrixLike | None = None, *, n_neighbors: int, report: Report | None = None
) -> Neighbors:
    """Find, exactly, the rows of Z nearest to each row of X in Euclidean distance.

    Time is proportional to m n d, or for sparse rows to m times the number of entries of Z. The
    m x n distances are never held.

    Parameters
    ----------
    X : array-like or sparse matrix of shape (m, d)
    Z : array-like or sparse matrix of shape (n, d), optional
        Without it, the neighbours are the other rows of X. A row is left out by its index, so its
        duplicates still count. Sparse rows are never made dense.
    n_neighbors : int, at least 1
        Where there are fewer rows, all of them are returned. A single row has no neighbour.
    report : callable, optional
        Called now and then with the finished share, from 0 to 1.

    Returns
    -------
    indices : int64 array of shape (m, n_neighbors)
        Nearest first; ties go to the lowest index.
    distances : float64 array of shape (m, n_neighbors)

    Examples
    --------
    >>> indices, distances = nearest_neighbors([[0.0], [1.0], [5.0]], n_neighbors=1)
    >>> indices.tolist(), distances.tolist()
    ([[1], [0], [1]], [[1.0], [1.0], [4.0]])
    """
    rows, references = as_row_pair(X, Z)
    count = min(check_count(n_neighbors, "n_neighbors"), references.shape[0] - (Z is None))
    found = _table(rows.shape[0], count)
    if count:
        native(core.nearest_neighbors, report)(*core_pair(rows, references), Z is None, *found)
    return found


def search_cells(
    X: Matrix,
    Z: Matrix | None,
    cells: Indices,
    probes: Indices,
    *,
    n_neighbors: int,
    report: Report | None = None,
) -> Neighbors:
    """As `nearest_neighbors` for dense rows, but row i sees only the cells in ``probes[i]``.

    `cells` holds the cell of each row of Z. A row's probes are distinct, and are searched fastest
    with the nearest first. Where they hold too few rows, the index is -1 and the distance infinite.
    """
    rows, references = as_row_pair(X, Z)
    require_memory(4 * references.size, "A float32 copy of the rows", "Use fewer features.")
    found = _table(rows.shape[0], check_count(n_neighbors, "n_neighbors"))
    queries, members = core_pair(rows, references)
    native(core.search_cells, report)(queries, probes, members, cells, Z is None, *found)
    return found


def _table(n_rows: int, count: int) -> Neighbors:
    require_memory(16 * n_rows * count, "The table of neighbours", "Lower n_neighbors.")
    return Neighbors(np.empty((n_rows, count), np.int64), np.empty((n_rows, count)))


def neighbor_weights(
    X: Matrix, Z: Matrix | None, indices: Indices, *, sum_to_one: bool = False
) -> Floats:
    """For each row i, minimise ``|X[i] - w @ Z[indices[i]]|^2`` over w >= 0; Z defaults to X.

    With `sum_to_one`, w lies on the simplex. Of many minimisers the shortest is returned, so equal
    neighbours get equal weights. The result has the shape of `indices`. Sparse rows stay sparse.
    """
    rows, references = core_pair(*as_row_pair(X, Z))
    indices = np.ascontiguousarray(indices, np.int64)
    weights = np.empty(indices.shape)
    status = native(core.neighbor_weights)(rows, references, indices, sum_to_one, weights)
    read_convergence(status, "The search for neighbour weights", "Lower n_neighbors.")
    return weights
