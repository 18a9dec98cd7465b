"""The members of the learner for sets of labels: searched on a sample, and fitted if they help."""

from collections.abc import Sequence
from contextlib import suppress
from copy import copy
from typing import NamedTuple

import numpy as np

from ..._blocks.label_counts import label_rates
from ..._utils.progress import Report, stage, stages
from ..._utils.types import Floats, Indices, Mask
from ..members.fits import Fit, regress
from ..members.kernel import KernelPredictor
from ..members.member import Member, Plan, Setting
from ..members.ridge import Ridge
from ..members.selection import FewFeatures, correlations, fit_few_features
from ..members.spaces import Space
from ..members.unknown import held_out_scores
from ..members.views import WeightedView
from ..rows.groups import group_folds
from ..rows.part import InMemory, Part, Rows
from ..rows.samples import Samples, known_rows
from .blend import useful_members

_FOLDS = 5
# The search looks at this many labels at most, the ones that vary most. Unknown entries make each
# label far dearer.
_SEARCH_LABELS, _GAPPY_SEARCH_LABELS = 256, 24
# The first of these that there is has columns that stand for the features. Bags have none.
_PLAIN = ("mixed", "text", "rank")


class TagMember(NamedTuple):
    """A member's held-out scores of the sample, and its models, whose mean is its answer.

    Each model comes as `Fit.predictors` gives it. Over parts, `fits` score the other rows.
    """

    name: str
    scores: Floats
    models: list[Sequence[KernelPredictor | FewFeatures]]
    fits: list[Fit | FewFeatures]


class _Kernels(NamedTuple):
    """Kernels with one chosen setting. Each scores the marked rows of the sample."""

    members: list[tuple[Member, Mask]]
    setting: Setting


def fit_members(
    rows: Rows[Floats], spaces: list[Space], plan: Plan, report: Report
) -> list[TagMember]:
    """Fit a kernel for each space and, for rows, the two members that choose among features."""
    samples, labels = rows.sample.samples, rows.sample.labels
    everywhere, rates = np.ones(len(labels), bool), label_rates(labels)
    spread = rates * (1 - rates) * (~np.isnan(labels)).sum(axis=0)
    most = _GAPPY_SEARCH_LABELS if np.isnan(labels).mean() > 0.1 else _SEARCH_LABELS
    columns = np.sort(np.argsort(-spread, kind="stable")[:most])
    searched = labels[:, columns]

    choices: dict[str, _Kernels] = {}
    setting = Setting(1, -1)
    for space in spaces:
        member = Member(space, samples, plan)
        setting = _search(member, searched, everywhere, start=setting)
        choices[space.name] = _Kernels([(member, everywhere)], setting)
        report(0.2 * len(choices) / len(spaces))

    fitted = []
    if plain := next((choices[name] for name in _PLAIN if name in choices), None):
        member = plain.members[0][0]
        # Unknown entries say nothing, so the known ones are stretched to keep the expected value.
        stretched = np.nan_to_num(labels - rates) / (~np.isnan(labels)).mean(axis=0)
        targets, folds = (rates + stretched).astype(np.float32), group_folds(plan.groups, _FOLDS)
        # It learns from the sample alone: so few weights would gain little from more rows.
        model, scores = fit_few_features(
            member.space.view, known_rows(member.points), targets, folds
        )
        fitted.append(TagMember("few features", scores, [[model]], [model]))
        halves = _relevance_halves(member, samples, targets, plan)
        setting = _search(halves[0][0], searched, halves[0][1], start=plain.setting)
        choices["relevance"] = _Kernels(halves, setting)
    report(0.3)

    # The search's rows show cheaply which members would not repay a fit to all rows.
    if len(some := member.sample) < len(labels):
        tried = {name: _on_sample(kernels, searched) for name, kernels in choices.items()}
        tried |= {own.name: own.scores[np.ix_(some, columns)] for own in fitted}
        useful = [list(tried)[i] for i in useful_members(list(tried.values()), searched[some])]
        choices = {name: kernels for name, kernels in choices.items() if name in useful}
        fitted = [own for own in fitted if own.name in useful]

    steps = zip(choices.items(), stages(stage(report, 0.3, 1), len(choices)), strict=True)
    return fitted + [_fit(rows, *choice, own) for choice, own in steps]


def labels_of(part: Part[Floats]) -> Floats:
    return part.labels


def _relevance_halves(
    plain: Member, samples: Samples, targets: Floats, plan: Plan
) -> list[tuple[Member, Mask]]:
    """Each half of the rows is scored by a kernel whose features the other half has weighted.

    With weights from all rows, held-out scores would find a signal in any wide table of noise.
    """
    members, halves = [], group_folds(plan.groups, 2)
    for own in halves == 0, halves == 1:
        weights = np.sqrt(correlations(known_rows(plain.points)[~own], targets[~own])[0]).astype(
            np.float32
        )
        space = Space("relevance", WeightedView(plain.space.view, weights), "squared")
        members.append((Member(space, samples, plan), own))
    return members


def _search(member: Member, labels: Floats, among: Mask, start: Setting) -> Setting:
    """Minimise the squared held-out errors over the known entries of the marked rows."""

    def criterion(ridge: Ridge, rows: Indices) -> float:
        errors = held_out_scores(ridge, labels[rows]) - labels[rows]
        return float(np.nansum(errors[among[rows]] ** 2, dtype=np.float64))

    # A table of two or three columns may need a very narrow kernel.
    return member.search(criterion, start=start, high=Setting(7, 3))[0].setting


def _on_sample(kernels: _Kernels, labels: Floats) -> Floats:
    rows = kernels.members[0][0].sample
    scores = np.zeros_like(labels[rows])
    for member, own in kernels.members:
        with suppress(np.linalg.LinAlgError):  # no setting could be factored: it gets no weight
            found = held_out_scores(member.factor_sample(kernels.setting), labels[rows])
            scores[own[rows]] = found[own[rows]]
    return scores


def _fit(rows: Rows[Floats], name: str, kernels: _Kernels, report: Report) -> TagMember:
    fitted = TagMember(name, np.empty_like(rows.sample.labels), [], [])
    steps = stages(report, len(kernels.members))
    for (member, own), step in zip(kernels.members, steps, strict=True):
        fit = regress(rows, member, kernels.setting, labels_of, step, lower_ridge=True)
        fitted.scores[own] = fit.held_out(rows.sample)[own]
        fitted.models.append(fit.predictors())
        fitted.fits.extend([] if isinstance(rows, InMemory) else [copy(fit)])  # without its factors
        del fit  # before the next one is made
        step(1)
    return fitted
