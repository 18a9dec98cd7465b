"""The whole fit: search each space, disambiguate with the useful ones together, and blend them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from ..._utils.memory import require_memory
from ..._utils.progress import Report, stage
from ..._utils.types import Array, Floats, Indices, Mask
from ..member import EXACT_ROWS, Member, Plan, Setting
from ..ridge import Ridge
from ..samples import Samples
from ..spaces import Space
from .blend import SoftmaxBlend, fit_weights, mix, select_members
from .evidence import likelihood, merit
from .ladder import Choice, choose_rule
from .report import Record, influences, summarize, tabulate
from .rounds import (
    FULL,
    LADDER,
    QUICK,
    CandidateSets,
    HeldOut,
    blind_scores,
)

_SEARCH_ROWS = 1200
_START, _LOW, _HIGH = Setting(0, -3), Setting(-3, -5), Setting(4, 1)
_ORDINARY = Setting(0, -2)
# What a member must add to the mean log likelihood to be fitted to a table that was sampled, and
# to one of more than EXACT_ROWS rows, which gets at most two members.
_PRICE, _LARGE_PRICE = 0.005, 0.02
# With this many rows for each landmark, no row has enough say to get its own candidates back.
_ROWS_PER_LANDMARK = 10
_BLEND_ROWS = 30_000


@dataclass(frozen=True)
class CandidateFit:
    """`logits` are the blend's held-out scores of the training rows; -inf for an unseen class."""

    model: SoftmaxBlend
    logits: Floats
    trials: dict[str, Array]
    summary: str

    def confidences(self, candidates: Mask) -> Floats:
        """Return the held-out probabilities, given that each row's label is a candidate."""
        confidences: Floats = softmax(np.where(candidates, self.logits, -np.inf), axis=1)
        return confidences


class _Search(NamedTuple):
    """A member's trials, the best first, and the best one's blind scores of the sample's `rows`."""

    member: Member
    records: list[Record]
    setting: Setting
    scores: Floats
    rows: Indices


def fit_candidates(
    samples: Samples, candidates: Mask, spaces: Sequence[Space], plan: Plan, report: Report
) -> CandidateFit:
    """Learn from rows or bags and their candidates, with one kernel for each of the `spaces`."""
    seen = np.asarray(candidates.any(axis=0))
    n_rows, large = len(candidates), len(candidates) > EXACT_ROWS
    most = min(len(spaces), 2) if large else len(spaces)
    _require_room(n_rows, int(seen.sum()), most, plan)
    sets = CandidateSets(candidates[:, seen], plan.groups)

    # Many classes need more rows to tell settings apart.
    size = int(np.clip(15 * seen.sum(), _SEARCH_ROWS, 2 * _SEARCH_ROWS))
    sample = np.sort(plan.order[:size])
    sampled = CandidateSets(sets.mask[sample], plan.groups[sample])
    searches: list[_Search] = []
    for space in spaces:
        member = Member(space, samples, plan, sample_size=size)
        if not searches:
            first = _first_choice(member, sampled)
        searches.append(_search(member, sampled, first))
        report(0.3 * len(searches) / len(spaces))
    searched = [record for search in searches for record in search.records]

    price = _LARGE_PRICE if large else _PRICE if len(sample) < n_rows else 0.0
    blind = np.array([search.scores for search in searches])
    weights = select_members(blind, first.support[searches[0].rows], price, most)
    searches = [search for search, weight in zip(searches, weights, strict=True) if weight]
    marks = np.linspace(0.3, 0.7, len(searches) + 1)
    ridges = [
        search.member.factor(search.setting, stage(report, *marks[index : index + 2]))
        for index, search in enumerate(searches)
    ]
    together = _average(ridges, weights[weights > 0])

    ladder = LADDER if first.dependent else LADDER[:1]
    choice = choose_rule(together, sets, ladder, stage(report, 0.7, 0.95))
    confidences = choice.confidences
    scores = np.array([ridge.held_out(confidences) for ridge in ridges])
    if plan.n_landmarks is None or n_rows < _ROWS_PER_LANDMARK * plan.n_landmarks:
        scorers = [ridge.held_out for ridge in ridges]
        blind, rows = blind_scores(together, scorers, sets, choice.rule, FULL)
    else:
        rows = plan.order[:_BLEND_ROWS]
        blind = scores[:, rows]
    weights = fit_weights(blind, choice.support[rows])[0]

    members = [
        replace(
            Record.of(search.member.space.name, search.setting, n_rows, own, sets.mask[rows]),
            weight=float(weight),
            influence=float(influence),
        )
        for search, own, weight, influence in zip(
            searches, blind, weights, influences(weights, blind), strict=True
        )
    ]
    logits = np.full(candidates.shape, -np.inf)
    logits[:, seen] = mix(weights, scores)
    models = [ridges[index].model(confidences) for index in np.flatnonzero(weights)]
    probabilities = softmax(mix(weights, blind), axis=1)
    return CandidateFit(
        SoftmaxBlend(models, weights[weights > 0], seen),
        logits,
        tabulate(searched + members),
        summarize(len(searched), members, choice, probabilities, sets.mask[rows]),
    )


