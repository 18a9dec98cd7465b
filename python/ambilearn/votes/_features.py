"""What the features say about each row's class, learnt from the other rows alone."""

from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from .._auto.member import Member, Plan, Setting, squared_error
from .._auto.ridge import Expansion, Ridge
from .._auto.samples import Samples, count
from .._auto.spaces import given_space
from .._utils.progress import Report
from .._utils.state import State
from .._utils.types import Floats

# The width is about the mean distance between rows, and the ridge 1/9.
_START = Setting(-1, -2)
# With less ridge, the regression would only learn the rules by heart.
_LOW, _HIGH = Setting(-2, -2), Setting(5, 2)
# Each step away from the start must add this share to the variance that is explained.
_STEP_COST = 0.03
_LEAST_GAIN, _MOST_GAIN = 0.3, 40.0


@dataclass(frozen=True)
class Classifier(State):
    """The logits ``gain * expansion(x) + offsets``."""

    expansion: Expansion | None
    gain: float
    offsets: Floats

    def __post_init__(self) -> None:
        self._check_shapes(gain="", offsets="classes")

    def predict(self, samples: Samples) -> Floats:
        if self.expansion is None:
            return np.tile(self.offsets, (count(samples), 1))
        return np.float64(self.gain) * self.expansion.predict(samples) + self.offsets


class Features:
    """A kernel ridge regression on some samples, tuned to `targets`. With no plan, it is blind."""

    def __init__(
        self, samples: Samples, targets: Floats, plan: Plan | None, report: Report
    ) -> None:
        self._ridge: Ridge | None = None
        if plan:
            member = Member(given_space(samples), samples, plan)
            self._ridge = member.factor(_choose(member, targets), report)

    def held_out(self, targets: Floats) -> Floats:
        """Return each row's scores from the fit without it, or without its group."""
        if self._ridge is None:
            return np.zeros_like(targets)
        return self._ridge.held_out(targets).astype(np.float64)

    def classifier(self, targets: Floats, gain: float, offsets: Floats) -> Classifier:
        """Fit to all rows."""
        return Classifier(self._ridge.model(targets) if self._ridge else None, gain, offsets)


def _choose(member: Member, targets: Floats) -> Setting:
    """Part of the votes' noise can be learnt too, so a small gain is not to be trusted."""
    trials = member.search(squared_error(targets), start=_START, low=_LOW, high=_HIGH)
    explained = max(float(targets[member.sample].var(axis=0).mean()) - trials[0].loss, 0.0)
    steps = np.abs(np.subtract([trial.setting for trial in trials], _START)).sum(axis=1)
    costs = [trial.loss for trial in trials] + _STEP_COST * explained * steps
    return trials[int(costs.argmin())].setting


def fit_link(
    scores: Floats, evidence: Floats, gain: float, shares: Floats | None, steps: int = 3
) -> tuple[float, Floats]:
    """Improve the gain, so that ``softmax(gain * scores + offsets)`` explains the votes better.

    `evidence` holds their log likelihoods. The offsets give the classes these `shares`, or are 0.
    """
    level = np.zeros(scores.shape[1]) if shares is None else scores.mean(axis=0)
    scores, offsets = scores - level, np.zeros(scores.shape[1])
    for done in range(steps + 1):
        if shares is not None:
            offsets += offsets_for(gain * scores + offsets, shares)
        if done == steps:
            break
        before, after = (softmax(gain * scores + offsets + part, axis=1) for part in (0, evidence))
        spread = np.sum(before * scores**2) - np.sum((before * scores).sum(axis=1) ** 2)
        step = np.sum((after - before) * scores) / (1e-6 + spread)
        gain = float(np.clip(gain + step, max(gain / 2, _LEAST_GAIN), min(2 * gain, _MOST_GAIN)))
    return gain, offsets - gain * level


def offsets_for(logits: Floats, shares: Floats) -> Floats:
    """Return offsets that bring the mean of ``softmax(logits + offsets)`` close to `shares`."""
    chances, factors = softmax(logits, axis=1), np.ones(len(shares))
    for _ in range(8):  # The limit also keeps a class that no row resembles from being forced in.
        rows = 1 / np.einsum("ic,c->i", chances, factors)
        found = factors * np.einsum("i,ic->c", rows, chances) / len(rows)
        factors *= shares / np.maximum(found, 1e-12)
    return np.log(factors)
