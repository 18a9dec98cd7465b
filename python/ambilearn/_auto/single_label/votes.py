"""The fit to votes: the consensus, the members that learn from it, and the model for new rows."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import compress
from typing import Any, NamedTuple

import numpy as np

from ..._blocks.rows import draw
from ..._labels.annotations import Annotations
from ..._utils.progress import Report, stage, stages
from ..._utils.types import Floats, Indices
from ..members.fits import Fit, Targets, regress
from ..members.member import Member, Plan, Setting
from ..members.ridge import Ridge
from ..members.spaces import Space
from ..observations.consensus import Consensus
from ..observations.link import Link
from ..observations.votes import Votes
from ..rows.part import InMemory, Part, Rows
from .classifier import Classifier, Familiarity
from .rounds import Round, iterate
from .search import Search, keep_useful, search_members

# The spaces are compared on up to the first number of rows. The kept ones search on the second.
_TRIAL_ROWS, _SEARCH_ROWS = 800, 1500
# The width is about the mean distance between rows, and the ridge 1/9.
_START = Setting(-1, -2)
# With less ridge, the regression would only learn the rules by heart.
_LOW, _HIGH = Setting(-2, -2), Setting(5, 2)
# Each step away from the start, or from the first space, must add this
# share to the variance that is explained.
_STEP_COST = 0.03
# Another space must also gain this many standard errors.
_BY_CHANCE = 2.0
# A link is fitted to about this many scores of each member.
_LINK_ENTRIES = 2**21
_MORE_ROUNDS = 2


class Features(NamedTuple):
    """How the rows may be compared. The first space is the default; it may be `lifted`."""

    spaces: Sequence[Space]
    lifted: bool
    plan: Plan


class VoteFit(NamedTuple):
    """The last state, the model for new rows, and each source's votes and right votes."""

    state: Round[Votes]
    classifier: Classifier
    n_votes: Floats
    n_right: Floats


def fit_votes(
    rows: Rows[Annotations], features: Features | None, seed: int, report: Report
) -> VoteFit:
    """Learn from votes, and from the features if there are any."""
    sample, random, share = rows.sample, np.random.default_rng(seed), 0.1 if features else 1
    votes = Votes(Consensus.fit(rows, random, stage(report, 0, share)), _link_rows(sample, random))
    state = Round(votes, [])
    if features:
        if votes.consensus.ruled_share(sample.labels) > 0.5:
            # Rules are functions of the features. The space that suits them learns them by heart.
            features = features._replace(spaces=features.spaces[:1])
        fits = _fit_members(rows, features, votes.labels, stage(report, share, 0.9))
        state = iterate(rows, Round(votes.updated([], sample, fits), fits), _MORE_ROUNDS)
    votes = state.observations.corrected(sample.labels, state.scores(sample))
    state = replace(state, observations=votes)
    (n_votes, n_right, totals), moments = rows.sum(state.step)
    consensus, classifier = votes.consensus, Classifier.constant(totals)
    if features and (link := consensus.link):
        # New rows get the fit to the last answers. Those are cleaner, so its scores are larger.
        fits, factor, mean = state.moved_fits(moments), 1.0, link.mean
        scores = [fit.held_out(sample)[votes.rows] for fit in fits]
        if consensus.correction:
            mean = (totals + 1e-9) / totals.sum()
        elif link.weights.any():
            again = consensus.fit_link(sample.labels.take(votes.rows), scores)
            factor = min(float(again.weights.sum() / link.weights.sum()), 1)
        classifier = _classifier(fits, link.refitted(scores, factor, mean), sample, features)
        classifier = replace(classifier, floor=consensus.shared_errors(sample.labels))
    return VoteFit(state, classifier, n_votes, n_right)


def fit_answers(
    sample: Part[Annotations], answers: Floats, features: Features, seed: int, report: Report
) -> Classifier:
    """The model for new rows, from answers that are taken as they are."""
    fits = _fit_members(InMemory(sample), features, lambda _: answers, report)
    rows = _link_rows(sample, np.random.default_rng(seed))
    scores = [fit.held_out(sample)[rows] for fit in fits]
    link = Link.fit(scores, answers[rows], answers[rows], np.zeros(len(rows), bool))
    return _classifier(fits, link, sample, features)


def _fit_members(
    rows: Rows[Annotations], features: Features, targets: Targets, report: Report
) -> list[Fit]:
    (spaces, _, plan), samples = features, rows.sample.only_useful().samples
    labels = targets(rows.sample)[rows.sample.useful]
    if len(spaces) > 1:
        size = min(_TRIAL_ROWS, len(labels) // 2 + 1)  # so that the trials cost little
        trials = [Member(space, samples, plan, sample_size=size) for space in spaces]
        spaces = _useful_spaces(trials, labels[trials[0].sample], plan)
    members = [Member(space, samples, plan, sample_size=_SEARCH_ROWS) for space in spaces]
    search = partial(_search, labels[members[0].sample])
    settings = search_members(members, search, stage(report, 0, 0.3))
    steps = zip(members, settings, stages(stage(report, 0.3, 1), len(members)), strict=True)
    return [regress(rows, member, setting, targets, own) for member, setting, own in steps]


def _useful_spaces(members: list[Member], labels: Floats, plan: Plan) -> list[Space]:
    """Part of the votes' noise can be learnt too, so a space must clearly beat the first."""
    rows = np.arange(len(labels))
    tried = [
        Search(one, _START, one.sample_ridge(_START).held_out(labels), rows) for one in members
    ]
    errors = np.array([np.mean((one.scores - labels) ** 2, axis=1) for one in tried], np.float64)
    gains, cost = errors[0] - errors, _step_cost(labels, errors.mean(axis=1).min())
    clear = gains.mean(axis=1) > np.maximum(cost, _BY_CHANCE * gains.std(axis=1) / len(rows) ** 0.5)
    if not clear.any():
        return [members[0].space]
    kept = keep_useful([tried[0], *compress(tried, clear)], labels, plan, dear=True)[0]
    return [one.member.space for one in kept]


def _search(labels: Floats, member: Member) -> Setting:
    """The least squared error, but a small gain is not to be trusted."""

    def criterion(ridge: Ridge, sample: Indices) -> float:
        return float(np.mean((ridge.held_out(labels) - labels) ** 2, dtype=np.float64))

    trials = member.search(criterion, start=_START, low=_LOW, high=_HIGH)
    steps = np.abs(np.subtract([trial.setting for trial in trials], _START)).sum(axis=1)
    costs = [trial.loss for trial in trials] + _step_cost(labels, trials[0].loss) * steps
    return trials[int(costs.argmin())].setting


def _step_cost(labels: Floats, loss: float) -> float:
    return _STEP_COST * max(float(labels.var(axis=0).mean()) - loss, 0.0)


def _link_rows(part: Part[Annotations], random: np.random.Generator) -> Indices:
    rows = np.flatnonzero(part.useful & part.typical)
    return rows[draw(len(rows), max(_LINK_ENTRIES // len(part.labels.classes), 1000), random)]


def _classifier(
    fits: Sequence[Fit], link: Link, sample: Part[Any], features: Features
) -> Classifier:
    kept = np.flatnonzero(link.weights) if link.weights.any() else np.arange(1)
    models = [fits[member].predictors()[-1] for member in kept.tolist()]
    group_size = int(np.bincount(features.plan.groups).max())
    sphere = features.spaces[0].view if features.lifted else None
    familiarity = Familiarity.fit(models[0], sample.only_useful().samples, group_size, sphere)
    return Classifier(models, link.weights[kept], None, link.offsets, 0.0, link.priors, familiarity)
