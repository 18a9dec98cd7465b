"""Linear models, and the linear algebra that fits them."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from .._utils.memory import require_memory
from .._utils.state import State
from .._utils.threads import interruptible
from .._utils.types import Floats, Matrix
from ..ops._product import gram, product
from ..ops._runtime import serial_blas
from .rows import row_blocks


@dataclass(frozen=True)
class LinearModel(State):
    """``(x - center) @ weights + bias``; with `softmax`, turned into probabilities."""

    weights: Floats
    bias: Floats
    center: Floats | None = None
    softmax: bool = False

    def __post_init__(self) -> None:
        self._check_shapes(weights="inputs outputs", bias="outputs", center="inputs")
        if not self.weights.flags.forc:  # a strided view and its saved copy round differently
            object.__setattr__(self, "weights", self.weights.copy())

    def predict(self, X: Matrix) -> Floats:
        """Return one column for each output."""
        outputs: Floats = (X if self.center is None else X - self.center) @ self.weights + self.bias
        return special.softmax(outputs, axis=1) if self.softmax else outputs


def cross_product(left: Floats, right: Floats | None = None) -> Floats:
    """Compute ``left.T @ right`` (or ``left.T @ left``) in float64, a block at a time."""
    shape = (left.shape[1], (left if right is None else right).shape[1])
    require_memory(
        32 * shape[0] * shape[1],
        f"A {shape[0]:,} x {shape[1]:,} covariance matrix",
        "Reduce the number of features or labels.",
    )
    total = np.zeros(shape)
    for block in row_blocks(len(left)):
        part = left[block].astype(np.float64, copy=False)
        total += gram(part) if right is None else product(part, right[block], transpose=True)
    return total


def eigenpairs(matrix: Floats) -> tuple[Floats, Floats]:
    """Return a symmetric matrix's eigenvalues, least first, and its eigenvectors as columns."""
    if len(matrix) > 500:
        return interruptible(np.linalg.eigh, matrix)
    with serial_blas:  # threads gain nothing here, and would go on spinning against the core's
        return np.linalg.eigh(matrix)


def principal_axes(matrix: Floats) -> tuple[Floats, Floats]:
    """Return the squared singular values, largest first, and the right singular vectors.

    Directions lost in rounding are left out, so a matrix of zeros has none.
    """
    wide = matrix.shape[1] > len(matrix)
    squares, axes = eigenpairs(cross_product(matrix.T if wide else matrix))
    kept = np.flatnonzero(squares > 1e-13 * squares[-1])[::-1]
    squares, axes = squares[kept], axes[:, kept]
    return squares, cross_product(matrix, axes / np.sqrt(squares)) if wide else axes


def center_columns(matrix: Floats) -> Floats:
    """Subtract each column's mean in place, and return the means."""
    means: Floats = matrix.mean(axis=0, dtype=np.float64)
    matrix -= means
    return means
