"""From the members' held-out scores to probabilities, judged by how they explain the votes."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.optimize import brentq
from scipy.special import softmax

from ..._blocks.graphs import sum_to_one
from ..._blocks.logistic import fit_logistic
from ..._utils.state import State
from ..._utils.types import Floats, Mask
from ..members.fits import mix

_FIRST_WEIGHT, _MOST_WEIGHT = 3.0, 40.0
_LEAST_NOISE, _MOST_NOISE = 0.001, 0.6
# Label noise is assumed only if it raises the log likelihood by this many times its rate.
_NOISE_COST = 10.0
_OFFSET_PENALTY = 0.1
_MATCHING_STEPS = 20


@dataclass(frozen=True)
class Link(State):
    """``softmax(sum_k weights[k] scores[k] + offsets)``, with the mean `mean` over the rows.

    A label with no likelihood of its own may be noise, drawn from the `priors` whatever the row's
    class. That has the probability `noise`. `recognised` says how well the features find a class.
    """

    weights: Floats
    offsets: Floats
    mean: Floats
    priors: Floats
    noise: float
    recognised: Floats

    def __post_init__(self) -> None:
        self._check_shapes(
            weights="members",
            offsets="classes",
            mean="classes",
            priors="classes",
            noise="",
            recognised="classes",
        )

    @classmethod
    def fit(cls, scores: list[Floats], likelihoods: Floats, labels: Floats, noisy: Mask) -> Self:
        """Maximise the marginal likelihood. The arrays are rows x classes, but for `noisy`.

        `labels` are the members' targets. The `likelihoods` of the `noisy` rows are labels too.
        """
        inputs = np.array(scores, np.float64)
        priors, means = sum_to_one(1 + labels.sum(axis=0, keepdims=True))[0], inputs.mean(axis=1)
        by_chance = (likelihoods * priors).sum(axis=1)

        def explain(logits: Floats) -> tuple[Floats, Floats, float]:
            probabilities = softmax(logits + np.log(priors), axis=1)
            explained = np.einsum("ij,ij->i", probabilities, likelihoods)
            return probabilities, explained, _noise_rate(explained[noisy], by_chance[noisy])

        def loss(logits: Floats) -> tuple[float, Floats]:
            probabilities, explained, noise = explain(logits)
            kept = 1 - noise * noisy
            total = kept * explained + (1 - kept) * by_chance + 1e-12
            slopes = probabilities * (explained[:, None] - likelihoods) * (kept / total)[:, None]
            return _NOISE_COST * noise - np.log(total).sum(), slopes

        inputs -= means[:, None]
        start = _FIRST_WEIGHT / len(inputs)
        weights, offsets = fit_logistic(
            inputs, loss, start=start, low=0, high=_MOST_WEIGHT, offset_penalty=_OFFSET_PENALTY
        )
        probabilities, _, noise = explain(mix(weights, inputs) + offsets)
        offsets = offsets + np.log(priors) - mix(weights, means)
        mean = probabilities.mean(axis=0) + 1e-12
        return cls(
            weights, offsets, mean, priors, noise, _recognised(probabilities, labels, priors)
        )

    def probabilities(self, scores: list[Floats]) -> Floats:
        probabilities: Floats = softmax(mix(self.weights, scores) + self.offsets, axis=1)
        return probabilities

    def refitted(self, scores: list[Floats], factor: float, mean: Floats) -> Self:
        """The link for other scores, with this `factor` on its weights and this mean."""
        weights = factor * self.weights
        offsets = np.log(mean) - mix(weights, scores).mean(axis=0)
        link = replace(self, weights=weights, offsets=offsets, mean=mean)
        for _ in range(_MATCHING_STEPS):
            found = link.probabilities(scores).mean(axis=0) + 1e-12
            link = replace(link, offsets=link.offsets + np.log(mean / found))
        return link

    def noise_shares(self, probabilities: Floats, labels: Floats, scales: Floats) -> Floats:
        """Rows x 1: the probability that a row's label is noise, whose rates get these `scales`."""
        by_chance = self.noise * (labels * self.priors * scales).sum(axis=1, keepdims=True)
        explained = (1 - self.noise) * (labels * probabilities).sum(axis=1, keepdims=True)
        shares: Floats = by_chance / (by_chance + explained + 1e-300)
        return shares


def _noise_rate(explained: Floats, by_chance: Floats) -> float:
    """The rate that is likeliest at its price. The log likelihood is concave in it."""

    def slope(noise: float) -> float:
        total = explained + noise * (by_chance - explained) + 1e-12
        return float(np.sum((by_chance - explained) / total)) - _NOISE_COST

    if slope(_LEAST_NOISE) <= 0:
        return _LEAST_NOISE
    return _MOST_NOISE if slope(_MOST_NOISE) >= 0 else brentq(slope, _LEAST_NOISE, _MOST_NOISE)


def _recognised(probabilities: Floats, labels: Floats, priors: Floats) -> Floats:
    """How well the features find each class, as a share of how well they find the typical one.

    Where they cannot find a class, such as a rare one inside another, their not seeing it in a row
    is no sign of a wrong label.
    """
    recalls = (probabilities * labels).sum(axis=0) / labels.sum(axis=0).clip(1e-9)
    lifts = ((recalls - probabilities.mean(axis=0)) / (1 - priors).clip(1e-9)).clip(0)
    shares: Floats = np.minimum(lifts / max(np.sum(lifts * priors), 1e-9), 1)
    return shares
