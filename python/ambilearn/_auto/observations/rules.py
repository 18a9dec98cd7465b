"""Rules: sources that always make the same choice, and otherwise abstain.

Their votes have no confusions, since p(vote | class) is 1 for every class. So they are counted.
Only the other sources, called *people* here, can show what a rule's firing or silence is worth.
"""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from ..._blocks.graphs import sum_to_one
from ..._labels.annotations import Annotations
from ..._utils.state import State
from ..._utils.types import Floats, Mask
from ..rows.part import Rows
from .vote_blocks import sum_blocks_of

# A source is a rule if chance would give all its votes one choice less often than this.
_BY_CHANCE = 0.01
# Precise rules tend to be narrow, and in accord with the others. These bonuses mostly break ties.
_NARROWNESS, _ACCORD = 0.1, 0.15
# A rule has its full weight if people confirm it this far above chance, on a scale to 1.
_CONFIRMED = 0.2
# Silence may also mean that a source never saw the row, so its log likelihood ratio has this bound.
_MOST_SILENCE = 1.0


@dataclass(frozen=True)
class Rules(State):
    """`sources` marks the rules, and `weights` has each source's weight in the count.

    `chosen` is rules x classes, and so is `silence`: the log probability of not firing.
    """

    sources: Mask
    weights: Floats
    chosen: Mask
    silence: Floats

    def __post_init__(self) -> None:
        self._check_shapes(
            sources="sources", weights="sources", chosen="rules classes", silence="rules classes"
        )
        if self.sources.dtype != bool or self.sources.sum() != len(self.chosen):
            raise ValueError("Rules.sources does not mark as many rules as it has.")

    @classmethod
    def fit(cls, rows: Rows[Annotations], given: Any, n_rows: int) -> Self:
        """`given` is sparse sources x choices, and counts the votes on the `n_rows` rows."""
        members, n_votes = rows.sample.labels.members, given.sum(axis=1)
        usual, shares = np.asarray(given.argmax(axis=1)).ravel(), given.sum(axis=0) / n_votes.sum()
        rules = (np.diff(given.indptr) == 1) & (shares[usual] ** n_votes < _BY_CHANCE)
        rules &= usual < len(members)
        chosen, weights = members[usual[rules]], np.ones(len(rules))
        if not rules.any():
            return cls(rules, weights, chosen, np.zeros(chosen.shape))
        accord, overlap, seen, totals = sum_blocks_of(rows, lambda votes: _witness(votes, rules))
        bonus = _NARROWNESS * np.log(n_rows / n_votes[rules]).clip(0)
        bonus += _ACCORD * (accord + 1) / (overlap + 3)
        # Rules that vote for sets tie on many rows, and a bonus would give all those to one class.
        weights[rules] = (1 + bonus * (chosen.sum(axis=1) == 1)) * _trust(chosen, seen, totals)
        return cls(rules, weights, chosen, np.log1p(-(seen / (totals + 5)).clip(max=0.9)))

    def people(self, votes: Annotations) -> Annotations:
        """The other sources' votes."""
        return votes.only(~self.sources[votes.sources]) if len(self.chosen) else votes

    def share(self, votes: Annotations) -> Floats:
        """The rules' share of each row's weight."""
        total = votes.by_row(self.weights).clip(1e-9)
        share: Floats = votes.by_row(self.weights * self.sources) / total
        return share

    def log_likelihoods(self, votes: Annotations) -> Floats | float:
        """Rows x classes: what the rules that did not fire say."""
        if not self.silence.any():
            return 0.0
        fired = votes.table(votes.sources, len(self.sources))[:, np.flatnonzero(self.sources)]
        logs = self.silence.sum(axis=0) - fired @ self.silence
        return np.asarray((logs - logs.max(axis=1, keepdims=True)).clip(-_MOST_SILENCE))


def _witness(votes: Annotations, rules: Mask) -> list[Floats]:
    """For each rule, its share of the other votes on its rows, and how many rows have any.

    Then people's shares of the classes, summed over each rule's rows and over all rows.
    """
    others = votes.counts[votes.rows] - 1
    accord = (votes.support(votes.tallies()) - 1) / others.clip(1)
    shares = sum_to_one(votes.tallies(~rules))
    seen = votes.table(votes.sources, len(rules)).T @ shares
    sums = votes.by_source(accord), votes.by_source(others > 0), seen
    return [*(one[rules] for one in sums), shares.sum(axis=0)]


def _trust(chosen: Mask, seen: Floats, totals: Floats) -> Floats:
    """1, unless people show that a rule says nothing."""
    agreed, met = (chosen * seen).sum(axis=1), seen.sum(axis=1)
    overall = (chosen * totals).sum(axis=1)
    # How much more people choose its label where it fires than elsewhere: 1 for a perfect rule, 0
    # for somebody who gives one answer to everything, and 1/2 if there are no people to ask.
    base = np.minimum((overall - agreed + 1) / (totals.sum() - met + 2), 0.95)
    lift = ((agreed - met * base) / (1 - base) + 2) / (met + 4)
    # One answer to everything is no evidence, but it does no harm if most rows are of that class.
    harmless = np.interp(overall / max(totals.sum(), 1), [0.55, 0.65], [0, 1])
    trust: Floats = np.maximum(lift / _CONFIRMED, harmless).clip(0.01, 1)
    return trust
