"""Groups of rows: those that are left out together, and sums over any."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from ..._utils.types import Array, Floats, Indices


def by_size(groups: Indices) -> Iterator[Indices]:
    """For each size that occurs, yield the rows of those groups, as a groups x size matrix."""
    _, numbers, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    order = np.lexsort((numbers, sizes[numbers]))
    first = 0
    for size, n_groups in zip(*np.unique(sizes, return_counts=True), strict=True):
        yield order[first : first + size * n_groups].reshape(n_groups, size)
        first += size * n_groups


def group_folds(groups: Indices, n_folds: int) -> Indices:
    """Give each row a fold, so that groups stay whole and the folds are about equal."""
    _, numbers, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    folds = np.empty(len(sizes), np.intp)
    folds[np.argsort(-sizes, kind="stable")] = np.arange(len(sizes)) % n_folds
    return folds[numbers]


def sum_by(numbers: Indices, size: int, values: Floats) -> Floats:
    """For each number below `size`, the sum of its rows of `values`. Rows of -1 are left out."""
    rows = np.flatnonzero(numbers >= 0)
    chosen = sparse.csr_array(
        (np.ones(len(rows), np.float32), (numbers[rows], rows)), (size, len(numbers))
    )
    return np.asarray(chosen @ values.reshape(len(values), -1)).reshape(size, *values.shape[1:])


def group_totals(keys: Array, values: Floats) -> Floats:
    """For each row, the sum of `values` over the rows with its key."""
    distinct, numbers = np.unique(keys, return_inverse=True)
    return sum_by(numbers, len(distinct), values)[numbers]
