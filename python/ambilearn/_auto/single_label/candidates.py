"""The fit to candidate sets: search, disambiguate, blend, and doubt or repair the labels."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import Any, NamedTuple, Self

import numpy as np
from scipy.special import softmax

from ..._utils.memory import require_memory
from ..._utils.progress import Report, stage, stages
from ..._utils.types import Array, Floats, Indices
from ..members.fits import Fit, mix, regress
from ..members.member import Plan
from ..members.spaces import Space
from ..observations.candidates import Candidates, CandidateSets
from ..observations.label_noise import LabelNoise
from ..rows.part import InMemory, Part, Rows
from .blend import fit_weights
from .candidate_search import search_spaces
from .disambiguation import CORRECTIONS, FULL, Runs, Schedule
from .rounds import Round, iterate
from .search import Search, keep_useful
from .summary import TrialRecord, influences, mention_doubts, summarize, tabulate

# With this many rows for each landmark, no row has enough say to get its own candidates back.
_ROWS_PER_LANDMARK = 10
_BLEND_ROWS, _NOISE_ROWS = 30_000, 10_000
_REPAIRS = 3
# Rows in parts begin from the sample's answer, and each round reads them again. A correction of
# the priors would swing to and fro in whole steps.
_IN_PARTS, _IN_PARTS_CORRECTED = Schedule(3, 1.0), Schedule(6, 0.5)


@dataclass(frozen=True)
class Verdict:
    """What the members' blended held-out scores say of each row."""

    fits: Sequence[Fit]
    weights: Floats
    noise: LabelNoise

    @classmethod
    def fit(cls, fits: Sequence[Fit], weights: Floats, sample: Part[Any], rows: Indices) -> Self:
        fits, weights = list(compress(fits, weights)), weights[weights > 0]
        logits = mix(weights, [fit.held_out(sample) for fit in fits]).astype(np.float64)
        return cls(fits, weights, LabelNoise.fit(logits, sample.labels.mask, rows))

    def judge(self, part: Part[CandidateSets]) -> tuple[Floats, Floats]:
        """Return each row's logits, and the probability that none of its candidates is true."""
        logits = mix(self.weights, [fit.held_out(part) for fit in self.fits]).astype(np.float64)
        return logits, self.noise.doubts(logits, part.labels.mask) * ~part.labels.verified

    def hide(self, part: Part[CandidateSets]) -> Part[CandidateSets]:
        """The part without the candidates of the rows that look wrongly labelled."""
        return replace(part, labels=replace(part.labels, hidden=self.judge(part)[1][:, None] > 0.5))


class CandidateFit(NamedTuple):
    """The true labels have `gain` times the logits of the `verdict`."""

    verdict: Verdict
    gain: float
    trials: dict[str, Array]
    summary: str


def fit_candidates(
    rows: Rows[CandidateSets], spaces: Sequence[Space], plan: Plan, report: Report, *, repair: bool
) -> CandidateFit:
    """Learn from rows or bags and their candidates, with at most one kernel for each space.

    With `repair`, the model learns without the candidates of the rows that look wrongly labelled.
    """
    sample, sets = rows.sample, rows.sample.labels
    require_memory(
        48 * len(CORRECTIONS) * sets.mask.size,
        "Disambiguating {:,} rows of {:,} classes".format(*sets.mask.shape),
        "Fit to fewer rows, or merge rare classes.",
    )
    here = report if isinstance(rows, InMemory) else stage(report, 0, 0.15)
    searches, searched, first = search_spaces(sample, spaces, plan, stage(here, 0, 0.3))
    searches, weights = keep_useful(searches, first.support, plan)
    factoring = zip(searches, stages(stage(here, 0.3, 0.7), len(searches)), strict=True)
    runs = Runs(sample, [one.member.factor(one.setting, own) for one, own in factoring], weights)
    choice = runs.choose(CORRECTIONS[: None if first.dependent else 1], stage(here, 0.7, 0.95))
    state, schedule = choice.state, FULL
    if not isinstance(rows, InMemory):
        schedule = _IN_PARTS_CORRECTED if any(choice.correction) else _IN_PARTS
        state = _in_parts(rows, searches, state, schedule, stage(report, 0.15, 0.95))

    order = plan.order[sample.typical[plan.order]]
    if plan.n_landmarks is None or rows.n_rows < _ROWS_PER_LANDMARK * plan.n_landmarks:
        scores, scored = runs.out_of_fold(choice.correction, FULL)
    else:
        scored = order[:_BLEND_ROWS]
        scores = np.array([own[scored] for own in state.scores(sample)])
    weights = fit_weights(scores, choice.support[scored])[0]

    unverified = order[~sets.verified[order]][:_NOISE_ROWS]
    verdict, gain, hidden = Verdict.fit(state.fits, weights, sample, unverified), 1.0, sets.hidden
    for _ in range(_REPAIRS if repair else 0):
        repaired = rows.through(verdict.hide)
        if np.array_equal(hidden, hidden := repaired.sample.labels.hidden):
            break
        state = iterate(repaired, state, schedule.rounds)
        verdict = Verdict.fit(state.fits, weights, sample, unverified)
        gain = verdict.noise.gain

    members = [
        replace(
            TrialRecord.of(one.member.space.name, one.setting, rows.n_rows, own, sets.mask[scored]),
            weight=gain * float(weight),
            influence=float(influence),
        )
        for one, own, weight, influence in zip(
            searches, scores, weights, influences(weights, scores), strict=True
        )
    ]
    probabilities = softmax(mix(weights, scores), axis=1)
    summary = summarize(len(searched), members, choice, probabilities, sets.mask[scored])
    summary += mention_doubts(sample.of_typical(verdict.judge(sample)[1]) > 0.5, repair)
    if not isinstance(rows, InMemory):
        summary += "\nAll that is about a sample. The kernels were fitted to all rows."
    return CandidateFit(verdict, gain, tabulate(searched + members), summary)


def _in_parts(
    rows: Rows[CandidateSets],
    searches: list[Search],
    state: Round[Candidates],
    schedule: Schedule,
    report: Report,
) -> Round[Candidates]:
    """Go on from the sample's last state, on all rows."""
    model = replace(state.observations, step=schedule.step)
    predictors = [fit.predictors()[-1] for fit in state.fits]

    def targets(part: Part[CandidateSets]) -> Floats:
        return model.observe(part, [one.predict(part.samples) for one in predictors])[0]

    steps = zip(searches, stages(stage(report, 0, 0.6), len(searches)), strict=True)
    fits = [regress(rows, one.member, one.setting, targets, own) for one, own in steps]
    return iterate(rows, Round(model, fits), schedule.rounds, stage(report, 0.6, 1))
