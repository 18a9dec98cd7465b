"""The automatic learner for sets of labels, on any samples: members, blend, second stage, odds."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .._blocks.label_counts import label_rates
from .._utils.progress import Report, stage
from .._utils.state import State
from .._utils.types import Floats, Indices, Mask
from . import unknown
from .blend import blend_weights
from .chances import Calibration
from .groups import deal
from .member import Criterion, Member, Plan, Setting
from .ridge import Expansion, Ridge
from .samples import Samples, count
from .selection import FewFeatures, correlations, fit_few_features
from .spaces import Space
from .views import GivenView, WeightedView

_FOLDS = 5
# Wide and stiff: a freer second stage finds each row's own labels in its neighbours' scores.
_SECOND_STAGE = Setting(0, 2)
# The search looks at this many labels at most, the ones that vary most.
_SEARCH_LABELS = 256


@dataclass(frozen=True)
class Tagger(State):
    """``B = rates + sum_k weights[k] (members[k] - rates)``; then ``B + second(max(B, 0))``."""

    members: list[Expansion | FewFeatures]
    weights: Floats
    rates: Floats
    second: Expansion
    calibration: Calibration

    def __post_init__(self) -> None:
        self._check_shapes(weights="members labels", rates="labels")
        if len(self.members) != len(self.weights):
            raise ValueError("Tagger.weights does not have one row for each member.")

    def log_odds(self, samples: Samples) -> Floats:
        """Return the log-odds that each sample is given each label."""
        blend = self.rates
        for member, weights in zip(self.members, self.weights, strict=True):
            if weights.any():
                blend = blend + weights * (member.predict(samples) - self.rates)
        blend = np.broadcast_to(blend, (count(samples), len(self.rates)))
        return self.calibration.log_odds(blend + self.second.predict(blend.clip(0)))


class Fitted(NamedTuple):
    """One member: its models, whose mean is its answer, and its held-out scores."""

    name: str
    models: list[Expansion | FewFeatures]
    scores: Floats


def fit_tagger(
    samples: Samples, labels: Floats, spaces: list[Space], plan: Plan, seed: int, report: Report
) -> tuple[Tagger, Floats, dict[str, float]]:
    """Return the model, the training rows' held-out log-odds, and each member's mean weight.

    `labels` holds 0, 1 and NaN. Each of its rows and columns has a known entry.
    """
    rates, known = label_rates(labels).astype(np.float32), ~np.isnan(labels)
    members = list(_members(samples, labels, spaces, plan, stage(report, 0, 0.85)))
    for member in members:
        member.scores[:] -= rates
    weights = blend_weights([m.scores for m in members], np.nan_to_num(labels - rates), known)
    blend = rates + sum(own * m.scores for own, m in zip(weights, members, strict=True))
    shares = {m.name: float(own.mean()) for own, m in zip(weights, members, strict=True)}
    models = [model for member in members for model in member.models]
    sizes = np.array([len(member.models) for member in members])
    weights = np.repeat(weights / sizes[:, None], sizes, axis=0).astype(np.float32)
    del members, member

    second = Member(Space("scores", GivenView(False), "squared"), blend.clip(0), plan)
    ridge = second.factor(_SECOND_STAGE, stage(report, 0.85, 1))
    errors = np.nan_to_num(labels - blend)
    blend += ridge.held_out(errors)
    calibration = Calibration.fit(blend, labels, seed)
    tagger = Tagger(models, weights, rates, ridge.model(errors), calibration)
    return tagger, calibration.log_odds(blend).astype(np.float32), shares


def _members(
    samples: Samples, labels: Floats, spaces: list[Space], plan: Plan, report: Report
) -> Iterator[Fitted]:
    folds = deal(plan.groups, _FOLDS)
    names = [space.name for space in spaces]
    # The view whose columns stand for the features, one for one. Bags have none.
    plain = next((name for name in ("mixed", "text", "rank") if name in names), None)
    steps = np.linspace(0, 1, len(spaces) + 1 + 2 * bool(plain))
    start = Setting(1, -1)
    for index, space in enumerate(spaces):
        member = Member(space, samples, plan)
        setting = member.search(_error(labels, folds), start=start)[0].setting
        yield _fit(member, setting, labels, folds, stage(report, steps[index], steps[index + 1]))
        report(steps[index + 1])
        start = setting
        if space.name == plain:
            features = member, setting
    if plain and folds.any():
        yield from _feature_members(*features, samples, labels, plan, stage(report, steps[-3], 1))


def _feature_members(
    plain: Member, setting: Setting, samples: Samples, labels: Floats, plan: Plan, report: Report
) -> Iterator[Fitted]:
    """The members that choose among the features. None of them scores a row that it chose by."""
    view, points, folds = plain.space.view, plain.points, deal(plan.groups, _FOLDS)
    # Unknown entries say nothing, so the known ones are stretched to keep the expected value.
    rates, known = label_rates(labels), ~np.isnan(labels)
    targets = (rates + np.nan_to_num(labels - rates) / known.mean(axis=0)).astype(np.float32)
    model, scores = fit_few_features(view, points, targets, folds)
    yield Fitted("few features", [model], scores)

    def weighted(rows: Indices) -> Member:
        weights = np.sqrt(correlations(points[rows], targets[rows])[0])
        space = Space("relevance", WeightedView(view, weights.astype(np.float32)), "squared")
        return Member(space, samples, plan)

    # Each half of the rows is scored by a kernel that the other half has weighted.
    second = deal(plan.groups, 2) == 1
    member, criterion = weighted(np.flatnonzero(~second)), _error(labels, folds, among=second)
    best = member.search(criterion, start=setting)[0]
    if best.loss >= criterion(plain.factor_sample(setting), plain.sample):
        return
    one = _fit(member, best.setting, labels, folds, stage(report, 0, 0.5))
    member = weighted(np.flatnonzero(second))
    other = _fit(member, best.setting, labels, folds, stage(report, 0.5, 1))
    scores = np.where(second[:, None], one.scores, other.scores)
    yield Fitted("relevance", one.models + other.models, scores)


def _fit(
    member: Member, setting: Setting, labels: Floats, folds: Indices, report: Report
) -> Fitted:
    ridge = member.factor(setting, report)
    scores = unknown.held_out(ridge, labels, folds)
    return Fitted(member.space.name, [unknown.model(ridge, labels)], scores)


def _error(labels: Floats, folds: Indices, among: Mask | None = None) -> Criterion:
    """The sum of squared held-out errors over the known entries, of all rows or of some."""
    rates = label_rates(labels)
    spread = rates * (1 - rates) * (~np.isnan(labels)).sum(axis=0)
    columns = np.sort(np.argsort(-spread, kind="stable")[:_SEARCH_LABELS])

    def criterion(ridge: Ridge, rows: Indices) -> float:
        part = labels[np.ix_(rows, columns)]
        errors = unknown.held_out(ridge, part, folds[rows]) - part
        return float(np.nansum(errors[... if among is None else among[rows]] ** 2, dtype=float))

    return criterion
