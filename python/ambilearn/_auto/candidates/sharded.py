"""The learner for candidate sets, on rows in parts.

The rounds are those of `rounds.disambiguate`, begun from the sample's model. Confidences are not
kept: a pass makes them from the held-out scores, and returns only their sums.
"""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from ..._blocks.confidences import best_label, uniform_confidences
from ..._labels.forms import as_values
from ..._labels.notes import Notes
from ..._labels.reading import read_candidates
from ..._utils.progress import Report
from ..._utils.types import Array, Floats, Indices, Mask, MatrixLike
from ...ops._simplex import project_rows
from ..rows import Part
from ..sharded.fitting import Family, Job, label_strata
from ..sharded.regression import Fits, Regression
from ..sharded.sample import USEFUL, Strata
from .blend import SoftmaxBlend, fit_weights, mix
from .doubts import Leak, beliefs
from .learner import CandidateFit
from .report import influences
from .rounds import GAIN, SET_PRIOR_ROWS, Rule, Schedule

# A correction of class mass would swing to and fro in whole steps.
_PLAIN, _CORRECTED = Schedule(4, 1.0), Schedule(7, 0.5)
_LEAK_ROWS = 10_000


class _Mass(NamedTuple):
    """For each candidate set of the sample, and last for all others: rows, and sums of U and P."""

    rows: Floats
    uniform: Floats
    confidences: Floats


@dataclass(frozen=True)
class _Round:
    """What a pass needs to turn a row's scores into its confidences."""

    rule: Rule
    sets: Array
    mass: _Mass

    @classmethod
    def first(cls, rule: Rule, candidates: Mask, confidences: Floats) -> Self:
        sets = np.unique(_keys(candidates if rule.sharing else candidates[:0]))
        return cls(rule, sets, _Mass(*_sum_mass(sets, candidates, confidences)))

    def confidences(self, scores: Floats, candidates: Mask) -> Floats:
        rows, uniform, confidences = self.mass
        ratios = (uniform.sum(axis=0) + 1e-9) / (confidences.sum(axis=0) + 1e-9)
        values = GAIN * ratios**self.rule.mass * scores
        if self.rule.sharing:
            pulls = (confidences - uniform) / (rows[:, None] + SET_PRIOR_ROWS)
            pulls[-1] = 0
            values -= self.rule.sharing * pulls[_places(self.sets, candidates)]
        return project_rows(values, candidates)


class CandidateFamily(Family):
    per_row = ("transduction_", "label_distributions_", "doubts_", "suggestions_")

    def strata(self, X: MatrixLike, y: MatrixLike) -> Strata:
        if _is_blank(y):
            notes = Notes()
            notes.warn("Labels are blank in every row: every label is a candidate there.")
            notes.raise_warnings("Y")
            return {}
        candidates, classes = read_candidates(y, None)
        if np.ndim(values := as_values(y, "Y")) == 2 and values.shape[1] > 1:
            candidates &= ~candidates.all(axis=1, keepdims=True)
        return {USEFUL: np.flatnonzero(candidates.any(axis=1))} | label_strata(candidates, classes)

    def fit_sample(self, X: MatrixLike, y: MatrixLike) -> CandidateFit:
        kept: list[CandidateFit] = []
        self.model._train(X, y, groups=None, verified=None, keep=kept.append)
        return kept[0]

    def labels(self, y: MatrixLike, n_rows: int) -> tuple[Mask, Mask]:
        seen = self.model.seen_classes_
        if _is_blank(y):
            candidates = np.ones((n_rows, seen.sum()), bool)
        else:
            candidates = read_candidates(y, n_rows, classes=self.model.classes_)[0][:, seen]
        return np.ascontiguousarray(candidates), np.ones(n_rows, bool)

    def refit(self, job: Job, found: CandidateFit, report: Report) -> None:
        model, sample = self.model, job.sample
        fits, totals = _disambiguate(job, found, report)
        scores = np.array([fit.held_out(sample) for fit in fits])
        weights = fit_weights(scores, found.choice.support[job.random])[0]
        rows = np.random.default_rng(job.seed).permutation(len(sample.labels))[:_LEAK_ROWS]
        leak = Leak.fit(mix(weights, scores), sample.labels, rows)

        members = np.flatnonzero(found.trials["weight"])
        model.trials_["weight"][members] = weights
        model.trials_["influence"][members] = influences(weights, scores)
        model.summary_ += (
            f"\nAll that is about a sample of {len(job.random):,} rows. The kernels were then "
            f"fitted to all {job.parts.edges[-1]:,}, and blended again."
        )
        fits = [fit for fit, weight in zip(fits, weights, strict=True) if weight]
        weights, seen, classes = weights[weights > 0], model.seen_classes_, model.classes_
        model.model_ = SoftmaxBlend([fit.expansion() for fit in fits], weights, seen)

        def answer(part: Part) -> dict[str, Array]:
            logits = mix(weights, np.array([fit.held_out(part) for fit in fits]))
            doubts = leak.doubts(logits, part.labels, totals)
            inside = beliefs(logits, part.labels, np.zeros(len(logits)))
            overall = beliefs(logits, part.labels, doubts)
            confidences = np.zeros((len(logits), len(seen)))
            confidences[:, seen] = inside
            return {
                "transduction_": classes[seen][best_label(inside, part.labels)],
                "label_distributions_": confidences,
                "doubts_": doubts,
                "suggestions_": classes[seen][best_label(overall, seen[seen])],
            }

        vars(model).update(job.map(answer))


