"""Passes over the Gaussian kernel from rows to landmarks, which touch only the candidates."""

import numpy as np

from .._utils.types import Floats, Mask, Matrix
from ._gaussian import gaussian_kernel, suits_single
from ._rows import as_rows, core_pair
from ._runtime import core, native


class LandmarkTable:
    """The float32 matrix F: ``exp(-|x - z|^2) - shift``, and a last column of ones.

    The shift is the part that all rows share. Some first rows of F are `kept`, in at most `room`
    bytes, and each pass computes the others again.
    """

    def __init__(self, points: Matrix, centers: Matrix, room: int) -> None:
        self._points, self._centers, self.width = points, centers, centers.shape[0] + 1
        means = gaussian_kernel(centers, gamma=1.0).mean(axis=0, dtype=np.float64)
        self.shift: Floats = means.astype(np.float32)
        self._settings = self.shift, not suits_single(centers, 1.0)
        self._pair = core_pair(points, centers)
        self.kept = self._compute(points[: max(room // (4 * self.width), 1)])

    def rows(self, chosen: slice) -> Floats:
        """Return a copy of some rows of F."""
        if chosen.stop <= len(self.kept):
            return self.kept[chosen].copy()
        return self._compute(as_rows(self._points[chosen], "X"))

    def moments(self, targets: Floats) -> Floats:
        """Return ``F' @ targets``, summed in float64. Zeros in the targets cost nothing."""
        return native(core.landmark_moments)(*self._pair, *self._settings, self.kept, targets).T

    def add_outputs(self, weights: Floats, mask: Mask, outputs: Floats) -> None:
        """Add ``F @ weights``, for float32 weights, to the float64 outputs that are in `mask`."""
        add, by_label = native(core.add_landmark_outputs), np.ascontiguousarray(weights.T)
        add(*self._pair, *self._settings, self.kept, by_label, mask, outputs)

    def _compute(self, points: Matrix) -> Floats:
        table = np.empty((points.shape[0], self.width), np.float32)
        native(core.landmark_table)(*core_pair(points, self._centers), *self._settings, table)
        return table
