"""EMC's ensemble of experts, which trusts a 1 and doubts a 0.

Each entry of the label matrix has B experts, each on with probability sigmoid(z). A 1 says that
all are on, and a 0 only that the first is off. Mean-field inference alternates

    e = B where y = 1, else (B - 1) sigmoid(z)        the expected number of experts that are on
    xi = |z|                                          which makes the bound on the sigmoid tight

with a Gaussian update of the layer's values W. It stands still where
``features' (e - B sigmoid(z)) = ridge W``. The bound's curvature counts all B experts of every 0,
so its own steps are tiny. The updates here have the same fixed point, but follow conjugate
directions with steps from the true curvature.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..._blocks.label_counts import label_rates
from ..._utils.progress import Report
from ..._utils.types import Floats
from ...ops._product import product

# Labels solved together: enough for BLAS, and few enough to bound the temporary arrays.
LABEL_BLOCK = 128


@dataclass(frozen=True)
class Experts:
    """The likelihood of the labels given their suitabilities z; Gaussian if `count` is 0."""

    count: int

    def trust(self, labels: Floats) -> Floats:
        """How many experts each entry reveals: B for a 1, one for a 0, and none if unknown."""
        return np.nan_to_num(1 + max(self.count - 1, 0) * labels, copy=False)

    def mean(self, suitability: Floats) -> Floats:
        """The probability that one expert is on."""
        if self.count == 0:
            return suitability
        probability: Floats = np.tanh(suitability / 2)
        probability += 1
        probability /= 2
        return probability

    def probability_observed(self, suitability: Floats) -> Floats:
        """The probability that the label matrix holds a 1."""
        return self.mean(suitability - np.log(max(self.count, 1))).clip(0, 1)

    def start(self, labels: Floats) -> Floats:
        """Each label's suitability if the features said nothing."""
        if self.count == 0:
            return label_rates(labels)
        ones, zeros = (labels == 1).sum(axis=0), (labels == 0).sum(axis=0)
        return np.asarray(np.log(self.count * (ones + 0.5) / (zeros + 0.5)))

    def loss(self, suitability: Floats, labels: Floats) -> float:
        """The negative log-likelihood of the known entries."""
        present = labels == 1
        if self.count == 0:
            losses = (suitability - present) ** 2 / 2
        else:
            against = np.where(present, -suitability, suitability)
            losses = against.clip(0) + np.log1p(np.exp(-np.abs(against)))
        return float((self.trust(labels) * losses).sum(dtype=np.float64))


class Posterior(NamedTuple):
    """The suitabilities ``features @ weights + bias``, and how the updates ended."""

    weights: Floats
    bias: Floats
    n_iter: int = 0
    change: float = 0.0


def infer(
    experts: Experts,
    features: Floats,
    spectrum: Floats,
    labels: Floats,
    ridge: float,
    start: Posterior | None,
    *,
    max_iter: int,
    tol: float,
    report: Report = lambda share: None,
) -> Posterior:
    """Update until no label's suitabilities move by more than `tol` (root mean square).

    `spectrum` holds about the sums of squares of the features, which are about uncorrelated.
    """
    n_labels = labels.shape[1]
    start = start or Posterior(np.zeros((features.shape[1], n_labels)), experts.start(labels))
    values = np.vstack([start.bias, start.weights]).astype(np.float32)
    n_iter, change = 0, 0.0
    # Labels of like frequency need about as many updates, so they go together.
    order = np.argsort(label_rates(labels), kind="stable")
    for block in np.array_split(order, -(-n_labels // LABEL_BLOCK)):
        updates = _Updates(
            experts, features, spectrum, labels.take(block, 1), ridge, values[:, block]
        )
        for step in range(1, max_iter + 1):
            if (moved := updates.step()) <= tol:
                break
            report(1 - (len(order) - len(block) * (1 - 0.9**step)) / n_labels)
        order = order[len(block) :]
        values[:, block] = updates.values
        n_iter, change = max(n_iter, step), max(change, moved)
    return Posterior(values[1:].astype(np.float64), values[0].astype(np.float64), n_iter, change)


class _Updates:
    """Preconditioned conjugate gradients for several labels; row 0 of `values` is the bias."""

    def __init__(
        self,
        experts: Experts,
        features: Floats,
        spectrum: Floats,
        labels: Floats,
        ridge: float,
        values: Floats,
    ) -> None:
        self.experts, self.features, self.values = experts, features, values
        self.trust, self.present = experts.trust(labels), (labels == 1).astype(np.float32)
        self.spectrum = np.r_[len(features), spectrum][:, None]
        # The bias has a weak prior too, or a label with no 1 in these rows would never settle.
        self.precision = np.r_[0.1, np.full(len(spectrum), ridge)][:, None]
        self.prior_mean = np.zeros(values.shape)
        self.prior_mean[0] = experts.start(labels)
        self.suitability = product(features, values[1:]) + values[0]
        self.direction = self.gradient = np.zeros(values.shape)
        self.progress = np.full(values.shape[1], np.inf)

    def step(self) -> float:
        """Make one update, and return the largest change that it called for."""
        probability = self.experts.mean(self.suitability)
        pull = self.present - probability
        pull *= self.trust  # e - B sigmoid(z)
        curvature = (
            self.trust * probability * (1 - probability) if self.experts.count else self.trust
        )
        forces = product(self.features, pull, transpose=True)
        gradient = np.vstack([pull.sum(axis=0, dtype=np.float64), forces])
        gradient -= self.precision * (self.values - self.prior_mean)

        scaled = gradient / (self.spectrum * curvature.mean(axis=0) + self.precision)
        momentum = (((gradient - self.gradient) * scaled).sum(axis=0) / self.progress).clip(0)
        direction = scaled + momentum * self.direction
        direction = np.where((direction * gradient).sum(axis=0) > 0, direction, scaled)
        self.direction, self.gradient = direction, gradient
        self.progress = np.maximum((gradient * scaled).sum(axis=0), 1e-30)

        shift = product(self.features, direction[1:].astype(np.float32))
        shift += direction[0].astype(np.float32)
        squares = np.square(shift, out=pull)
        bend = np.einsum("ij,ij->j", curvature, squares) + (self.precision * direction**2).sum(0)
        length = (gradient * direction).sum(axis=0) / np.maximum(bend, 1e-30)
        change = float((length * np.sqrt(squares.mean(axis=0))).max())
        if self.experts.count:
            # The curvature grows by at most exp(|shift|), so this step always gains.
            reach = np.maximum(np.sqrt(squares.max(axis=0)), 1e-30)
            length = np.log1p(length * reach) / reach
        self.values += length * direction
        shift *= length.astype(np.float32)
        self.suitability += shift
        return change
