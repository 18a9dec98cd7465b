"""Checks of the arrays and numbers that go into the core."""

import math
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import DTypeLike
from sklearn.exceptions import ConvergenceWarning

from .._utils.memory import require_memory
from .._utils.note import Note
from .._utils.types import Floats, Mask, Matrix, MatrixLike, is_sparse
from .._utils.warn import warn_user
from ._runtime import core

# Squares of larger values, summed over a row, could overflow.
_LARGEST_DOUBLE = 1e150
LARGEST_SINGLE = 1e15


def as_matrix(values: MatrixLike, name: str, *, dtype: DTypeLike | None = None) -> Floats:
    """Return a dense, finite, C-ordered matrix; float32 stays so unless `dtype` says otherwise."""
    matrix = as_unchecked_matrix(values, name, dtype)
    if check_finite(matrix, name) > LARGEST_SINGLE:
        return matrix.astype(np.float64, copy=False)
    return matrix


def as_unchecked_matrix(values: MatrixLike, name: str, dtype: DTypeLike | None) -> Floats:
    """`as_matrix` without the pass over the values, for a caller that makes that pass anyway."""
    if is_sparse(values):
        require_memory(
            8 * math.prod(values.shape),
            f"A dense copy of {name}",
            "Reduce its columns first, for example with sklearn.decomposition.TruncatedSVD.",
        )
        values = values.toarray()
    try:
        matrix = np.asarray(values)
        if matrix.dtype.kind == "c":
            raise ValueError("it holds complex numbers")
        dtype = dtype or (np.float32 if matrix.dtype == np.float32 else np.float64)
        matrix = np.require(matrix, dtype, ["C", "A"])
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must be a matrix of real numbers: {error}") from error
    if matrix.ndim != 2 or matrix.size == 0:
        raise ValueError(
            f"{name} must be a matrix with at least one row and one column, "
            f"but has shape {matrix.shape}."
        )
    return matrix


def new_matrix(shape: tuple[int, int], dtype: DTypeLike, name: str, remedy: str) -> Floats:
    """Return room for a kernel's result, if there is that much memory."""
    job = f"A {shape[0]:,} x {shape[1]:,} {name}"
    require_memory(math.prod(shape) * np.dtype(dtype).itemsize, job, remedy)
    return np.empty(shape, dtype)


def check_finite(matrix: Matrix, name: str) -> float:
    """Return the largest magnitude in a dense or CSR matrix, or name its first unusable entry."""
    values = matrix.data if is_sparse(matrix) else matrix
    largest = float(np.maximum(values.max(initial=0), -values.min(initial=0)))
    if largest <= _LARGEST_DOUBLE:
        return largest
    row, column = first_place(matrix, ~(np.abs(values, dtype=np.float64) <= _LARGEST_DOUBLE))
    value = matrix[row, column]
    place = f"in row {row}, column {column}"
    if np.isnan(value):
        raise ValueError(f"{name} contains NaN {place}. Impute missing values or drop the row.")
    if np.isinf(value):
        raise ValueError(f"{name} contains infinity {place}. Replace it or drop the row.")
    raise ValueError(f"{name} contains {value:g} {place}, too large to square. Rescale the column.")


def first_place(matrix: Matrix, marked: Mask) -> tuple[int, int]:
    """The row and column of the first marked entry; of a CSR matrix, its `data` is marked."""
    first = int(marked.argmax())
    if is_sparse(matrix):
        return int(np.searchsorted(matrix.indptr, first, "right")) - 1, int(matrix.indices[first])
    return divmod(first, int(matrix.shape[1]))


def check_number(value: Any, name: str, *, zero: bool = False, most: float = math.inf) -> float:
    """Return a finite number above 0 (or from 0, with `zero`) and no larger than `most`."""
    real = isinstance(value, Real) and not isinstance(value, bool)
    number = float(value) if real and abs(value) < 2**1023 else math.nan
    if not (math.isfinite(number) and 0 <= number <= most and (zero or number > 0)):
        lower = "of at least 0" if zero else "above 0"
        upper = f" and at most {most:g}" if most < math.inf else ""
        raise ValueError(f"{name} must be a number {lower}{upper}, not {value!r}.")
    return number


def check_count(value: object, name: str, *, least: int = 1) -> int:
    """Return a whole number that is at least `least`."""
    if not isinstance(value, Integral) or isinstance(value, bool) or int(value) < least:
        raise ValueError(f"{name} must be a whole number of at least {least}, not {value!r}.")
    return min(int(value), 2**62)


def check_choice(value: object, name: str, choices: tuple[str | None, ...]) -> None:
    """Refuse a value that is not one of `choices`."""
    if not isinstance(value, str | None) or value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}.")


@dataclass(frozen=True, kw_only=True)
class Convergence:
    """How an iterative solver ended; the base of the solvers' results."""

    converged: bool
    n_iter: int
    residual: float


def read_convergence(status: core.Convergence, solver: str, remedy: str) -> dict[str, Any]:
    """Warn if the core's solver missed its tolerance, and return the fields of `Convergence`."""
    if not status.converged:
        warn_user(
            Note(
                "not-converged",
                "{solver} stopped after {count} iterations with a residual of {residual:.2g}. "
                "{remedy}",
                solver=solver,
                count=status.iterations,
                residual=status.residual,
                remedy=remedy,
            ),
            ConvergenceWarning,
        )
    return {"converged": status.converged, "n_iter": status.iterations, "residual": status.residual}
