"""The search for each space's width and ridge, where the labels are candidate sets."""

from collections.abc import Sequence

import numpy as np

from ..._utils.progress import Report
from ..._utils.types import Array, Floats, Indices
from ..members.member import Member, Plan, Setting, Trial
from ..members.ridge import Ridge
from ..members.spaces import Space
from ..observations.candidates import CandidateSets
from ..rows.part import Part
from .disambiguation import CORRECTIONS, QUICK, Disambiguation, Runs
from .evidence import approximate_accuracy, likelihood
from .search import Search, keep_useful, search_members
from .summary import TrialRecord

SEARCH_ROWS = 1200
# On more rows than this, a trial costs over twice as much.
_DEAR_ROWS = 1500
_START, _LOW, _HIGH = Setting(0, -3), Setting(-3, -5), Setting(4, 1)
_ORDINARY = Setting(0, -2)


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
    walks = {member: _Walk(part, first, member) for member in members}
    if len(members[0].sample) > _DEAR_ROWS:
        searches = _follow_the_first(list(walks.values()), first.support, plan, report)
    else:
        searches = search_members(members, lambda member: walks[member].go(_START), report)
    return searches, [record for walk in walks.values() for record in walk.records()], first


class _Walk:
    """One space's trials. It seeks the out-of-fold scores that suit the candidates best."""

    def __init__(self, part: Part[CandidateSets], first: Disambiguation, member: Member) -> None:
        self._part, self._first, self._member = part, first, member
        self._trials: list[Trial] = []
        self._outcomes: dict[float, tuple[Floats, Indices]] = {}

    def go(self, start: Setting, *, stay: bool = False) -> Search:
        """Walk downhill from `start`, or only try it."""
        low, high = (start, start) if stay else (_LOW, _HIGH)
        self._trials = self._member.search(
            self._criterion, start=start, low=low, high=high, known=self._trials
        )
        setting, loss = self._trials[0]
        if not self._outcomes:  # the kernel is far from positive definite
            return self.go(setting.stiffer, stay=True)
        return Search(self._member, setting, *self._outcomes[loss])

    def records(self) -> list[TrialRecord]:
        name, mask = self._member.space.name, self._part.labels.mask
        return [
            TrialRecord.of(name, trial.setting, len(mask), scores, mask[rows])
            for trial in self._trials
            if trial.loss in self._outcomes
            for scores, rows in [self._outcomes[trial.loss]]
        ]

    def _criterion(self, ridge: Ridge, sample: Indices) -> float:
        runs = Runs(self._part, [ridge], np.ones(1))
        (scores,), rows = runs.out_of_fold(self._first.correction, QUICK)
        # The likelihood alone prefers kernels that are too smooth, and the accuracy alone is noisy.
        support = self._first.support[rows]
        loss = 1 - approximate_accuracy(scores, support) - likelihood(scores, support)
        self._outcomes[loss] = scores, rows
        return loss


def _follow_the_first(
    walks: list[_Walk], support: Array, plan: Plan, report: Report
) -> list[Search]:
    """Where trials are dear, the other spaces try the first's setting. The useful ones walk on."""
    searches = [walks[0].go(_START)]
    report(0.4)
    searches += [walk.go(searches[0].setting, stay=True) for walk in walks[1:]]
    useful = [search.member for search in keep_useful(searches, support, plan)[0]]
    report(0.6)
    return [
        walk.go(search.setting)
        for walk, search in zip(walks, searches, strict=True)
        if search.member in useful
    ]
