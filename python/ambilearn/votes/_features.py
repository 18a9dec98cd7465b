"""What the features say about each row's class, learnt from the other rows alone."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol, TypeAlias

import numpy as np

from .._auto.member import Member, Plan, Setting, squared_error
from .._auto.ridge import Expansion, Ridge
from .._auto.rows import Part
from .._auto.samples import Samples
from .._auto.spaces import given_space
from .._blocks.rows import draw
from .._blocks.scaling import Scaler
from .._utils.cached import cached_property
from .._utils.progress import Report
from .._utils.types import Floats, Indices, take
from ._classifier import Classifier, Familiarity
from ._link import Link

# The width is about the mean distance between rows, and the ridge 1/9.
_START = Setting(-1, -2)
# With less ridge, the regression would only learn the rules by heart.
_LOW, _HIGH = Setting(-2, -2), Setting(5, 2)
# Each step away from the start must add this share to the variance that is explained.
_STEP_COST = 0.03
# A link is fitted to about this many scores.
_LINK_ENTRIES = 2**21
# Fewer rows do not show how far apart ordinary rows can be.
_FAMILIAR_ROWS = 50

Targets: TypeAlias = Callable[[Part], Floats]


class Fit(Protocol):
    """A kernel ridge regression on the useful rows."""

    def held_out(self, part: Part) -> Floats:
        """Return each useful row's scores from a fit without it."""

    def expansion(self) -> Expansion:
        """Return the fit to all rows."""


class Regressor(Protocol):
    """The first targets that it gets settle its kernel and ridge."""

    group_size: int  # the most rows that are left out together

    def fit(self, targets: Targets) -> Fit: ...


class LocalRegressor:
    """The `Regressor` of rows in memory. Each row, or each group, is left out in turn."""

    def __init__(self, part: Part, plan: Plan, report: Report) -> None:
        self._part, self._plan, self._report = part, plan, report
        self._ridge: Ridge | None = None
        self.group_size = int(np.bincount(plan.groups).max())

    def fit(self, targets: Targets) -> Fit:
        values = targets(self._part)[self._part.useful]
        if self._ridge is None:
            samples = useful_samples(self._part)
            member = Member(given_space(samples), samples, self._plan)
            self._ridge = member.factor(_choose(member, values), self._report)
        return _LocalFit(self._ridge, values)


@dataclass(frozen=True)
class _LocalFit:
    ridge: Ridge
    targets: Floats

    @cached_property
    def _scores(self) -> Floats:
        return self.ridge.held_out(self.targets)

    def held_out(self, part: Part) -> Floats:
        scores = np.zeros((len(part.useful), self.targets.shape[1]))
        scores[part.useful] = self._scores
        return scores

    def expansion(self) -> Expansion:
        return self.ridge.model(self.targets)


def useful_samples(part: Part) -> Samples:
    return part.samples if part.useful.all() else take(part.samples, np.flatnonzero(part.useful))


def link_rows(part: Part, random: np.random.Generator) -> Indices:
    """Enough useful rows for fitting a link."""
    rows, size = np.flatnonzero(part.useful), max(_LINK_ENTRIES // len(part.labels.classes), 1000)
    return rows[draw(len(rows), size, random)]


def classifier(
    fit: Fit, link: Link, sample: Part, scaler: Scaler, group_size: int, floor: float = 0.0
) -> Classifier:
    """The model for new rows."""
    expansion, familiarity = fit.expansion(), None
    if sample.useful.sum() >= _FAMILIAR_ROWS:
        samples = useful_samples(sample)
        familiarity = Familiarity.fit(expansion, samples, bool(scaler.lift), group_size)
    return Classifier(expansion, link.gain, link.offsets, floor, link.priors, familiarity)


def _choose(member: Member, targets: Floats) -> Setting:
    """Part of the votes' noise can be learnt too, so a small gain is not to be trusted."""
    trials = member.search(squared_error(targets), start=_START, low=_LOW, high=_HIGH)
    explained = max(float(targets[member.sample].var(axis=0).mean()) - trials[0].loss, 0.0)
    steps = np.abs(np.subtract([trial.setting for trial in trials], _START)).sum(axis=1)
    costs = [trial.loss for trial in trials] + _STEP_COST * explained * steps
    return trials[int(costs.argmin())].setting
