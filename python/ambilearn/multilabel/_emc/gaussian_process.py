"""One layer of EMC: a sparse Gaussian process whose width and noise are learnt by evidence."""

from typing import NamedTuple

import numpy as np

from ..._blocks.landmarks import LandmarkMap
from ..._blocks.linear import center_columns, cross_product, eigenpairs
from ..._blocks.rows import row_blocks
from ..._utils.types import Floats
from ...ops._gaussian import mean_distance
from ...ops._jobs import side_by_side
from ...ops._kernel_ridge import KernelModel
from ...ops._product import product
from ...ops._runtime import thread_count

# Candidate widths, as multiples of the mean distance. The paper's rule is 2.
_WIDTHS = 2.0 ** np.arange(2, -4.5, -0.5)
# Candidate noise variances, as multiples of the variance that the prior gives to the rows.
_NOISES = 2.0 ** np.arange(-6, 14, 0.5)
_TUNING_ROWS = 4000


class WidthTrial:
    """The rows as centred features under one width, with the axes of their covariance."""

    def __init__(self, rows: Floats, landmarks: Floats, gamma: float) -> None:
        self.map, n_rows = LandmarkMap(landmarks, gamma), rows.shape[0]
        blocks = ((block, rows[block]) for block in row_blocks(n_rows))
        self.features = self.map.features(blocks, n_rows, ones=False)
        self.mean = center_columns(self.features)
        spectrum, self.axes = eigenpairs(cross_product(self.features))
        self.spectrum = spectrum.clip(0)

    def best_noise(self, targets: Floats) -> tuple[float, float]:
        """Return the ratio of noise to prior variance with the most evidence, and that evidence.

        The columns of `targets` are centred and share both variances. The evidence is per entry,
        up to a constant.
        """
        n_rows = len(targets)
        ridges = max(self.spectrum.sum() / n_rows, 1e-9) * _NOISES
        total = float(np.einsum("ij,ij->", targets, targets, dtype=np.float64))
        aligned = (cross_product(self.axes, cross_product(self.features, targets)) ** 2).sum(axis=1)
        unexplained = total - (aligned / (self.spectrum + ridges[:, None])).sum(axis=1)
        volume = np.log1p(self.spectrum / ridges[:, None]).sum(axis=1) / max(n_rows - 1, 1)
        evidence = -np.log(np.maximum(unexplained, 1e-9 * total + 1e-300)) - volume
        return float(ridges[evidence.argmax()]), float(evidence.max())


class Basis:
    """The rows as features in which the process is a linear model with a unit Gaussian prior.

    `features` (float32) are centred and uncorrelated, with sums of squares `spectrum`. They take
    the place of the trial's, which are overwritten.
    """

    def __init__(self, trial: WidthTrial) -> None:
        self._map, self.features, self.spectrum = trial.map, trial.features, trial.spectrum
        turn = trial.axes.astype(np.float32)
        for block in row_blocks(len(self.features)):
            self.features[block] = product(self.features[block], turn)
        self._projection = product(self._map.whitening, trial.axes)
        self._mean = trial.mean @ trial.axes

    def process(self, weights: Floats, bias: Floats) -> KernelModel:
        """The function ``features @ weights + bias``, for new rows."""
        return self._map.model(product(self._projection, weights), bias - self._mean @ weights)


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

    def trial_of(part: Floats, width: float) -> WidthTrial:
        return WidthTrial(part, landmarks, 0.5 / max(width, 1e-150) ** 2)

    def judge(index: int) -> tuple[WidthTrial, float]:
        trial = trial_of(rows[:_TUNING_ROWS], distance * _WIDTHS[index])
        return trial, trial.best_noise(sample)[1]

    trials: dict[int, WidthTrial] = {}
    evidence: dict[int, float] = {}
    best, wanted = climb(evidence)
    while wanted := wanted[: thread_count()]:
        n_bytes = 64 * landmarks.shape[0] * (landmarks.shape[0] + len(sample))
        found = side_by_side(judge, wanted, job_bytes=n_bytes)
        for index in wanted:
            trials[index], evidence[index] = found.pop(0)
        best, wanted = climb(evidence)
        trials = {index: trials[index] for index in trials.keys() & {best}}

    width = float(bandwidth * distance * _WIDTHS[best])
    is_final = best in trials and bandwidth == 1 and len(targets) == len(sample)
    trial = trials[best] if is_final else trial_of(rows, width)
    ridge = trial.best_noise(targets)[0]
    return Layer(Basis(trial), width, ridge)


def climb(evidence: dict[int, float]) -> tuple[int, list[int]]:
    """Climb from the mean distance, by doublings and then by half of one.

    Returns the best of `_WIDTHS`, and those on the way whose evidence is not known yet. The first
    of these is needed; the others are needed if it is no better, and serve to fill idle threads.
    """
    best = int(np.flatnonzero(_WIDTHS == 1)[0])
    visited = [best]
    for step in (2, -2, 1, -1):
        while 0 <= best + step < len(_WIDTHS):
            visited.append(best + step)
            if evidence.get(best + step, -np.inf) <= evidence.get(best, np.inf):
                break
            best += step
    return best, [index for index in dict.fromkeys(visited) if index not in evidence]


def regress(
    layer: Layer, targets: Floats, folds: list[slice]
) -> tuple[KernelModel, list[KernelModel], Floats]:
    """Return the posterior mean for centred targets, that without each fold, and predictions.

    Each row is predicted without its fold. A row's own target shows in its fitted value, and as
    clearly in its leave-one-out value, and the next layer would learn to read it from either.
    """
    features, diagonal = layer.basis.features, layer.basis.spectrum + layer.ridge
    aligned, bias = cross_product(features, targets), np.zeros(targets.shape[1])
    predictions = np.empty(targets.shape, np.float32)

    def without(fold: slice) -> KernelModel:
        system = np.diag(diagonal) - cross_product(features[fold])
        weights = np.linalg.solve(system, aligned - cross_product(features[fold], targets[fold]))
        predictions[fold] = product(features[fold], weights.astype(np.float32))
        return layer.basis.process(weights, bias)

    partial = side_by_side(without, folds, job_bytes=32 * len(diagonal) * (len(diagonal) + 1024))
    return layer.basis.process(aligned / diagonal[:, None], bias), partial, predictions
