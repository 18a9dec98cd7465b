"""From a regression's held-out scores to probabilities, judged by how they explain the votes."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.optimize import minimize
from scipy.special import softmax

from .._blocks.graphs import sum_to_one
from .._utils.state import State
from .._utils.types import Floats, Mask
from ..ops._runtime import serial_blas

_MOST_GAIN = 40.0
_LEAST_NOISE, _MOST_NOISE = 0.001, 0.6
# Label noise is assumed only if it raises the log likelihood by this many times its rate.
_NOISE_COST = 10.0
_OFFSET_PENALTY = 0.1
_MATCHING_STEPS = 20


@dataclass(frozen=True)
class Link(State):
    """``softmax(gain * scores + offsets)``, whose mean over the training rows is `mean`.

    A label with no likelihood of its own may be noise, drawn from the `priors` whatever the row's
    class. That has the probability `noise`. `recognised` says how well the features find a class.
    """

    gain: float
    offsets: Floats
    mean: Floats
    priors: Floats
    noise: float
    recognised: Floats

    def __post_init__(self) -> None:
        self._check_shapes(
            gain="",
            offsets="classes",
            mean="classes",
            priors="classes",
            noise="",
            recognised="classes",
        )

    @classmethod
    def fit(cls, scores: Floats, likelihoods: Floats, labels: Floats, noisy: Mask) -> Self:
        """Maximise the marginal likelihood. All but `noisy` are rows x classes.

        `labels` are the regression's targets. The `likelihoods` of the `noisy` rows are labels too.
        """
        scores = scores.astype(np.float64)
        priors = sum_to_one(1 + labels.sum(axis=0, keepdims=True))[0]
        level, base = scores.mean(axis=0), np.log(priors)
        scores, by_chance = scores - level, (likelihoods * priors).sum(axis=1)

        def loss(point: Floats) -> tuple[float, Floats]:
            gain, noise, offsets = point[0], point[1] * noisy, point[2:]
            probabilities = softmax(gain * scores + base + offsets, axis=1)
            joint = probabilities * likelihoods
            explained = joint.sum(axis=1)
            total = (1 - noise) * explained + noise * by_chance + 1e-12
            errors = probabilities * explained[:, None] - joint
            errors *= ((1 - noise) / total)[:, None]
            gradient = [
                [np.vdot(errors, scores)],
                [_NOISE_COST + np.sum(noisy * (explained - by_chance) / total)],
                errors.sum(axis=0) + _OFFSET_PENALTY * offsets,
            ]
            penalty = _NOISE_COST * point[1] + _OFFSET_PENALTY * offsets @ offsets / 2
            return penalty - np.log(total).sum(), np.concatenate(gradient)

        start = np.append([3, 0.1], np.zeros(len(priors)))
        bounds = [(0, _MOST_GAIN), (_LEAST_NOISE, _MOST_NOISE), *[(None, None)] * len(priors)]
        with serial_blas:
            point = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds).x
        gain, noise, offsets = float(point[0]), float(point[1]), base + point[2:]
        probabilities = softmax(gain * scores + offsets, axis=1)
        mean, recognised = (
            probabilities.mean(axis=0) + 1e-12,
            _recognised(probabilities, labels, priors),
        )
        return cls(gain, offsets - gain * level, mean, priors, noise, recognised)

    def probabilities(self, scores: Floats) -> Floats:
        probabilities: Floats = softmax(np.float64(self.gain) * scores + self.offsets, axis=1)
        return probabilities

    def refitted(self, scores: Floats, gain: float, mean: Floats) -> Self:
        """The link for another regression's scores, with this gain and this mean probability."""
        link = replace(
            self, gain=gain, offsets=np.log(mean) - gain * scores.mean(axis=0), mean=mean
        )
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


def _recognised(probabilities: Floats, labels: Floats, priors: Floats) -> Floats:
    """How well the features find each class, as a share of how well they find the typical one.

    Where they cannot find a class, such as a rare one inside another, their not seeing it in a row
    is no sign of a wrong label.
    """
    recalls = (probabilities * labels).sum(axis=0) / labels.sum(axis=0).clip(1e-9)
    lifts = ((recalls - probabilities.mean(axis=0)) / (1 - priors).clip(1e-9)).clip(0)
    shares: Floats = np.minimum(lifts / max(np.sum(lifts * priors), 1e-9), 1)
    return shares