def _disambiguate(job: Job, found: CandidateFit, report: Report) -> tuple[list[Fits], Floats]:
    """Return each kernel's fits to the last confidences, and each class's share of the rows."""
    confidences, rule = found.choice.confidences[job.random], found.choice.rule
    level, shares = confidences.mean(axis=0), found.model.weights / found.model.weights.sum()
    ridges, regressions = found.trials["ridge"][found.trials["weight"] > 0], []
    for start, ridge in zip(found.model.models, ridges, strict=True):
        regressions.append(Regression(job, start, level, lambda part: part.labels, [ridge]))
        report(0.6 * len(regressions) / len(ridges))
    fits = [regression.start for regression in regressions]
    current = _Round.first(rule, job.sample.labels, confidences)
    schedule = _CORRECTED if any(rule) else _PLAIN
    sums: list[Floats] = []
    for done in range(schedule.rounds):
        goals = job.sum(_summing(fits, shares, current))
        # The regression is linear, so to move its sums is to move the confidences.
        pairs = zip(sums or goals, goals, strict=True)
        sums = [old + schedule.step * (goal - old) for old, goal in pairs]
        current = replace(current, mass=_Mass(*sums[:3]))
        fits = [own.fit(moments) for own, moments in zip(regressions, sums[3:], strict=True)]
        report(0.6 + 0.4 * (done + 1) / schedule.rounds)
    return fits, current.mass.uniform.sum(axis=0)


def _summing(fits: list[Fits], shares: Floats, current: _Round) -> Any:
    def sums(part: Part) -> list[Floats]:
        members = [(fit, fit.points(part)) for fit in fits]
        scores = mix(shares, np.array([fit.held_out(part, points) for fit, points in members]))
        confidences = current.confidences(scores, part.labels)
        moments = [fit.moments(part, points, confidences) for fit, points in members]
        return [*_sum_mass(current.sets, part.labels, confidences), *moments]

    return sums


def _sum_mass(sets: Array, candidates: Mask, confidences: Floats) -> list[Floats]:
    places, size = _places(sets, candidates), len(sets) + 1
    tables: list[Any] = [
        np.column_stack([np.bincount(places, column, size) for column in values.T])
        for values in (uniform_confidences(candidates), confidences)
    ]
    return [np.bincount(places, minlength=size).astype(np.float64), *tables]


def _keys(candidates: Mask) -> Array:
    packed = np.ascontiguousarray(np.packbits(candidates, axis=1))
    return packed.view(f"S{packed.shape[1]}").ravel()


def _places(sets: Array, candidates: Mask) -> Indices:
    """Each row's place among the sorted sets; the other sets come last."""
    keys = _keys(candidates)
    return np.where(np.isin(keys, sets), sets.searchsorted(keys), len(sets))


def _is_blank(y: MatrixLike) -> bool:
    """Whether a label matrix is NaN throughout, which a part may be and a whole table may not."""
    values = as_values(y, "Y")
    return values.ndim == 2 and bool(np.asarray(pd.isna(values)).all())
