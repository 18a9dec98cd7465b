"""One layer of EMC: a sparse Gaussian process whose width and noise are learnt by evidence."""

from typing import NamedTuple

import numpy as np

from ..._blocks.landmarks import LandmarkMap
from ..._blocks.linear import center_columns, cross_product, eigenpairs
from ..._blocks.rows import row_blocks
from ..._utils.types import Floats
from ...ops._gaussian import mean_distance
from ...ops._kernel_ridge import KernelModel

# Candidate widths, as multiples of the mean distance. The paper's rule is 2.
_WIDTHS = 2.0 ** np.arange(2, -4.5, -0.5)
# Candidate noise variances, as multiples of the variance that the prior gives to the rows.
_NOISES = 2.0 ** np.arange(-6, 14, 0.5)
_TUNING_ROWS = 4000


class Basis:
    """The rows as features in which the process is a linear model with a unit Gaussian prior.

    `features` (float32) are centred and uncorrelated, with sums of squares `spectrum`.
    """

    def __init__(self, rows: Floats, landmarks: Floats, gamma: float) -> None:
        self._map, n_rows = LandmarkMap(landmarks, gamma), rows.shape[0]
        blocks = ((block, rows[block]) for block in row_blocks(n_rows))
        self.features = self._map.features(blocks, n_rows, ones=False)
        mean = center_columns(self.features)
        spectrum, turn = eigenpairs(cross_product(self.features))
        for block in row_blocks(n_rows):
            self.features[block] = self.features[block] @ turn.astype(np.float32)
        self.spectrum = spectrum.clip(0)
        self._projection, self._mean = self._map.whitening @ turn, mean @ turn

    def process(self, weights: Floats, bias: Floats) -> KernelModel:
        """The function ``features @ weights + bias``, for new rows."""
        return self._map.model(self._projection @ weights, bias - self._mean @ weights)

    def best_noise(self, targets: Floats) -> tuple[float, float]:
        """Return the ratio of noise to prior variance with the most evidence, and that evidence.

        The columns of `targets` are centred and share both variances. The evidence is per entry,
        up to a constant.
        """
        n_rows = len(targets)
        ridges = max(self.spectrum.sum() / n_rows, 1e-9) * _NOISES
        total = float(np.einsum("ij,ij->", targets, targets, dtype=np.float64))
        aligned = (cross_product(self.features, targets) ** 2).sum(axis=1)
        unexplained = total - (aligned / (self.spectrum + ridges[:, None])).sum(axis=1)
        volume = np.log1p(self.spectrum / ridges[:, None]).sum(axis=1) / max(n_rows - 1, 1)
        evidence = -np.log(np.maximum(unexplained, 1e-9 * total + 1e-300)) - volume
        return float(ridges[evidence.argmax()]), float(evidence.max())


class Layer(NamedTuple):
    """A basis of learnt width, and the learnt ratio of noise to prior variance."""

    basis: Basis
    width: float
    ridge: float


def learn_layer(rows: Floats, landmarks: Floats, targets: Floats, bandwidth: float = 1.0) -> Layer:
    """Choose the width and the noise by evidence. The rows must be in random order."""
    distance = mean_distance(landmarks) or mean_distance(rows[:_TUNING_ROWS]) or 1.0
    sample = targets[:_TUNING_ROWS].copy()
    center_columns(sample)

    def basis_for(part: Floats, width: float) -> Basis:
        return Basis(part, landmarks, 0.5 / max(width, 1e-150) ** 2)

    evidence: dict[int, float] = {}

    def evidence_at(index: int) -> float:
        if index not in evidence:
            basis = basis_for(rows[:_TUNING_ROWS], distance * _WIDTHS[index])
            evidence[index] = basis.best_noise(sample)[1]
        return evidence[index]

    # Climb from the mean distance, by doublings and then by half of one.
    best = int(np.flatnonzero(_WIDTHS == 1)[0])
    for step in (2, -2, 1, -1):
        while 0 <= best + step < len(_WIDTHS) and evidence_at(best + step) > evidence_at(best):
            best += step
    width = float(bandwidth * distance * _WIDTHS[best])
    basis = basis_for(rows, width)
    return Layer(basis, width, basis.best_noise(targets)[0])


def regress(
    layer: Layer, targets: Floats, folds: list[slice]
) -> tuple[KernelModel, list[KernelModel], Floats]:
    """Return the posterior mean for centred targets, that without each fold, and predictions.

    Each row is predicted without its fold. A row's own target shows in its fitted value, and as
    clearly in its leave-one-out value, and the next layer would learn to read it from either.
    """
    features, diagonal = layer.basis.features, layer.basis.spectrum + layer.ridge
    aligned, bias = cross_product(features, targets), np.zeros(targets.shape[1])
    partial, predictions = [], np.empty(targets.shape, np.float32)
    for fold in folds:
        system = np.diag(diagonal) - cross_product(features[fold])
        weights = np.linalg.solve(system, aligned - cross_product(features[fold], targets[fold]))
        predictions[fold] = features[fold] @ weights.astype(np.float32)
        partial.append(layer.basis.process(weights, bias))
    return layer.basis.process(aligned / diagonal[:, None], bias), partial, predictions
