"""Exact nearest neighbours."""

from typing import NamedTuple

import numpy as np

from .._utils.memory import require_memory
from .._utils.progress import Report
from .._utils.types import Floats, Indices, MatrixLike
from ._checks import check_count
from ._rows import as_row_pair, core_pair
from ._runtime import core, native


class Neighbors(NamedTuple):
    """Each row's neighbours, nearest first, and the Euclidean distances to them."""

    indices: Indices
    distances: Floats


def nearest_neighbors(
    X: MatrixLike, Z: MatrixLike | None = None, *, n_neighbors: int, report: Report | None = None
) -> Neighbors:
    """Find the rows of Z nearest to each row of X; ties go to the lowest index.

    Without Z, the neighbours are the other rows of X: a row is left out by its index, so its
    duplicates still count. Where there are fewer than `n_neighbors`, all of them are returned,
    which for a single row is none. Sparse rows stay sparse.
    """
    rows, references = as_row_pair(X, Z)
    n_rows = rows.shape[0]
    count = min(check_count(n_neighbors, "n_neighbors"), references.shape[0] - (Z is None))
    require_memory(16 * n_rows * count, "The table of neighbours", "Lower n_neighbors.")
    found = Neighbors(np.empty((n_rows, count), np.int64), np.empty((n_rows, count)))
    if count:
        with native(report) as context:
            core.nearest_neighbors(context, *core_pair(rows, references), Z is None, *found)
    return found
