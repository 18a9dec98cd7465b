"""Nystrom features: a linear model on them is a Gaussian kernel model on a few landmarks."""

import numpy as np
from scipy import linalg

from .._utils.memory import require_memory
from .._utils.types import Floats, Indices
from ..ops._gaussian import gaussian_kernel
from ..ops._runtime import serial_blas
from .ridge import KernelModel


class LandmarkFeatures:
    """`values` has one row a training row, to be filled by `fill`; its last column is the bias.

    Inner products of the other columns equal the kernel, less a centring, wherever one of the two
    rows is a landmark. BLAS runs on one thread here: its rounding depends on the thread count, and
    the loosely solved machines on these features would magnify that into different labels.
    """

    def __init__(self, landmarks: Floats, n_rows: int, *, gamma: float) -> None:
        count = len(landmarks)
        require_memory(
            4 * n_rows * (count + 1) + 32 * count**2,
            f"A table of {n_rows:,} rows by {count:,} landmarks",
            "Lower n_landmarks.",
        )
        self._landmarks, self._gamma = landmarks, gamma
        kernel = gaussian_kernel(landmarks.astype(np.float64), gamma=gamma)
        # Without their common part the rows are far less alike, and descent is far quicker.
        self._mean = kernel.mean(axis=0)
        with serial_blas:
            spectrum, axes = linalg.eigh(kernel, driver="evd")
        kept = spectrum > 1e-7 * spectrum[-1]
        self._whitening = axes[:, kept] / np.sqrt(spectrum[kept])
        self.values = np.ones((n_rows, kept.sum() + 1), np.float32)

    def fill(self, place: slice, rows: Floats) -> None:
        """Compute the features of one block of rows."""
        kernel = gaussian_kernel(rows.astype(np.float64), self._landmarks, gamma=self._gamma)
        kernel -= self._mean
        with serial_blas:
            self.values[place, :-1] = kernel.astype(np.float32) @ self._whitening.astype(np.float32)

    def outputs(self, weights: Floats) -> Floats:
        """Return ``values @ weights``."""
        with serial_blas:
            return self.values @ weights.astype(np.float32)

    def model(self, weights: Floats) -> KernelModel:
        """Return ``values @ weights`` as a function of new rows."""
        expansion = self._whitening @ weights[:-1]
        bias = weights[-1] - self._mean @ expansion
        return KernelModel(self._landmarks, self._gamma, expansion, bias)


def draw(n_rows: int, count: int, random: np.random.RandomState) -> Indices:
    """Return `count` different rows in order, or all if there are no more."""
    return np.sort(random.permutation(n_rows)[:count])


def support_model(rows: Floats, gamma: float, weights: Floats, bias: Floats) -> KernelModel:
    """Return a kernel model that keeps only the rows with a weight, and at least one."""
    support = np.count_nonzero(weights, axis=1) > 0
    support[support.argmax()] = True
    return KernelModel(rows[support], gamma, weights[support], bias)
