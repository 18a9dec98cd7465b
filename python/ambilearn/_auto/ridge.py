"""Kernel ridge regression with a free bias, factored once and applied to many targets.

Each fit minimises ``|targets - f(X)|^2 + ridge |f|^2`` for the kernel ``exp(-gamma D)``.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from .._blocks.rows import row_blocks
from .._utils.cached import cached_property
from .._utils.state import State
from .._utils.types import Floats, Indices, is_sparse, take
from ..ops._cholesky import invert
from ..ops._dissimilarity import ColumnIndex, exponential_kernel
from ..ops._product import product
from .groups import Correction, by_size
from .samples import Samples, count
from .spaces import Space

# Up to this many sparse rows are compared through an index of the centers' columns.
_FEW_ROWS = 8


@dataclass(frozen=True)
class Kernel(State):
    """``exp(-gamma D)`` from any points to fixed `centers`, which are points of the view."""

    space: Space
    centers: Samples
    gamma: float

    def __post_init__(self) -> None:
        self._check_shapes(gamma="")

    def __call__(self, points: Samples) -> Floats:
        if is_sparse(points) and count(points) <= _FEW_ROWS and self._index is not None:
            table = self._index.squared_distances(points)
        else:
            table = self.space.compare(points, self.centers)
        return exponential_kernel(table, self.gamma, out=table)

    @cached_property
    def _index(self) -> ColumnIndex | None:
        """Made for the first single text, if its rounding is far below that of float32."""
        if self.space.metric != "squared" or not is_sparse(self.centers):
            return None
        index = ColumnIndex(self.centers)
        return index if self.gamma * index.squared_lengths.max() < 1e4 else None


@dataclass(frozen=True)
class Expansion(State):
    """``f(x) = kernel(view(x)) @ weights + bias``."""

    kernel: Kernel
    weights: Floats
    bias: Floats

    def __post_init__(self) -> None:
        self._check_shapes(weights="centers outputs", bias="outputs")
        if len(self.weights) != count(self.kernel.centers):
            raise ValueError("Expansion.weights does not have one row for each center.")

    def predict(self, samples: Samples) -> Floats:
        """Return float32 scores of raw samples. The kernel is held one block at a time."""
        scores = np.empty((count(samples), len(self.bias)), np.float32)
        for block, _, own in self.blocks(samples):
            scores[block] = own
        return scores

    def blocks(self, samples: Samples) -> Iterator[tuple[slice, Floats, Floats]]:
        """Yield runs of rows, each with its kernel values and its scores."""
        # In float32 the rounding of the sums would show which other rows are in the block.
        weights = self.weights.astype(np.float64)
        for block in row_blocks(count(samples), len(weights)):
            table = self.kernel(self.kernel.space.view.transform(take(samples, block)))
            yield block, table, product(table, weights) + self.bias


class Ridge(Protocol):
    """A factored regression. Targets have one row for each training row, and any columns."""

    ridge: float

    def held_out(self, targets: Floats) -> Floats:
        """Return each row's float32 scores from the fit without it, or without its group."""

    def errors(self, targets: Floats) -> Floats:
        """Return the targets minus the fit to all rows. This map is linear and symmetric."""

    def model(self, targets: Floats) -> Expansion:
        """Return the fit to all rows."""


class FullRidge:
    """One weight for each row: n^3 to factor, then one n x n product for each call.

    The weights are ``G @ targets``, and the errors are `ridge` times the weights. G is built in
    the place of `table`, the kernel between all rows. Raises LinAlgError if that is too far from
    positive definite.
    """

    def __init__(self, kernel: Kernel, table: Floats, ridge: float, groups: Indices) -> None:
        n_rows = len(table)
        self.ridge = ridge
        self._kernel, self._means = kernel, table.mean(axis=1, dtype=np.float64)
        # The free bias allows centring, which removes the one eigenvalue too large for float32.
        # The constant vector is left with the eigenvalue 1 + ridge, and taken out afterwards.
        shift = (self._means - (self._means.mean() + 1 / n_rows) / 2).astype(np.float32)
        table -= shift
        table -= shift[:, None]
        table.flat[:: n_rows + 1] += ridge
        if not invert(table):
            raise np.linalg.LinAlgError("The kernel is not positive definite.")
        table -= np.float32(1 / (n_rows * (1 + ridge)))
        self._inverse, self._correction = table, Correction()
        self._alone = bool((groups == groups[0]).all())
        for rows in () if self._alone else by_size(groups):
            self._correction.add(rows, table[rows[:, :, None], rows[:, None, :]])

    def held_out(self, targets: Floats) -> Floats:
        if self._alone:  # nothing is left to learn from
            return np.zeros(targets.shape, np.float32)
        errors = self._correction.apply(self._weights(targets))
        return np.subtract(targets, errors, out=errors, casting="same_kind")

    def errors(self, targets: Floats) -> Floats:
        return self.ridge * self._weights(targets)

    def model(self, targets: Floats) -> Expansion:
        weights = self._weights(targets)
        weights -= weights.mean(axis=0, dtype=np.float64)
        level = targets.mean(axis=0, dtype=np.float64)
        return Expansion(self._kernel, weights, level - np.einsum("i,ij->j", self._means, weights))

    def _weights(self, targets: Floats) -> Floats:
        level = targets.mean(axis=0, dtype=np.float64)
        return product(self._inverse, np.subtract(targets, level, dtype=np.float32, order="C"))
