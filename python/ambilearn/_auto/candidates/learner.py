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
from .evidence import likelihood, merit, set_likelihood
from .report import Record, influences, summarize, tabulate
from .rounds import (
    FULL,
    LADDER,
    PLAIN,
    QUICK,
    CandidateSets,
    HeldOut,
    Rule,
    blind_scores,
    disambiguate,
    score_runs,
)

_SEARCH_ROWS = 1200
_START, _LOW, _HIGH = Setting(0, -3), Setting(-3, -5), Setting(4, 1)
# What a member must add to the mean log likelihood to be fitted to a table that was sampled, and
# to one of more than EXACT_ROWS rows, which gets at most two members.
_PRICE, _LARGE_PRICE = 0.002, 0.02
# The gain in `set_likelihood` that shows that labels come together. Chance gives under 0.005.
_DEPENDENCE = 0.02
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
    searches = []
    for space in spaces:
        searches.append(_search(Member(space, samples, plan, sample_size=size), sampled))
        report(0.3 * len(searches) / len(spaces))
    searched = [record for search in searches for record in search.records]

    price = _LARGE_PRICE if large else _PRICE if len(sample) < n_rows else 0.0
    blind = np.array([search.scores for search in searches])
    weights = select_members(blind, sampled.mask[searches[0].rows], price, most)
    searches = [search for search, weight in zip(searches, weights, strict=True) if weight]
    marks = np.linspace(0.3, 0.7, len(searches) + 1)
    ridges = [
        search.member.factor(search.setting, stage(report, *marks[index : index + 2]))
        for index, search in enumerate(searches)
    ]
    together = _average(ridges, weights[weights > 0])

    rule, confidences = _climb_ladder(together, sets, stage(report, 0.7, 0.95))
    scores = np.array([ridge.held_out(confidences) for ridge in ridges])
    if plan.n_landmarks is None or n_rows < _ROWS_PER_LANDMARK * plan.n_landmarks:
        scorers = [ridge.held_out for ridge in ridges]
        blind, rows = blind_scores(together, scorers, sets, rule or PLAIN, FULL)
    else:
        rows = plan.order[:_BLEND_ROWS]
        blind = scores[:, rows]
    weights = fit_weights(blind, sets.mask[rows])[0]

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
        summarize(len(searched), members, rule, probabilities, sets.mask[rows]),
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


def _search(member: Member, sets: CandidateSets) -> _Search:
    """Find the width and ridge whose blind scores suit the sample's candidates best."""
    outcomes: dict[float, tuple[Floats, Indices]] = {}

    def criterion(ridge: Ridge, sample: Indices) -> float:
        (scores,), rows = blind_scores(ridge.held_out, [ridge.held_out], sets, PLAIN, QUICK)
        # The likelihood alone prefers kernels that are too smooth, and the merit alone is noisy.
        loss = 1 - merit(scores, sets.mask[rows]) - likelihood(scores, sets.mask[rows])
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


def _climb_ladder(
    held_out: HeldOut, sets: CandidateSets, report: Report
) -> tuple[Rule | None, Floats]:
    """Return the strongest rule that explains the sets as well as no correction, and its result.

    The rule is None if false candidates look random. They then give every class about the same
    share of the candidates, so the correction would pull classes of any size towards one size.
    """
    confidences = disambiguate(held_out, sets, LADDER, report=report)
    scores = score_runs(held_out, confidences)
    best, at_random = np.transpose(
        [set_likelihood(scores[:, rung], confidences[:, rung], sets) for rung in range(len(LADDER))]
    )
    if best.max() < at_random.max() + _DEPENDENCE:
        return None, confidences[:, 0].copy()
    rung = np.flatnonzero(best >= best[0])[-1]
    return LADDER[rung], confidences[:, rung].copy()
