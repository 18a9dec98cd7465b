"""The search for each space's width and ridge, where the labels are candidate sets."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from ..._utils.progress import Report
from ..._utils.types import Floats, Indices
from ..members.member import Member, Plan, Setting
from ..members.ridge import Ridge
from ..members.spaces import Space
from ..observations.candidates import CandidateSets
from ..rows.part import Part
from .disambiguation import CORRECTIONS, QUICK, Disambiguation, Runs
from .evidence import approximate_accuracy, likelihood
from .search import Search, search_members
from .summary import TrialRecord

_SEARCH_ROWS = 1200
_START, _LOW, _HIGH = Setting(0, -3), Setting(-3, -5), Setting(4, 1)
_ORDINARY = Setting(0, -2)


def search_spaces(
    part: Part[CandidateSets], spaces: Sequence[Space], plan: Plan, report: Report
) -> tuple[list[Search], list[TrialRecord], Disambiguation]:
    """Return each space's search, all trials, and the choice on the sample under which they ran."""
    # Many classes need more rows to tell settings apart.
    size = int(np.clip(15 * part.labels.mask.shape[1], _SEARCH_ROWS, 2 * _SEARCH_ROWS))
    members = [Member(space, part.samples, plan, sample_size=size) for space in spaces]
    part = part.take(members[0].sample)
    # Without a correction, the search would find a kernel that gives a frequent label every row.
    first = Runs(part, [members[0].sample_ridge(_ORDINARY)], np.ones(1)).choose(CORRECTIONS[:3])
    found = search_members(members, partial(_search, part, first), report)
    return [search for search, _ in found], [one for _, own in found for one in own], first


def _search(
    part: Part[CandidateSets], first: Disambiguation, member: Member
) -> tuple[Search, list[TrialRecord]]:
    """Find the width and ridge whose out-of-fold scores suit the sample's candidates best."""
    outcomes: dict[float, tuple[Floats, Indices]] = {}

    def criterion(ridge: Ridge, sample: Indices) -> float:
        (scores,), rows = Runs(part, [ridge], np.ones(1)).out_of_fold(first.correction, QUICK)
        # The likelihood alone prefers kernels that are too smooth, and the accuracy alone is noisy.
        support = first.support[rows]
        loss = 1 - approximate_accuracy(scores, support) - likelihood(scores, support)
        outcomes[loss] = scores, rows
        return loss

    trials = member.search(criterion, start=_START, low=_LOW, high=_HIGH)
    setting, mask = trials[0].setting, part.labels.mask
    while not outcomes:  # the kernel is far from positive definite
        setting = Setting(setting.log_gamma, max(setting.log_alpha, _HIGH.log_alpha) + 1)
        trials = member.search(criterion, start=setting, low=setting, high=setting)
    records = [
        TrialRecord.of(member.space.name, trial.setting, len(mask), scores, mask[rows])
        for trial in trials
        if trial.loss in outcomes
        for scores, rows in [outcomes[trial.loss]]
    ]
    return Search(member, setting, *outcomes[trials[0].loss]), records
