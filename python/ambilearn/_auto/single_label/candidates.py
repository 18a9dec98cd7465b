"""The fit to candidate sets: search, disambiguate, blend, and doubt or repair the labels."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from ..._utils.memory import require_memory
from ..._utils.progress import Report, stage, stages
from ..._utils.types import Array, Mask
from ..members.boosting import fit_trees
from ..members.fits import mix, regress
from ..members.member import Plan
from ..members.spaces import Space
from ..observations.candidates import Candidates, CandidateSets
from ..rows.part import InMemory, Rows
from ..rows.samples import View
from .blend import fit_weights
from .classifier import Classifier
from .disambiguation import CORRECTIONS, FULL
from .kernels import fit_kernels, small_kernels
from .rounds import Round, iterate
from .search import Search
from .summary import TrialRecord, influences, mention_doubts, summarize, tabulate
from .verdicts import Verdict, blend_labels, blend_sets

# With this many rows for each landmark, no row has enough say to get its own candidates back.
_ROWS_PER_LANDMARK = 10
_BLEND_ROWS = 30_000
_FEWEST_ROWS = 20  # that show what is familiar
# Rows in parts are read again in each round, so they make few, and in whole steps.
_FEWEST_ROUNDS, _MOST_ROUNDS = 3, 6


class CandidateFit(NamedTuple):
    """The `verdict` on the training rows, and the model for new ones."""

    verdict: Verdict
    classifier: Classifier
    trials: dict[str, Array]
    summary: str
    mode: str


def fit_candidates(
    rows: Rows[CandidateSets],
    spaces: Sequence[Space],
    sphere: View | None,
    plan: Plan,
    report: Report,
    *,
    repair: bool,
    thrifty: bool,
) -> CandidateFit:
    """Learn from rows or bags and their candidates, with at most one kernel for each space.

    Rows with one label each also get trees, and a model of flips. With `repair`, the model
    learns without the candidates that look wrong. `sphere` is that of `Familiarity`. A
    `thrifty` fit may leave the plan for smaller kernels.
    """
    sample, sets = rows.sample, rows.sample.labels
    require_memory(
        48 * len(CORRECTIONS) * sets.mask.size,
        "Disambiguating {:,} rows of {:,} classes".format(*sets.mask.shape),
        "Fit to fewer rows, or merge rare classes.",
    )
    here = report if isinstance(rows, InMemory) else stage(report, 0, 0.15)
    trees = fit_trees(sample, sets.uniform, plan, stage(here, 0, 0.1)) if sets.are_labels else []
    kernels = None
    if trees and thrifty:
        kernels = small_kernels(sample, spaces, plan, trees[0], stage(here, 0.1, 0.2))
    kernels = kernels or fit_kernels(sample, spaces, plan, stage(here, 0.2, 0.8))
    searches, runs, searched, dependent, plan = kernels
    choice = runs.choose(CORRECTIONS[: None if dependent else 1], stage(here, 0.8, 0.9))
    state, rounds = choice.state, FULL.rounds
    if not isinstance(rows, InMemory):
        rounds = _MOST_ROUNDS if any(choice.correction) else _enough_rounds(sets.mask)
        state = _in_parts(rows, searches, state.observations, rounds, stage(report, 0.15, 0.9))

    order = plan.order[sample.typical[plan.order]]
    if sets.are_labels:
        blend = blend_labels(rows, state, trees, order, plan.groups, repair)
    else:
        if plan.n_landmarks is None or rows.n_rows < _ROWS_PER_LANDMARK * plan.n_landmarks:
            scores, scored = runs.out_of_fold(choice.correction, FULL)
        else:
            scored = order[:_BLEND_ROWS]
            scores = np.array([own[scored] for own in state.scores(sample)])
        weights = fit_weights(scores, choice.support[scored])[0]
        blend = blend_sets(rows, state, scores, scored, weights, order, rounds * repair)
    verdict, fits, weights, offsets, floor, scores, scored = blend
    posterior = sample.of_typical(verdict.judge(sample).posterior)
    classifier = Classifier.of(fits, weights, offsets, sample.samples, plan, sphere)
    familiarity = classifier.familiarity if len(order) >= _FEWEST_ROWS else None
    classifier = replace(
        classifier, floor=floor, priors=posterior.mean(axis=0), familiarity=familiarity
    )

    settings = [*((one.member.space.name, one.setting) for one in searches), ("given", None)]
    members = [
        replace(
            TrialRecord.of(*setting, rows.n_rows, own, sets.mask[scored]),
            weight=float(weight),
            influence=float(influence),
        )
        for setting, own, weight, influence in zip(
            settings[: len(fits)], scores, weights, influences(weights, scores), strict=True
        )
    ]
    probabilities = softmax(mix(weights, scores) + (0 if offsets is None else offsets), axis=1)
    summary = summarize(len(searched), members, choice, probabilities, sets.mask[scored])
    summary += mention_doubts(np.sum(posterior * ~sample.of_typical(sets.mask), 1) > 0.5, repair)
    if not isinstance(rows, InMemory):
        summary += "\nAll that is about a sample. The kernels were fitted to all rows."
    return CandidateFit(verdict, classifier, tabulate(searched + members), summary, plan.mode)


def _enough_rounds(mask: Mask) -> int:
    """A round doubles the true label's lead, which starts the smaller, the larger the sets are."""
    sizes, n_classes = mask.sum(axis=1), mask.shape[1]
    lead = np.mean((n_classes - sizes) / (sizes * max(n_classes - 1, 1)))
    return int(np.clip(np.round(2 - np.log2(lead + 1e-9)), _FEWEST_ROUNDS, _MOST_ROUNDS))


def _in_parts(
    rows: Rows[CandidateSets],
    searches: list[Search],
    model: Candidates,
    rounds: int,
    report: Report,
) -> Round[Candidates]:
    """Make the rounds on all rows, under the sample's correction.

    The confidences start afresh, or the folds would hand the sample's errors on to each other.
    """
    model = model.on_more_rows(rows.n_rows / len(rows.sample.useful))
    steps = zip(searches, stages(stage(report, 0, 0.6), len(searches)), strict=True)
    fits = [
        regress(rows, one.member, one.setting, lambda part: part.labels.uniform, own)
        for one, own in steps
    ]
    return iterate(rows, Round(model, fits), rounds, stage(report, 0.6, 1))
