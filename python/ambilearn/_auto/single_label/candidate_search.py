"""The search for each space's width and ridge, where the labels are candidate sets."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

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

SEARCH_ROWS = 1200
# On more rows than this, a trial costs over twice as much.
_DEAR_ROWS = 1500
_START, _LOW, _HIGH = Setting(0, -3), Setting(-3, -5), Setting(4, 1)
_ORDINARY = Setting(0, -2)


class Walk(NamedTuple):
    """Where one space's search ended, its criterion there, and its trials."""

    search: Search
    loss: float
    records: list[TrialRecord]


def search_spaces(
    part: Part[CandidateSets],
    spaces: Sequence[Space],
    plan: Plan,
    report: Report,
    size: int | None = None,
) -> tuple[list[Search], list[TrialRecord], Disambiguation]:
    """Return each space's search, all trials, and the choice on the sample under which they ran."""
    # Many classes need more rows to tell settings apart.
    size = size or int(np.clip(15 * part.labels.mask.shape[1], SEARCH_ROWS, 2 * SEARCH_ROWS))
    members = [Member(space, part.samples, plan, sample_size=size) for space in spaces]
    part = part.take(members[0].sample)
    # Without a correction, the search would find a kernel that gives a frequent label every row.
    first = Runs(part, [members[0].sample_ridge(_ORDINARY)], np.ones(1)).choose(CORRECTIONS[:3])
    if len(members[0].sample) > _DEAR_ROWS:
        walks = _follow_the_first(part, first, members, report)
    else:
        walks = search_members(members, partial(_walk, part, first), report)
    return [walk.search for walk in walks], [one for walk in walks for one in walk.records], first


def _follow_the_first(
    part: Part[CandidateSets], first: Disambiguation, members: list[Member], report: Report
) -> list[Walk]:
    """Where trials are dear, the other spaces try the first's setting. The best walks on."""
    walks = [_walk(part, first, members[0])]
    report(0.5)
    setting = walks[0].search.setting
    walks += [_walk(part, first, member, setting, stay=True) for member in members[1:]]
    for best in 1 + np.argsort([walk.loss for walk in walks[1:]], kind="stable")[:1]:
        walks[best] = _walk(part, first, members[best], walks[best].search.setting)
    return walks


def _walk(
    part: Part[CandidateSets],
    first: Disambiguation,
    member: Member,
    start: Setting = _START,
    *,
    stay: bool = False,
) -> Walk:
    """Find the width and ridge whose out-of-fold scores suit the sample's candidates best."""
    outcomes: dict[float, tuple[Floats, Indices]] = {}

    def criterion(ridge: Ridge, sample: Indices) -> float:
        (scores,), rows = Runs(part, [ridge], np.ones(1)).out_of_fold(first.correction, QUICK)
        # The likelihood alone prefers kernels that are too smooth, and the accuracy alone is noisy.
        support = first.support[rows]
        loss = 1 - approximate_accuracy(scores, support) - likelihood(scores, support)
        outcomes[loss] = scores, rows
        return loss

    low, high = (start, start) if stay else (_LOW, _HIGH)
    trials = member.search(criterion, start=start, low=low, high=high)
    setting, mask = trials[0].setting, part.labels.mask
    while not outcomes:  # the kernel is far from positive definite
        setting = setting.stiffer
        trials = member.search(criterion, start=setting, low=setting, high=setting)
    records = [
        TrialRecord.of(member.space.name, trial.setting, len(mask), scores, mask[rows])
        for trial in trials
        if trial.loss in outcomes
        for scores, rows in [outcomes[trial.loss]]
    ]
    return Walk(Search(member, setting, *outcomes[trials[0].loss]), trials[0].loss, records)
