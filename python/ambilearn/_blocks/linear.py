"""Linear algebra and thresholds that the embedding methods share."""

from dataclasses import dataclass

import numpy as np

from .._utils.memory import require_memory
from .._utils.state import State
from .._utils.types import Floats, Mask
from ..base._multilabel import row_blocks

# The score of a label that is absent from, or present in, every training row.
CERTAIN = 30.0


@dataclass(frozen=True)
class LinearMap(State):
    """``(x - center) @ weights + bias``."""

    center: Floats
    weights: Floats
    bias: Floats

    def __post_init__(self) -> None:
        self._check_shapes(center="inputs", weights="inputs outputs", bias="outputs")

    def __call__(self, rows: Floats) -> Floats:
        outputs: Floats = (rows - self.center) @ self.weights + self.bias
        return outputs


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
        total += part.T @ (part if right is None else right[block].astype(np.float64, copy=False))
    return total


def principal_axes(matrix: Floats) -> tuple[Floats, Floats]:
    """Return the squared singular values, largest first, and the right singular vectors.

    Directions lost in rounding are left out, so a matrix of zeros has none.
    """
    wide = matrix.shape[1] > len(matrix)
    squares, axes = np.linalg.eigh(cross_product(matrix.T if wide else matrix))
    kept = np.flatnonzero(squares > 1e-13 * squares[-1])[::-1]
    squares, axes = squares[kept], axes[:, kept]
    return squares, cross_product(matrix, axes / np.sqrt(squares)) if wide else axes


def center_columns(matrix: Floats) -> Floats:
    """Subtract each column's mean in place, and return the means."""
    means: Floats = matrix.mean(axis=0, dtype=np.float64)
    matrix -= means
    return means


def label_rates(labels: Floats) -> Floats:
    """Each label's share of ones among its known entries; 0 if it has none."""
    rates: Floats = (labels == 1).sum(axis=0) / np.maximum((~np.isnan(labels)).sum(axis=0), 1)
    return rates


def centered_labels(labels: Floats) -> Floats:
    """Subtract each label's rate; an unknown entry becomes 0."""
    return np.nan_to_num(labels - label_rates(labels).astype(labels.dtype), copy=False)


def varying_labels(labels: Floats) -> Mask:
    """Which labels have both a 0 and a 1."""
    varying: Mask = (labels == 0).any(axis=0) & (labels == 1).any(axis=0)
    return varying


def constant_scores(labels: Floats) -> Floats:
    """The score of each label, supposing that it does not vary."""
    return np.where((labels == 1).any(axis=0), CERTAIN, -CERTAIN)


def best_threshold(scores: Floats, labels: Floats) -> float:
    """The one cut for all labels that gives the highest F1 over the known entries."""
    known = ~np.isnan(labels)
    positives = np.sort(scores[labels == 1]).astype(np.float64)
    if not positives.size:
        return 0.0
    # The best cut lies just below a positive.
    ordered = np.sort(scores[known]).astype(np.float64)
    below = np.searchsorted(ordered, positives)
    found = len(positives) - np.searchsorted(positives, positives)
    best = below[np.argmax(found / (len(positives) + len(ordered) - below))]
    return float((ordered[best] + ordered[best - 1]) / 2 if best else ordered[0] - 1e-3)
