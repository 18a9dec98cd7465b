"""The kernels of a fit to candidate sets, searched and factored with no more effort than pays."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from ..._utils.progress import Report, stage, stages
from ..._utils.types import Floats
from ..members.fits import Fit
from ..members.member import Plan
from ..members.spaces import Space
from ..observations.candidates import CandidateSets
from ..rows.part import Part
from .blend import fit_weights
from .candidate_search import SEARCH_ROWS, search_spaces
from .disambiguation import Runs
from .search import Search, keep_useful
from .summary import TrialRecord

# A small kernel costs about as much as the trees, and an eighth of an ordinary search.
_FEW_LANDMARKS, _FEW_ROWS = 250, SEARCH_ROWS // 2
# The gain in the mean log likelihood that calls for larger kernels, and the rows that show it.
_LEAST_GAIN, _JUDGED_ROWS = 0.015, 10_000


class Kernels(NamedTuple):
    """The useful `searches`, their `runs` on the part, and all trials."""

    searches: list[Search]
    runs: Runs
    trials: list[TrialRecord]
    dependent: bool
    plan: Plan


def fit_kernels(
    part: Part[CandidateSets],
    spaces: Sequence[Space],
    plan: Plan,
    report: Report,
    size: int | None = None,
) -> Kernels:
    """Search on `size` rows, and factor the useful kernels on all rows of the part."""
    searches, trials, first = search_spaces(part, spaces, plan, stage(report, 0, 0.4), size)
    searches, weights = keep_useful(searches, first.support, plan, dear=size is not None)
    factoring = zip(searches, stages(stage(report, 0.4, 1), len(searches)), strict=True)
    ridges = [one.member.factor(one.setting, own) for one, own in factoring]
    return Kernels(searches, Runs(part, ridges, weights), trials, first.dependent, plan)


def small_kernels(
    part: Part[CandidateSets], spaces: Sequence[Space], plan: Plan, trees: Fit, report: Report
) -> Kernels | None:
    """Kernels from a short search, on a few landmarks. None if larger ones might help the trees.

    Little is to be had from those if the small ones add little to the trees, and if they gained
    little themselves from the second half of their landmarks.
    """
    sets, count = part.labels, min(_FEW_LANDMARKS, plan.n_landmarks or _FEW_LANDMARKS)
    labelled = plan.order[~sets.mask[plan.order].all(axis=1)]
    # Blank rows would leave the short search too few labels.
    if len(labelled) < max(4 * count, len(plan.order) / 2):
        return None
    found = fit_kernels(part, spaces, plan.with_landmarks(count, sets.mask), report, _FEW_ROWS)
    rows, half = labelled[:_JUDGED_ROWS], plan.with_landmarks(-(-count // 2), sets.mask)

    def likelihood(scores: Iterable[Floats]) -> float:
        return fit_weights(np.array([own[rows] for own in scores]), sets.mask[rows])[1]

    scores, of_trees = (
        [one.held_out(sets.uniform) for one in found.runs.ridges],
        trees.held_out(part),
    )
    gain = likelihood([of_trees, *scores]) - likelihood([of_trees])
    if gain < _LEAST_GAIN:
        halved = (one.member.under(half).factor(one.setting) for one in found.searches)
        gain += likelihood(scores) - likelihood(one.held_out(sets.uniform) for one in halved)
    return found if gain < _LEAST_GAIN else None
