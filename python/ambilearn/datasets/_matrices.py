"""Checks and conversions of the arrays that readers find."""

from itertools import compress
from math import prod
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from .._labels.notes import Notes, counted, quoted
from .._utils.types import Array, Indices, Matrix, is_sparse
from ._files import check_cells, check_columns

MOST_FILLED = 10**7  # entries of a matrix that is mostly zeros, and is still held dense


def feature_matrix(values: Any, notes: Notes) -> Matrix:
    """Features as `load` gives them: float64, contiguous, and sparse only where that pays."""
    n_rows, n_features = values.shape
    check_columns(n_features, "features")
    if not is_sparse(values):
        return np.ascontiguousarray(values, dtype=np.float64)
    matrix = sparse.csr_array(values)
    matrix.data = matrix.data.astype(np.float64, copy=False)
    small = n_rows * n_features <= MOST_FILLED
    if 2 * matrix.nnz > n_rows * n_features or (small and np.isnan(matrix.data).any()):
        return dense(matrix, "The features")
    if not small and not np.isfinite(matrix.data).all():
        matrix = _without_blanks(matrix.tocsc(), notes)
    if matrix.nnz < 2**31:  # scikit-learn's SVMs refuse 64-bit indices
        matrix.indices, matrix.indptr = (
            matrix.indices.astype(np.int32),
            matrix.indptr.astype(np.int32),
        )
    return matrix


def _without_blanks(matrix: Any, notes: Notes) -> Any:
    """Only dense features can keep their blanks for `TableEncoder`, and these are too many."""
    columns = np.repeat(np.arange(matrix.shape[1]), np.diff(matrix.indptr))
    if (infinite := np.isinf(matrix.data)).any():
        first = infinite.argmax()
        raise ValueError(
            f"Feature {columns[first] + 1} is infinite in data row {matrix.indices[first] + 1}."
        )
    blank = np.isnan(matrix.data)
    for column in np.unique(columns[blank]):
        stored = matrix.data[matrix.indptr[column] : matrix.indptr[column + 1]]
        known, n_zeros = stored[~np.isnan(stored)], matrix.shape[0] - len(stored)
        mostly_zeros = n_zeros > len(known) or not len(known)
        stored[np.isnan(stored)] = 0 if mostly_zeros else np.median(np.pad(known, (0, n_zeros)))
    notes.warn(
        "sparse-blanks",
        "Its sparse features have {cells}. Each is filled with the median of its column, so "
        "that the features stay sparse.",
        cells=counted(int(blank.sum()), "blank cell"),
    )
    return matrix.tocsr()


def warn_of_blanks(counts: Indices, names: list[str], notes: Notes) -> bool:
    """`counts` are the blank cells of each feature. Return whether there are any."""
    if total := int(counts.sum()):
        template = (
            "{cells} in {names}: TableEncoder fills in the training rows' median, or no category."
        )
        cells, blank = (
            counted(total, "blank feature cell"),
            quoted(compress(names, counts.tolist())),
        )
        notes.warn("blank-features", template, cells=cells, names=blank)
    return total > 0


def dense(values: Any, what: str) -> Array:
    if not is_sparse(values):
        return np.asarray(values)
    check_cells(values.shape, what, values.dtype.itemsize)
    return np.asarray(values.toarray())


def bag_members(keys: Array) -> list[Indices]:
    """The rows of each bag, with the bags in order of first appearance."""
    codes, _ = pd.factorize(keys, use_na_sentinel=False)
    return np.split(np.argsort(codes, kind="stable"), np.cumsum(np.bincount(codes))[:-1])


def first_disagreement(values: Array, members: list[Indices]) -> tuple[int, int] | None:
    """Two rows of one bag whose values differ, if there are any."""
    rows = np.concatenate(members)
    firsts = np.repeat([bag[0] for bag in members], list(map(len, members)))
    own, first = (values[index].reshape(len(rows), -1) for index in (rows, firsts))
    differs = ((own != first) & ~(pd.isna(own) & pd.isna(first))).any(axis=1)
    return (int(firsts[differs.argmax()]), int(rows[differs.argmax()])) if differs.any() else None


def real_matrix(value: Any, what: str) -> Any:
    if value.dtype.kind not in "biuf" or value.ndim != 2 or 0 in value.shape:
        raise ValueError(
            f"{what} must be a matrix of real numbers that is not empty, but it has shape "
            f"{value.shape} and type {value.dtype}."
        )
    return value


def as_texts(values: Array) -> Array:
    """Whole numbers lose their point, since MATLAB keeps them as doubles; NaN is blank."""
    if values.dtype.kind == "S":
        return np.char.decode(values, "utf-8")
    if values.dtype.kind == "U":
        return np.char.strip(values)
    texts = [
        value.strip() if isinstance(value, str) else str(+value).removesuffix(".0")
        for value in values.tolist()
    ]
    # A cell's texts stay objects: an array of fixed width would give each the longest one's room.
    return np.where(pd.isna(values), "", np.array(texts, object if values.dtype == object else str))


def fold_rows(stored: Array, n_rows: int, name: str) -> list[Indices]:
    """Folds come as a cell or a matrix, of 0/1 masks or of row numbers from 1."""
    if stored.dtype == object:
        check_cells((sum(prod(fold.shape) for fold in stored.flat),), "The folds", 8)
        folds = [dense(fold, "A fold").ravel() for fold in stored.flat]
    else:
        stored = np.atleast_2d(stored)
        folds = list(stored.T if stored.shape[0] > stored.shape[1] else stored)
    rows: list[Indices] = []
    for fold in folds:
        numeric = fold.dtype.kind in "biuf"
        if numeric and len(fold) == n_rows and np.isin(fold, (0, 1)).all():
            rows.append(np.flatnonzero(fold))
        elif numeric and ((fold >= 1) & (fold <= n_rows) & (fold == fold.round())).all():
            rows.append(fold.astype(np.intp).ravel() - 1)
        else:
            raise ValueError(f"{name!r} must hold 0/1 masks, or row numbers from 1 to {n_rows}.")
    return rows
