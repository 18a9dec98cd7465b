"""What the features say about each row's class, learnt from the other rows alone."""

from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from .._auto.member import Member, Plan, Setting
from .._auto.ridge import Expansion, Ridge
from .._auto.samples import Samples, count, take
from .._auto.spaces import given_space
from .._utils.progress import Report, stage
from .._utils.state import State
from .._utils.types import Floats, Indices

# The width is about the mean distance between rows, and the ridge 1/9.
_SETTING = Setting(-1, -2)
_MOST_GAIN = 40.0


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
    """A kernel ridge regression on the `labelled` rows. With no plan, it knows nothing."""

    def __init__(
        self, samples: Samples, labelled: Indices, plan: Plan | None, report: Report
    ) -> None:
        self.samples, self.labelled = samples, labelled
        self.mode = plan.mode if plan else "exact"
        self._ridge: Ridge | None = None
        if plan:
            known = samples if len(labelled) == count(samples) else take(samples, labelled)
            member = Member(given_space(known), known, plan)
            self._ridge = member.factor(_SETTING, stage(report, 0, 0.6))

    def held_out(self, targets: Floats) -> Floats:
        """Return the labelled rows' scores, each from the fit without it."""
        if self._ridge is None:
            return np.zeros_like(targets)
        return self._ridge.held_out(targets).astype(np.float64)

    def classifier(self, targets: Floats, gain: float, offsets: Floats) -> Classifier:
        return Classifier(self._ridge and self._ridge.model(targets), gain, offsets)


def fit_gain(scores: Floats, evidence: Floats, gain: float, steps: int = 4) -> float:
    """Move the gain towards that under which ``softmax(gain * scores)`` best explains the votes."""
    for _ in range(steps):
        before, after = (softmax(gain * scores + extra, axis=1) for extra in (0, evidence))
        spread = np.sum(before * scores**2) - np.sum((before * scores).sum(axis=1) ** 2)
        step = np.sum((after - before) * scores) / (1e-6 + spread)
        gain = float(np.clip(gain + step, max(gain / 2, 1), min(2 * gain, _MOST_GAIN)))
    return gain