def _require_room(n_rows: int, n_classes: int, n_members: int, plan: Plan) -> None:
    require_memory(
        40 * len(LADDER) * n_rows * n_classes,
        f"Disambiguating {n_rows:,} rows of {n_classes:,} classes",
        "Fit to fewer rows, or merge rare classes.",
    )
    if plan.n_landmarks is None:
        job = f"Holding {n_members} exact kernel matrices of {n_rows:,} rows"
        require_memory(4 * n_members * n_rows**2, job, 'Use mode="approximate".')


def _first_choice(member: Member, sets: CandidateSets) -> Choice:
    """Choose a rule for the search, with a kernel of ordinary width and ridge.

    Under the plain rule, the search would find a kernel that lets a frequent label take every row.
    """
    return choose_rule(_factor_sample(member, _ORDINARY).held_out, sets, LADDER[:3])


def _factor_sample(member: Member, setting: Setting) -> Ridge:
    try:
        return member.factor_sample(setting)
    except np.linalg.LinAlgError:
        return _factor_sample(member, Setting(setting.sharpness, setting.stiffness + 1))


def _search(member: Member, sets: CandidateSets, first: Choice) -> _Search:
    """Find the width and ridge whose blind scores suit the sample's candidates best."""
    outcomes: dict[float, tuple[Floats, Indices]] = {}

    def criterion(ridge: Ridge, sample: Indices) -> float:
        (scores,), rows = blind_scores(ridge.held_out, [ridge.held_out], sets, first.rule, QUICK)
        # The likelihood alone prefers kernels that are too smooth, and the merit alone is noisy.
        loss = 1 - merit(scores, first.support[rows]) - likelihood(scores, first.support[rows])
        outcomes[loss] = scores, rows
        return loss

    trials = member.search(criterion, start=_START, low=_LOW, high=_HIGH)
    setting = trials[0].setting
    while not outcomes:  # the kernel is far from positive definite
        setting = Setting(setting.sharpness, max(setting.stiffness, _HIGH.stiffness) + 1)
        trials = member.search(criterion, start=setting, low=setting, high=setting)
    records = [
        Record.of(member.space.name, trial.setting, len(sets.mask), scores, sets.mask[rows])
        for trial in trials
        if trial.loss in outcomes
        for scores, rows in [outcomes[trial.loss]]
    ]
    return _Search(member, records, setting, *outcomes[trials[0].loss])


def _average(ridges: list[Ridge], weights: Floats) -> HeldOut:
    shares = (weights / weights.sum()).tolist()
    return lambda targets: np.asarray(
        sum(share * ridge.held_out(targets) for share, ridge in zip(shares, ridges, strict=True))
    )
