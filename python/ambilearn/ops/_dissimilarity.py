"""Matrices of distances in float32, and the kernels made from them."""

from itertools import pairwise

import numpy as np

from .._utils.types import Csr, Floats, Matrix, MatrixLike, is_sparse
from ._checks import LARGEST_SINGLE, check_choice, check_number, first_place, new_matrix
from ._rows import as_row_pair, core_pair, squared_lengths
from ._runtime import core, native

METRICS = ("squared", "l1", "chi_square")


def dissimilarities(X: MatrixLike, Z: MatrixLike | None = None, *, metric: str) -> Floats:
    """Compute a float32 distance from every row x of X to every row z of Z, which defaults to X.

    The `METRICS` sum ``(x - z)^2``, ``|x - z|`` or ``(x - z)^2 / (x + z + 1e-12)`` over the
    columns. Sparse rows are never made dense: a pair then costs the number of entries of z.

    Equal rows are at distance exactly 0, and no row's values depend on the other rows of X.
    Without Z half the work is saved, and the matrix is exactly symmetric.

    Examples
    --------
    >>> dissimilarities([[0, 1], [3, 3]], metric="l1").tolist()
    [[0.0, 5.0], [5.0, 0.0]]
    """
    rows, others, chosen = _read(X, Z, metric)
    out = _table(rows.shape[0], others.shape[0])
    native(core.dissimilarities)(*core_pair(rows, others), chosen, out)
    return out


def kernel_table(
    X: Matrix, Z: Matrix, metric: str, gamma: float, shift: Floats, out: Floats
) -> None:
    """Write the `exponential_kernel` of the distances, less `shift`, to the left part of `out`."""
    rows, others, chosen = _read(X, Z, metric)
    native(core.kernel_table)(*core_pair(rows, others), chosen, gamma, shift, out)


def kernel_product(
    X: Matrix, Z: Matrix, metric: str, gamma: float, shift: float, weights: Floats
) -> Floats:
    """Compute ``(kernel(X, Z) - shift) @ weights`` in float32, a tile of the kernel at a time."""
    rows, others, chosen = _read(X, Z, metric)
    weights = np.ascontiguousarray(weights, np.float32)
    out = _table(rows.shape[0], weights.shape[1])
    native(core.kernel_product)(*core_pair(rows, others), chosen, gamma, shift, weights, out)
    return out


class ColumnIndex:
    """Fixed CSR rows, listed by column, for the squared distances from a few rows at a time.

    A row then costs only the entries in its own columns, where `dissimilarities` reads and checks
    all of them. The rounding error is about 1e-16 times the rows' squared lengths.
    """

    def __init__(self, rows: Csr) -> None:
        self._columns = rows.T.tocsr()
        self.squared_lengths = squared_lengths(rows)

    def squared_distances(self, rows: Csr) -> Floats:
        """Return float32 distances from each of the CSR rows to each fixed row."""
        table = squared_lengths(rows)[:, None] + self.squared_lengths
        for line, (start, stop) in zip(table, pairwise(rows.indptr), strict=True):
            values = rows.data[start:stop].astype(np.float64)
            line -= 2 * (self._columns[rows.indices[start:stop]].T @ values)
        return table.clip(0, 1e38).astype(np.float32)


def exponential_kernel(D: Floats, gamma: float, *, out: Floats | None = None) -> Floats:
    """Compute ``exp(max(-gamma D, -25))`` in float32, for a matrix of distances; `out` may be D.

    The floor keeps subnormal numbers, which are slow, out of later products.
    """
    distances = np.asarray(D, np.float32)
    if distances.ndim != 2:
        raise ValueError(f"D must be a matrix, but has shape {distances.shape}.")
    gamma = check_number(gamma, "gamma", zero=True)
    out = _table(*distances.shape) if out is None else out
    if not native(core.exponential_kernel)(distances, gamma, out):
        raise ValueError("D must hold distances, but has an entry that is negative or NaN.")
    return out


def _read(
    X: MatrixLike, Z: MatrixLike | None, metric: str
) -> tuple[Matrix, Matrix, core.Dissimilarity]:
    check_choice(metric, "metric", METRICS)
    rows, others = as_row_pair(X, Z)
    _check_range(rows, "X", metric)
    if others is not rows:
        _check_range(others, "Z", metric)
    return rows, others, getattr(core.Dissimilarity, metric)


def _check_range(rows: Matrix, name: str, metric: str) -> None:
    values = rows.data if is_sparse(rows) else rows
    least, most = values.min(initial=0), values.max(initial=0)
    if metric == "chi_square" and least < 0:
        wrong, remedy = values < 0, 'but "chi_square" needs values of at least 0. Use "l1".'
    elif max(most, -least) > LARGEST_SINGLE:
        wrong, remedy = abs(values) > LARGEST_SINGLE, "too large for float32. Rescale the column."
    else:
        return
    row, column = first_place(rows, wrong)
    raise ValueError(
        f"{name} contains {rows[row, column]:g} in row {row}, column {column}, {remedy}"
    )


def _table(n_rows: int, width: int) -> Floats:
    return new_matrix((n_rows, width), np.float32, "matrix of float32", "Pass the rows in blocks.")
