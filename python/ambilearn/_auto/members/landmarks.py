"""The two matrices of a regression on landmarks, and the precision that they need.

With F the kernel from the rows to m landmarks and a column of ones, and K the kernel between the
landmarks, the weights solve ``(F'F + ridge K) w = F' targets``.
"""

from collections.abc import Iterable

import numpy as np

from ..._blocks.gram_sum import ROWS_FOR_SINGLE, rounds_safely
from ..._blocks.rows import row_blocks
from ..._utils.types import Floats, take
from ...ops._cholesky import inverse_factor
from ...ops._dissimilarity import METRICS, kernel_product, kernel_table
from ...ops._product import gram, product
from ..rows.samples import Samples, count, known_rows
from .kernel import Kernel, KernelPredictor

# Just above the rounding errors in the eigenvalues of a float32 kernel.
JITTER = 2e-5
# The share of the targets' spread by which the moments' rounding may move the outputs.
_OUTPUT_ROUNDING = 1e-3


class Landmarks:
    """The matrix F, for any points of the kernel's view. It is never held whole.

    Its columns lack the part that all rows share, so float32 has enough digits for the sums.
    """

    def __init__(self, kernel: Kernel) -> None:
        self.kernel, self.width = kernel, count(kernel.centers) + 1
        self._means = kernel(kernel.centers).mean(axis=0, dtype=np.float64).astype(np.float32)
        self._level = float(self._means.mean())
        self._fused = kernel.space.metric in METRICS
        self._precise_moments = False

    def prepare_moments(self, roots: Iterable[Floats], products: Floats) -> None:
        """Sum later moments in float64 if a system would magnify float32's rounding too much.

        That happens with few features. `roots` and `products` are as in `Penalty.root`.
        """
        lower, squares = np.tril(products), products.diagonal()[:, None]
        signs = np.random.default_rng(0).choice([-1, 1], size=(self.width, 4))
        noise = signs * np.finfo(np.float32).eps * np.sqrt(squares)
        for root in roots:
            weights = solve(root, noise)
            images = 2 * product(lower, weights) - squares * weights
            self._precise_moments |= (weights * images).sum(axis=0).mean() > _OUTPUT_ROUNDING**2

    def table(self, points: Samples) -> Floats:
        """Return the rows of F for one block of points."""
        kernel, table = self.kernel, np.empty((count(points), self.width), np.float32)
        if self._fused:
            metric = kernel.space.metric
            kernel_table(
                known_rows(points),
                known_rows(kernel.centers),
                metric,
                kernel.gamma,
                self._means,
                table,
            )
        else:
            np.subtract(kernel(points), self._means, out=table[:, :-1])
        table[:, -1] = 1
        return table

    def outputs(self, points: Samples, weights: Floats) -> Floats:
        """Return ``F @ weights`` in float32, for one block of points."""
        if not self._fused:
            return product(self.table(points), weights)
        outputs = self._product(points, self.kernel.centers, weights[:-1])
        outputs += weights[-1] - self._shared(self._means - self._level, weights)
        return outputs

    def table_moments(self, table: Floats, targets: Floats) -> Floats:
        """Return ``F' @ targets``, for one block of F and its float32 targets."""
        targets = targets.astype(np.float64) if self._precise_moments else targets
        return product(table, targets, transpose=True)

    def moments(self, points: Samples, targets: Floats) -> Floats:
        """Return the same from the block's points."""
        if self._precise_moments or not self._fused:
            return self.table_moments(self.table(points), targets)
        sums = self._product(self.kernel.centers, points, targets)
        totals = targets.sum(axis=0, dtype=np.float64)
        return np.vstack([sums - np.outer(self._means - self._level, totals), totals])

    def predictor(self, weights: Floats, intercept: Floats) -> KernelPredictor:
        """Return ``F @ weights + intercept`` as a function of raw samples."""
        bias = intercept + weights[-1] - self._shared(self._means, weights)
        return KernelPredictor(self.kernel, weights[:-1], bias)

    def _product(self, points: Samples, others: Samples, weights: Floats) -> Floats:
        metric, gamma = self.kernel.space.metric, self.kernel.gamma
        return kernel_product(
            known_rows(points), known_rows(others), metric, gamma, self._level, weights
        )

    @staticmethod
    def _shared(row: Floats, weights: Floats) -> Floats:
        sums: Floats = np.einsum("i,ij->j", row, weights[:-1], dtype=np.float64)
        return sums


class Penalty:
    """The term ``ridge K``, and the system that it makes with F'F."""

    def __init__(self, landmarks: Landmarks, ridge: float, points: Samples | None = None) -> None:
        """With `points`, the ridge grows by their variance that the landmarks cannot express.

        That part of a function acts as noise.
        """
        kernel, self.landmarks = landmarks.kernel, landmarks
        self._matrix = kernel(kernel.centers).astype(np.float64)
        whitening = _make_definite(self._matrix, JITTER)
        if points is not None:
            probe = kernel(take(points, slice(0, None, count(points) // 256 + 1)))
            expressed = (product(probe, whitening.T) ** 2).sum(axis=1).clip(max=1)
            ridge += 1 - float(expressed.mean())
        self.ridge = ridge

    def root(self, products: Floats) -> Floats:
        """Return the lower triangle M for which ``M' M`` inverts the system.

        `products` holds the lower triangle of F'F, as `ops._product.add_gram` sums it.
        """
        system = self.add_to(products.copy())
        return _make_definite(system, 1e-15 * np.trace(system))

    def precision(self, points: Samples, n_rows: int) -> type[np.floating]:
        """Return the type in which to sum F'F, for `n_rows` rows like `points`."""
        width = self.landmarks.width
        if n_rows < ROWS_FOR_SINGLE * width:
            return np.float64
        size = next(row_blocks(count(points), width)).stop
        table = self.landmarks.table(take(points, np.arange(size) * count(points) // size))
        system = self.add_to(gram(table.astype(np.float64)) * (n_rows / size))
        return np.float32 if rounds_safely(table, system, n_rows) else np.float64

    def add_to(self, products: Floats) -> Floats:
        """Turn F'F into the system, in place."""
        products[:-1, :-1] += self.ridge * self._matrix
        return products


def solve(root: Floats, moments: Floats) -> Floats:
    """Return the float32 weights for some moments, by `Penalty.root`."""
    return product(root, product(root, moments), transpose=True).astype(np.float32)


def _make_definite(matrix: Floats, shift: float) -> Floats:
    """Raise the diagonal by `shift`, or by more if need be; return the inverse Cholesky factor."""
    diagonal = matrix.diagonal().copy()
    while shift < 4 * diagonal.sum():
        np.fill_diagonal(matrix, diagonal + shift)
        if inverse_factor(root := matrix.copy()):
            return root
        shift *= 8
    raise np.linalg.LinAlgError("The landmarks' kernel is not positive definite.")
