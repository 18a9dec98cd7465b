"""Kernel ridge regression with a free intercept, factored once and applied to many targets.

Each fit minimises ``|targets - f(X)|^2 + ridge |f|^2`` for the kernel ``exp(-gamma D)``.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple, Protocol

import numpy as np

from ..._utils.types import Floats, Indices, Mask
from ...ops._cholesky import invert
from ...ops._product import centred_product, product
from ...ops._runtime import serial_blas
from ..rows.groups import by_size
from .kernel import Kernel, KernelPredictor


class Entries(NamedTuple):
    """The only targets that may differ from zero, and the only scores that will be read.

    Targets are runs side by side. In each run these are the entries in `mask` (rows x classes),
    and all entries of the rows that `whole` (rows x runs) marks. The rows of a group must agree.
    """

    mask: Mask
    whole: Mask


class Ridge(Protocol):
    """A factored regression on rows in memory. Targets have one row for each, and any columns."""

    ridge: float
    groups: Indices

    def held_out(self, targets: Floats, only: Entries | None = None) -> Floats:
        """Return each row's float32 scores from the fit without it, or without its group."""

    def errors(self, targets: Floats) -> Floats:
        """Return the targets minus the fit to all rows. This map is linear and symmetric."""

    def model(self, targets: Floats) -> KernelPredictor:
        """Return the fit to all rows."""


class HeldOutErrors:
    """Turns a fit's errors into held-out errors.

    If the errors are ``R @ targets``, leaving a group out gives it the errors
    ``inverse(R[group, group]) @ errors[group]``. For a single row that is one division.
    """

    def __init__(self, groups: Indices) -> None:
        self.alone = bool((groups == groups[0]).all())  # then nothing is left to learn from
        self._factors = np.ones((len(groups), 1), np.float32)  # of the single rows
        self._parts: list[tuple[Indices, Floats]] = []

    def add(self, rows: Indices, diagonal_blocks: Floats) -> None:
        """Take R's blocks, groups x size x size, for a groups x size matrix of rows."""
        if rows.shape[1] == 1:
            self._factors[rows] = 1 / diagonal_blocks.clip(1e-7)
            return
        with serial_blas:
            inverses = np.linalg.inv(diagonal_blocks + 1e-9 * np.eye(rows.shape[1]))
        self._parts.append((rows, inverses.astype(np.float32)))

    def scores(self, targets: Floats, errors_of: Callable[[Floats], Floats]) -> Floats:
        """Return the held-out scores. `errors_of` applies R, and its result is overwritten."""
        if self.alone:
            return np.zeros(targets.shape, np.float32)
        errors = errors_of(targets)
        errors *= self._factors
        for rows, inverses in self._parts:
            with serial_blas:
                errors[rows] = inverses @ errors[rows]
        return np.subtract(targets, errors, out=errors, casting="same_kind")


class FullRidge:
    """One weight for each row: n^3 to factor, then one n x n product for each call.

    The weights are ``G @ targets``, and the errors are `ridge` times the weights. G is built in
    the place of `table`, the kernel between all rows. Raises LinAlgError if that is too far from
    positive definite.
    """

    def __init__(self, kernel: Kernel, table: Floats, ridge: float, groups: Indices) -> None:
        n_rows = len(table)
        self.ridge, self.groups = ridge, groups
        self._kernel, self._means = kernel, table.mean(axis=1, dtype=np.float64)
        # The intercept allows centring, which removes the one eigenvalue too large for float32.
        # The constant vector is left with the eigenvalue 1 + ridge, and taken out afterwards.
        shift = (self._means - (self._means.mean() + 1 / n_rows) / 2).astype(np.float32)
        table -= shift
        table -= shift[:, None]
        table.flat[:: n_rows + 1] += ridge
        if not invert(table):
            raise np.linalg.LinAlgError("The kernel is not positive definite.")
        table -= np.float32(1 / (n_rows * (1 + ridge)))
        self._inverse, self._correction = table, HeldOutErrors(groups)
        for rows in () if self._correction.alone else by_size(groups):
            self._correction.add(rows, table[rows[:, :, None], rows[:, None, :]])

    def held_out(self, targets: Floats, only: Entries | None = None) -> Floats:
        if only is None:
            return self._correction.scores(targets, self._weights)
        weights = partial(centred_product, self._inverse, mask=only.mask, whole=only.whole)
        return self._correction.scores(targets, weights)

    def errors(self, targets: Floats) -> Floats:
        return self.ridge * self._weights(targets)

    def model(self, targets: Floats) -> KernelPredictor:
        weights = self._weights(targets)
        weights -= weights.mean(axis=0, dtype=np.float64)
        intercept = targets.mean(axis=0, dtype=np.float64)
        return KernelPredictor(
            self._kernel, weights, intercept - np.einsum("i,ij->j", self._means, weights)
        )

    def _weights(self, targets: Floats) -> Floats:
        intercept = targets.mean(axis=0, dtype=np.float64)
        return product(self._inverse, np.subtract(targets, intercept, dtype=np.float32, order="C"))
