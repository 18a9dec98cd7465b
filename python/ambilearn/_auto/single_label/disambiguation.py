"""Runs of the loop on candidate sets in memory: to choose a prior correction, and to hide folds."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, cast

import numpy as np

from ..._utils.progress import Report
from ..._utils.types import Array, Floats, Indices
from ..members.fits import LeaveOneOut, mix
from ..members.ridge import Entries, Ridge
from ..observations.candidates import Candidates, CandidateSets, PriorCorrection
from ..rows.groups import group_folds, group_totals
from ..rows.part import InMemory, Part
from .evidence import fit_sets
from .rounds import Round, iterate

CORRECTIONS = tuple(PriorCorrection(*pair) for pair in [(0, 0), (0.5, 0), (1, 0), (1, 2)])
# The gain in the sets' likelihood that shows that labels come together. Chance gives under 0.005.
_DEPENDENCE = 0.02
# Corrections count as equally good within this much likelihood for each false candidate. Larger
# sets have a noisier likelihood, and more labels that can be swallowed.
_SLACK = 0.005
# Folds are hidden until they hold about this many rows.
_FOLDS, _HIDDEN_ROWS = 5, 1000
# If no row has a choice, nothing is handed back. From this many rows, it pays to skip the folds.
_QUICK_ROWS = 500
# Up to this share of candidates, to score them alone is faster than a dense product.
_FEW_CANDIDATES = 0.05


class Schedule(NamedTuple):
    """The number of rounds, and the share of the way that the confidences move in each."""

    rounds: int
    step: float


FULL = Schedule(12, 0.5)
QUICK = Schedule(3, 1.0)


class Disambiguation(NamedTuple):
    """A correction, the state that it leads to, and the sets' `support` there."""

    correction: PriorCorrection
    dependent: bool
    state: Round[Candidates]
    support: Array


@dataclass(frozen=True)
class Runs:
    """Factored members on one part, and their weights while they disambiguate together."""

    part: Part[CandidateSets]
    ridges: list[Ridge]
    weights: Floats

    def disambiguate(
        self,
        corrections: Sequence[PriorCorrection],
        schedule: Schedule = FULL,
        report: Report = lambda share: None,
    ) -> tuple[Round[Candidates], Floats]:
        """Return the last state, and its confidences as rows x runs x classes.

        The state may score no more than the candidates, and the hidden rows.
        """
        sets, rows = self.part.labels, InMemory(self.part)
        state = self._state(corrections, schedule.step, only=self._entries(len(corrections)))
        if sets.are_ambiguous or sets.hidden.any():
            state = iterate(rows, state, schedule.rounds, report)
        confidences = cast(LeaveOneOut, state.fits[0]).targets
        return state, confidences.reshape(len(sets.mask), len(corrections), -1)

    def choose(
        self, corrections: Sequence[PriorCorrection], report: Report = lambda share: None
    ) -> Disambiguation:
        """Take the last correction that explains the sets as well as the first, which is none.

        False candidates that are drawn at random are never corrected for. They give every class
        about the same share, so the correction would pull classes of any size towards one size.
        """
        sets, groups = self.part.labels, self.ridges[0].groups
        state, confidences = self.disambiguate(corrections, FULL, report)
        run, dependent, support = 0, False, sets.mask
        if len(corrections) > 1:
            targets = confidences.reshape(len(confidences), -1)
            scores = mix(state.observations.shares, [one.held_out(targets) for one in self.ridges])
            runs = zip(np.hsplit(scores, len(corrections)), confidences.swapaxes(0, 1), strict=True)
            fits = [fit_sets(*own, sets, groups) for own in runs]
            best, at_random, supports = zip(*fits, strict=True)
            if dependent := max(best) > max(at_random) + _DEPENDENCE:
                least = best[0] - _SLACK * (sets.mask.sum(axis=1).mean() - 1)
                run = max(run for run, value in enumerate(best) if value >= least)
                support = supports[run]
        state = self._state([corrections[run]], FULL.step, confidences[:, run].copy())
        return Disambiguation(corrections[run], dependent, state, support)

    def out_of_fold(
        self, correction: PriorCorrection, schedule: Schedule
    ) -> tuple[Floats, Indices]:
        """Score some rows as if they were new. Return members x rows x classes, and the rows.

        Leaving a row out of the last fit is not enough for that. Its candidates have shaped its
        neighbours' confidences, which hand them back, the more so the smaller the ridge. So here
        whole folds are hidden from all the rounds.
        """
        sets = self.part.labels
        if len(sets) >= _QUICK_ROWS and not sets.are_ambiguous:
            scores = [ridge.held_out(sets.uniform) for ridge in self.ridges]
            return np.array(scores), np.arange(len(sets.mask))
        folds = group_folds(self.ridges[0].groups, _FOLDS)
        sizes = np.bincount(folds)
        n_runs = min(len(sizes), int(np.searchsorted(sizes.cumsum(), _HIDDEN_ROWS)) + 1)
        hidden = folds[:, None] == np.arange(n_runs)
        part = replace(self.part, labels=sets.hiding(hidden))
        state, confidences = replace(self, part=part).disambiguate([correction] * n_runs, schedule)
        scores = [own.reshape(confidences.shape)[hidden] for own in state.scores(part)]
        return np.array(scores), np.nonzero(hidden)[0]

    def _entries(self, n_runs: int) -> Entries | None:
        """What the rounds read, if that is little. A group is scored as one."""
        sets, groups = self.part.labels, self.ridges[0].groups
        alone = np.bincount(groups).max() == 1
        mask = sets.mask if alone else group_totals(groups, sets.uniform) > 0
        if np.count_nonzero(mask) > _FEW_CANDIDATES * mask.size:
            return None
        return Entries(mask, np.broadcast_to(sets.hidden, (len(mask), n_runs)).copy())

    def _state(
        self,
        corrections: Sequence[PriorCorrection],
        step: float,
        targets: Floats | None = None,
        only: Entries | None = None,
    ) -> Round[Candidates]:
        """The state whose confidences are the `targets`, or uniform."""
        sets = self.part.labels
        keys = np.unique(sets.keys[: len(sets.mask) * any(one.sharing for one in corrections)])
        model = Candidates(self.weights / self.weights.sum(), corrections, step, keys)
        targets = model.uniform(sets) if targets is None else targets
        model = model.updated(model.sums(sets, targets), self.part, [])
        return Round(model, [LeaveOneOut(ridge, targets, only) for ridge in self.ridges])
