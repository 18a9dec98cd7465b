"""``F'F`` for a linear system, summed over float32 blocks of F in the cheapest safe precision.

float32 takes half the time, but its rounding follows the largest eigenvalues of F'F, and must stay
below the system's least one. A kernel's few leading directions hold nearly all of its variance. So
they can be deflated: with ``F = T U``, where T is F without them, ``F'F = U' (T'T) U``.
"""

from collections.abc import Callable

import numpy as np
from scipy import linalg

from .._utils.types import Floats
from ..ops._cholesky import inverse_factor
from ..ops._product import add_gram, add_product, gram, product
from ..ops._runtime import serial_blas

# Below this many rows for each column, finding out whether float32 will do costs what it saves.
ROWS_FOR_SINGLE = 12
# float32 will do if its rounding is this many times smaller than the system's least eigenvalue.
_MARGIN = 10
# One direction is deflated for this many columns, which adds an eighth to the work.
_COLUMNS_A_DIRECTION = 16


class Deflation:
    """The first steps of a pivoted Cholesky factorisation of the system, as a change of basis.

    The pivot columns of F are made orthogonal, and their share is taken off all the others.
    """

    def __init__(self, system: Floats) -> None:
        rest, pivots = system.diagonal().copy(), []
        factor = np.zeros((len(system) // _COLUMNS_A_DIRECTION + 1, len(system)))
        for step, row in enumerate(factor):
            pivots.append(pivot := int(rest.argmax()))
            row[:] = system[pivot] - np.einsum("i,ij->j", factor[:step, pivot], factor[:step])
            row /= np.sqrt(rest[pivot])
            rest -= row**2
        # All columns of T get about one size, so that their products round alike.
        self._shares = (factor / np.sqrt(rest.mean())).astype(np.float32)
        self._shares[:, pivots] = triangle = np.triu(self._shares[:, pivots])
        with serial_blas:
            self._whitening = linalg.inv(triangle.astype(np.float64))
        self._pivots = np.array(pivots)

    def apply(self, table: Floats) -> Floats:
        """Turn a block of F into that block of T, in place."""
        leading = product(table.take(self._pivots, axis=1), self._whitening).astype(np.float32)
        add_product(-leading, self._shares, table)
        table[:, self._pivots] = leading
        return table

    def restore(self, products: Floats) -> Floats:
        """Turn a symmetric T'T into F'F."""
        for _ in range(2):
            leading, products = products[self._pivots], products.copy()
            products[self._pivots] = 0
            products = (products + product(self._shares, leading, transpose=True)).T
        return products


def rounds_safely(
    sample: Floats, system: Floats, n_rows: int, deflation: Deflation | None = None
) -> bool:
    """Whether float32 will do for `n_rows` rows of F, judged by one block of them.

    The block shows the rounding, which grows with the root of the rows. `system` is made from the
    same block, and so its least eigenvalue is a low estimate.
    """
    table = deflation.apply(sample.copy()) if deflation else sample
    probe = table[:, ::8]
    errors = product(probe, table, transpose=True) - product(
        probe.astype(np.float64), table, transpose=True
    )
    # The largest eigenvalue of a symmetric matrix of independent errors.
    rounding = 2 * np.sqrt(np.square(errors).sum() / len(errors) * n_rows / len(sample))
    shift = np.diag(np.full(len(system), _MARGIN * rounding))
    return inverse_factor(
        np.ascontiguousarray(system - (deflation.restore(shift) if deflation else shift))
    )


class GramSum:
    """Sums F'F in float64, unless `plan` finds that float32 will do."""

    def __init__(self, width: int) -> None:
        self.precision: type[np.floating] = np.float64
        self._deflation: Deflation | None = None
        self._lower = np.zeros((width, width))

    def plan(self, sample: Floats, n_rows: int, penalize: Callable[[Floats], Floats]) -> None:
        """Choose, before any block is added, for the definite system ``penalize(F'F)``."""
        system = penalize(gram(sample.astype(np.float64)) * (n_rows / len(sample)))
        if rounds_safely(sample, system, n_rows):
            self.precision = np.float32
        elif rounds_safely(sample, system, n_rows, deflation := Deflation(system)):
            self.precision, self._deflation = np.float32, deflation

    def add(self, table: Floats) -> None:
        """Add a block of F, which may be overwritten."""
        table = self._deflation.apply(table) if self._deflation else table
        add_gram(table, self.precision, self._lower)

    def total(self) -> Floats:
        """Return F'F."""
        products = np.tril(self._lower) + np.tril(self._lower, -1).T
        return self._deflation.restore(products) if self._deflation else products
