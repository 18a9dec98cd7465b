"""The members of the learner for sets of labels: searched on a sample, and fitted if they help."""

from contextlib import suppress
from typing import NamedTuple

import numpy as np

from .._blocks.label_counts import label_rates
from .._utils.progress import Report, stage
from .._utils.types import Floats, Indices, Mask
from . import unknown
from .blend import useful_members
from .groups import deal
from .member import Member, Plan, Setting
from .ridge import Expansion, Ridge
from .samples import Samples
from .selection import FewFeatures, correlations, fit_few_features
from .spaces import Space
from .views import WeightedView

_FOLDS = 5
# The search looks at this many labels at most, the ones that vary most. Unknown entries make each
# label far dearer.
_SEARCH_LABELS, _GAPPY_SEARCH_LABELS = 256, 24
# The first of these that there is has columns that stand for the features. Bags have none.
_PLAIN = ("mixed", "text", "rank")


class Fitted(NamedTuple):
    """One member: its models, whose mean is its answer, and its held-out scores."""

    name: str
    models: list[Expansion | FewFeatures]
    scores: Floats


class _Choice(NamedTuple):
    """A kernel whose setting is chosen. Each of its parts scores the marked training rows."""

    parts: list[tuple[Member, Mask]]
    setting: Setting


def fit_members(
    samples: Samples, labels: Floats, spaces: list[Space], plan: Plan, report: Report
) -> list[Fitted]:
    """Fit a kernel for each space and, for rows, the two members that choose among features."""
    folds, everywhere = deal(plan.groups, _FOLDS), np.ones(len(labels), bool)
    rates = label_rates(labels)
    spread = rates * (1 - rates) * (~np.isnan(labels)).sum(axis=0)
    most = _GAPPY_SEARCH_LABELS if np.isnan(labels).mean() > 0.1 else _SEARCH_LABELS
    columns = np.sort(np.argsort(-spread, kind="stable")[:most])
    searched = labels[:, columns]

    choices: dict[str, _Choice] = {}
    setting = Setting(1, -1)
    for space in spaces:
        member = Member(space, samples, plan)
        setting = _search(member, searched, folds, everywhere, start=setting)
        choices[space.name] = _Choice([(member, everywhere)], setting)
        report(0.2 * len(choices) / len(spaces))

    fitted = []
    if plain := next((choices[name] for name in _PLAIN if name in choices), None):
        member = plain.parts[0][0]
        # Unknown entries say nothing, so the known ones are stretched to keep the expected value.
        stretched = np.nan_to_num(labels - rates) / (~np.isnan(labels)).mean(axis=0)
        targets = (rates + stretched).astype(np.float32)
        model, scores = fit_few_features(member.space.view, member.points, targets, folds)
        fitted.append(Fitted("few features", [model], scores))
        parts = _relevance_parts(member, samples, targets, plan)
        setting = _search(parts[0][0], searched, folds, parts[0][1], start=plain.setting)
        choices["relevance"] = _Choice(parts, setting)
    report(0.3)

    # The sample shows cheaply which members would not repay a fit to all rows.
    if len(rows := member.sample) < len(labels):
        tried = {name: _on_sample(c, searched, folds) for name, c in choices.items()}
        tried |= {own.name: own.scores[np.ix_(rows, columns)] for own in fitted}
        useful = [list(tried)[i] for i in useful_members(list(tried.values()), searched[rows])]
        choices = {name: choice for name, choice in choices.items() if name in useful}
        fitted = [own for own in fitted if own.name in useful]
    steps = np.linspace(0.3, 1, len(choices) + 1)
    for index, (name, choice) in enumerate(choices.items()):
        fitted.append(_fit(name, choice, labels, folds, stage(report, *steps[index : index + 2])))
    return fitted


def _relevance_parts(
    plain: Member, samples: Samples, targets: Floats, plan: Plan
) -> list[tuple[Member, Mask]]:
    """Each half of the rows is scored by a kernel whose features the other half has weighted.

    With weights from all rows, held-out scores would find a signal in any wide table of noise.
    """
    parts, halves = [], deal(plan.groups, 2)
    for own in halves == 0, halves == 1:
        weights = np.sqrt(correlations(plain.points[~own], targets[~own])[0]).astype(np.float32)
        space = Space("relevance", WeightedView(plain.space.view, weights), "squared")
        parts.append((Member(space, samples, plan), own))
    return parts


def _search(member: Member, labels: Floats, folds: Indices, among: Mask, start: Setting) -> Setting:
    """Minimise the squared held-out errors over the known entries of the marked rows."""

    def criterion(ridge: Ridge, rows: Indices) -> float:
        errors = unknown.held_out(ridge, labels[rows], folds[rows]) - labels[rows]
        return float(np.nansum(errors[among[rows]] ** 2, dtype=np.float64))

    # A table of two or three columns may need a very narrow kernel.
    return member.search(criterion, start=start, high=Setting(7, 3))[0].setting


def _on_sample(choice: _Choice, labels: Floats, folds: Indices) -> Floats:
    rows = choice.parts[0][0].sample
    scores = np.zeros_like(labels[rows])
    for member, own in choice.parts:
        with suppress(np.linalg.LinAlgError):  # no setting could be factored: it gets no weight
            found = unknown.held_out(
                member.factor_sample(choice.setting), labels[rows], folds[rows]
            )
            scores[own[rows]] = found[own[rows]]
    return scores


def _fit(name: str, choice: _Choice, labels: Floats, folds: Indices, report: Report) -> Fitted:
    fitted, share = Fitted(name, [], np.empty_like(labels)), 1 / len(choice.parts)
    for index, (member, own) in enumerate(choice.parts):
        ridge = member.factor(choice.setting, stage(report, index * share, (index + 1) * share))
        fitted.scores[own] = unknown.held_out(ridge, labels, folds)[own]
        fitted.models.append(unknown.model(ridge, labels))
        del ridge  # before the next one is made
        report((index + 1) * share)
    return fitted
