"""Groups of rows that are left out together."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from .._utils.types import Floats, Indices
from ..ops._runtime import serial_blas


def read_groups(groups: Any, n_rows: int) -> Indices | None:
    """Number the groups that a user gave: one name or number for each row."""
    if groups is None:
        return None
    names = np.asarray(groups, dtype=None if hasattr(groups, "dtype") else object)
    if names.shape != (n_rows,):
        raise ValueError(
            f"groups has shape {names.shape}, but X has {n_rows} rows. Give one group for each row."
        )
    numbers: Indices = pd.factorize(names)[0]
    if numbers.min() < 0:
        raise ValueError(
            f"groups is missing in row {numbers.argmin()}. Give such a row a group of its own."
        )
    return numbers


def by_size(groups: Indices) -> Iterator[Indices]:
    """For each size that occurs, yield the rows of those groups, as a groups x size matrix."""
    _, numbers, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    order = np.lexsort((numbers, sizes[numbers]))
    first = 0
    for size, n_groups in zip(*np.unique(sizes, return_counts=True), strict=True):
        yield order[first : first + size * n_groups].reshape(n_groups, size)
        first += size * n_groups


def deal(groups: Indices, n_folds: int) -> Indices:
    """Give each row a fold, so that groups stay whole and the folds are about equal."""
    _, numbers, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    folds = np.empty(len(sizes), np.intp)
    folds[np.argsort(-sizes, kind="stable")] = np.arange(len(sizes)) % n_folds
    return folds[numbers]


class Correction:
    """Turns a fit's errors into held-out errors.

    If the errors are ``R @ targets``, leaving a group out gives it the errors
    ``inverse(R[group, group]) @ errors[group]``. For a single row that is one division.
    """

    def __init__(self) -> None:
        self._parts: list[tuple[Indices, Floats]] = []

    def add(self, rows: Indices, diagonal_blocks: Floats) -> None:
        """Take R's blocks, groups x size x size, for a groups x size matrix of rows."""
        if rows.shape[1] == 1:
            inverses = 1 / diagonal_blocks.clip(1e-7)
        else:
            with serial_blas:
                inverses = np.linalg.inv(diagonal_blocks + 1e-9 * np.eye(rows.shape[1]))
        self._parts.append((rows, inverses.astype(np.float32)))

    def apply(self, errors: Floats) -> Floats:
        """Correct the errors in place."""
        for rows, inverses in self._parts:
            if rows.shape[1] == 1:
                errors[rows] *= inverses
            else:
                with serial_blas:
                    errors[rows] = inverses @ errors[rows]
        return errors
