"""The whole fit: search each space, disambiguate with the useful ones together, and blend them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import softmax

from ..._utils.memory import require_memory
from ..._utils.progress import Report, stage
from ..._utils.types import Array, Floats, Mask
from ..member import EXACT_ROWS, Plan
from ..ridge import Ridge
from ..samples import Samples
from ..spaces import Space
from .blend import SoftmaxBlend, fit_weights, mix, select_members
from .doubts import beliefs, judge
from .ladder import Choice, choose_rule
from .report import Record, influences, mention_doubts, summarize, tabulate
from .rounds import FULL, LADDER, CandidateSets, HeldOut, blind_scores, disambiguate
from .search import search_spaces

# What a member must add to the mean log likelihood to be fitted to a table that was sampled, and
# to one of more than EXACT_ROWS rows, which gets at most two members.
_PRICE, _LARGE_PRICE = 0.005, 0.02
# With this many rows for each landmark, no row has enough say to get its own candidates back.
_ROWS_PER_LANDMARK = 10
_BLEND_ROWS, _LEAK_ROWS = 30_000, 10_000
_REPAIRS = 3


@dataclass(frozen=True)
class CandidateFit:
    """The model, and what its held-out scores say of the training rows.

    `confidences` take each row's label to be a candidate. `beliefs` do not: they give the share
    `doubts` to the other classes.
    """

    model: SoftmaxBlend
    confidences: Floats
    beliefs: Floats
    doubts: Floats
    trials: dict[str, Array]
    summary: str
    choice: Choice


def fit_candidates(
    samples: Samples,
    candidates: Mask,
    spaces: Sequence[Space],
    plan: Plan,
    report: Report,
    *,
    certain: Mask,
    repair: bool,
) -> CandidateFit:
    """Learn from rows or bags and their candidates, with one kernel for each of the `spaces`.

    The rows marked `certain` are never doubted. With `repair`, the model learns without the
    candidates of the rows that look wrongly labelled.
    """
    seen = np.asarray(candidates.any(axis=0))
    n_rows, large = len(candidates), len(candidates) > EXACT_ROWS
    most = min(len(spaces), 2) if large else len(spaces)
    _require_room(n_rows, int(seen.sum()), most, plan)
    sets = CandidateSets(candidates[:, seen], plan.groups)

    searches, first = search_spaces(samples, sets, spaces, plan, stage(report, 0, 0.3))
    searched = [record for search in searches for record in search.records]

    price = _LARGE_PRICE if large else _PRICE if len(first.support) < n_rows else 0.0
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
    probabilities = softmax(mix(weights, blind), axis=1)
    summary = summarize(len(searched), members, choice, probabilities, sets.mask[rows])

    sample = plan.order[~certain[plan.order]][:_LEAK_ROWS]
    verdict = judge(mix(weights, scores), sets.mask, sample, certain)
    hidden, gain = np.zeros(n_rows, bool), 1.0
    for _ in range(_REPAIRS if repair else 0):
        if np.array_equal(hidden, verdict.doubted):
            break
        hidden = verdict.doubted
        confidences = disambiguate(together, sets, [choice.rule], FULL, hidden[:, None])[:, 0]
        scores = np.array([ridge.held_out(confidences) for ridge in ridges])
        verdict = judge(mix(weights, scores), sets.mask, sample, certain)
        gain = verdict.gain
    summary += mention_doubts(verdict.doubted, repair)

    logits, doubts = gain * mix(weights, scores), verdict.doubts
    inside, overall = np.zeros((2, *candidates.shape))
    inside[:, seen] = beliefs(logits, sets.mask, np.zeros(n_rows))
    overall[:, seen] = beliefs(logits, sets.mask, doubts)
    models = [ridges[index].model(confidences) for index in np.flatnonzero(weights)]
    model = SoftmaxBlend(models, gain * weights[weights > 0], seen)
    members = [replace(member, weight=gain * member.weight) for member in members]
    trials = tabulate(searched + members)
    return CandidateFit(model, inside, overall, doubts, trials, summary, choice)


def _require_room(n_rows: int, n_classes: int, n_members: int, plan: Plan) -> None:
    require_memory(
        40 * len(LADDER) * n_rows * n_classes,
        f"Disambiguating {n_rows:,} rows of {n_classes:,} classes",
        "Fit to fewer rows, or merge rare classes.",
    )
    if plan.n_landmarks is None:
        job = f"Holding {n_members} exact kernel matrices of {n_rows:,} rows"
        require_memory(4 * n_members * n_rows**2, job, 'Use mode="approximate".')


def _average(ridges: list[Ridge], weights: Floats) -> HeldOut:
    shares = (weights / weights.sum()).tolist()
    return lambda targets: np.asarray(
        sum(share * ridge.held_out(targets) for share, ridge in zip(shares, ridges, strict=True))
    )
