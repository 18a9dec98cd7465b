"""Positive definite matrices: a Cholesky factor to solve with many times, and inverses."""

from typing import Self

import numpy as np

from .._utils.memory import require_memory
from .._utils.progress import Report
from .._utils.types import Floats, Matrix
from ._rows import as_rows, core_rows
from ._runtime import core, native


class Cholesky:
    """The factor of a positive definite matrix, whose lower triangle it overwrites."""

    def __init__(self, matrix: Floats, report: Report | None = None) -> None:
        if not native(core.factor_cholesky, report)(matrix):
            raise ValueError("The kernel matrix is singular to working precision. Increase ridge.")
        self._factor = matrix

    @classmethod
    def of_gaussian_kernel(
        cls,
        X: Matrix,
        *,
        gamma: float,
        ridge: float,
        single: bool = False,
        report: Report | None = None,
    ) -> Self:
        """Factor ``gaussian_kernel(X) + ridge * I``, computing only its lower triangle.

        With `single` the factor is float32, and so is the accuracy of its solves.
        """
        checked = as_rows(X, "X")
        rows, order = core_rows(checked), checked.shape[0]
        cls.require_room(order, single=single)
        matrix: Floats = np.empty((order, order), np.float32 if single else np.float64)
        native(core.gaussian_kernel)(rows, rows, gamma, True, matrix)
        np.fill_diagonal(matrix, 1 + ridge)
        return cls(matrix, report)

    @staticmethod
    def require_room(order: int, *, single: bool = False) -> None:
        """Refuse an exact kernel model that cannot fit in memory."""
        require_memory(
            (4 if single else 8) * order**2,
            f"The exact kernel matrix of {order:,} rows",
            'Use mode="approximate".',
        )

    def solve(self, sides: Floats) -> Floats:
        """Return ``inverse(matrix) @ sides``.

        With fewer rows, `sides` stands for the last rows of a matrix that is zero above them, and
        the result is those last rows. The cost is quadratic in their number.
        """
        skipped = len(self._factor) - len(sides)
        padding = skipped % core.solve_block
        solved = np.zeros((padding + len(sides), sides.shape[1]), self._factor.dtype)
        solved[padding:] = sides
        if len(sides):
            native(core.solve_cholesky)(self._factor, solved)
        return solved[padding:].astype(np.float64, copy=False)

    def inverse_diagonal(self) -> Floats:
        """Return the diagonal of the matrix's inverse."""
        return native(core.inverse_diagonal)(self._factor)


def invert(matrix: Floats) -> bool:
    """Invert a symmetric positive definite matrix in place, in about n^3 operations.

    The matrix is C-ordered, and float32 or float64. Only its lower triangle is read, and both are
    written. If it is not positive definite, the result is False and the matrix is spoilt.
    """
    return native(core.invert)(matrix)


def inverse_factor(matrix: Floats) -> bool:
    """As `invert`, in two thirds of the time, but leave ``inverse(L)``, where ``matrix = L L'``.

    It has zeros above the diagonal. With M for it, the inverse of the matrix is ``M' M``.
    """
    return native(core.inverse_factor)(matrix)
