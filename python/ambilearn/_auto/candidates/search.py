"""The search, on a sample of the rows, for each space's width and ridge."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from ..._utils.progress import Report, stage
from ..._utils.types import Floats, Indices
from ...ops._jobs import side_by_side
from ...ops._runtime import thread_count
from ..member import Member, Plan, Setting
from ..ridge import Ridge
from ..samples import Samples
from ..spaces import Space
from .evidence import likelihood, merit
from .ladder import Choice, choose_rule
from .report import Record
from .rounds import LADDER, QUICK, CandidateSets, blind_scores

_SEARCH_ROWS = 1200
_START, _LOW, _HIGH = Setting(0, -3), Setting(-3, -5), Setting(4, 1)
_ORDINARY = Setting(0, -2)


class Search(NamedTuple):
    """A member's trials, the best first, and the best one's blind scores of the sample's `rows`."""

    member: Member
    records: list[Record]
    setting: Setting
    scores: Floats
    rows: Indices


def search_spaces(
    samples: Samples, sets: CandidateSets, spaces: Sequence[Space], plan: Plan, report: Report
) -> tuple[list[Search], Choice]:
    """Return each space's search, and the choice of rule on the sample, under which all ran."""
    # Many classes need more rows to tell settings apart.
    size = int(np.clip(15 * sets.mask.shape[1], _SEARCH_ROWS, 2 * _SEARCH_ROWS))
    members = [Member(space, samples, plan, sample_size=size) for space in spaces]
    sampled = CandidateSets(sets.mask[members[0].sample], sets.groups[members[0].sample])
    first = _first_choice(members[0], sampled)
    search = partial(_search, sets=sampled, first=first)
    # Whole searches share the threads better than their small factorisations do. Those that would
    # leave a thread idle come last, each on all threads.
    shared = len(members) // thread_count() * thread_count() or len(members)
    done = stage(report, 0, shared / len(members))
    searches = side_by_side(search, members[:shared], job_bytes=12 * size**2, report=done)
    for member in members[shared:]:
        searches.append(search(member))
        report(len(searches) / len(members))
    return searches, first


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


def _search(member: Member, sets: CandidateSets, first: Choice) -> Search:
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
    return Search(member, records, setting, *outcomes[trials[0].loss])
