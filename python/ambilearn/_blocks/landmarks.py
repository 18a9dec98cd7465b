"""Nystrom features: a linear model on them is a Gaussian kernel model on a few landmarks."""

from collections.abc import Iterable

import numpy as np

from .._utils.cached import cached_property
from .._utils.memory import require_memory
from .._utils.progress import Report
from .._utils.types import Floats, Indices, Mask, Matrix
from ..ops._gaussian import gaussian_kernel
from ..ops._kernel_ridge import KernelModel
from ..ops._kmeans import kmeans
from ..ops._runtime import serial_blas
from .linear import eigenpairs

# The noise of the kernel's values at the landmarks.
_JITTER = 1e-6
# A label is rare if its share of the rows would give it fewer landmarks than this.
_LEAST_LANDMARKS = 4


def landmark_centers(rows: Floats, shuffled: Indices, count: int) -> Floats:
    """Return at most `count` k-means centres of the dense rows that `shuffled` names first.

    A kernel model on them is more accurate than one on as many random rows.
    """
    sample = rows[np.sort(shuffled[: max(4 * count, 2048)])]
    return kmeans(sample, count, tol=0.02, random_state=0).centers.astype(rows.dtype)


def rare_rows(labels: Floats | Mask, shuffled: Indices, n_landmarks: int) -> Indices:
    """Return a few rows of each rare label: first one of each, the rarest first, and so on."""
    present = labels > 0
    counts = present.sum(axis=0)
    is_rare = (counts > 0) & (counts * n_landmarks < _LEAST_LANDMARKS * len(labels))
    rare = sorted(np.flatnonzero(is_rare), key=counts.__getitem__)
    chosen = [shuffled[present[shuffled, label]][:_LEAST_LANDMARKS] for label in rare]
    turns = (rows[turn] for turn in range(_LEAST_LANDMARKS) for rows in chosen if turn < len(rows))
    return np.fromiter(dict.fromkeys(turns), np.intp)


def whiten(kernel: Floats) -> Floats:
    """Return W with ``W' kernel W = I``, without the directions that are lost in rounding."""
    with serial_blas:
        spectrum, axes = eigenpairs(kernel)
    kept = spectrum > 1e-7 * spectrum[-1]
    whitening: Floats = axes[:, kept] / np.sqrt(spectrum[kept] + _JITTER)
    return whitening


class LandmarkMap:
    """Turns rows into features whose inner products approximate the centred kernel.

    BLAS runs on one thread here: its rounding depends on the thread count, and loosely solved
    machines on these features would magnify that into different labels.
    """

    def __init__(self, landmarks: Matrix, gamma: float) -> None:
        self._landmarks, self._gamma = landmarks, gamma
        # The whitening magnifies rounding, so the kernel is float64 whatever the rows are.
        self._exact = landmarks.astype(np.float64)
        self.kernel = gaussian_kernel(self._exact, gamma=gamma)
        self._mean = self.kernel.mean(axis=0)

    @cached_property
    def whitening(self) -> Floats:
        """The features are ``similarities(rows) @ whitening``."""
        return whiten(self.kernel)

    def similarities(self, rows: Matrix) -> Floats:
        """Return the kernel with each landmark, less the large part that all rows share."""
        kernel = gaussian_kernel(rows, self._exact, gamma=self._gamma)
        kernel -= self._mean
        return kernel

    def features(
        self,
        blocks: Iterable[tuple[slice, Matrix]],
        n_rows: int,
        *,
        ones: bool,
        report: Report | None = None,
    ) -> Floats:
        """Return float32 features for blocks of rows; with `ones`, also a last column of 1."""
        width = self.whitening.shape[1]
        job = f"A table of {n_rows:,} rows by {len(self.kernel):,} landmarks"
        require_memory(4 * n_rows * (width + 1), job, "Lower n_landmarks.")
        table = np.ones((n_rows, width + ones), np.float32)
        with serial_blas:
            for place, rows in blocks:
                table[place, :width] = self.similarities(rows) @ self.whitening
                if report:
                    report(place.stop / n_rows)
        return table

    def model(self, weights: Floats, bias: Floats) -> KernelModel:
        """Return ``similarities(rows) @ weights + bias`` as a function of new rows."""
        bias = bias - np.einsum("i,ij->j", self._mean, weights)
        return KernelModel(self._landmarks, self._gamma, weights, bias)
