"""The count of the votes, in which only rules have weights of their own.

A *rule* is a source that always makes the same choice, and otherwise abstains. Its votes have no
likelihood to speak of, since p(vote | class) is 1 for every class. So rules are only counted.
"""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy import sparse

from ..._blocks.graphs import sum_to_one
from ..._labels.annotations import Annotations
from ..._utils.state import State
from ..._utils.types import Floats, Mask
from ..rows import Rows

# A source is a rule if chance would give all its votes one choice less often than this.
_BY_CHANCE = 0.01
# Precise rules tend to be narrow, and in accord with the others. These bonuses mostly break ties.
_NARROWNESS, _ACCORD = 0.1, 0.15
# A rule has its full weight if people confirm it this far above chance, on a scale to 1.
_CONFIRMED = 0.2
# The votes that every row gets in advance.
_PRIOR_VOTES = 0.5
# With fewer votes beside other votes, nothing is known of a source.
_CHECKED_VOTES = 10
# The priors are ignored if they are within two standard errors of equal shares.
_BIAS_MARGIN = 4.0
# Shares closer than this differ by rounding.
_TIE = 1e-9


@dataclass(frozen=True)
class Count(State):
    """A row's shares are proportional to ``smoothing + sum of weights[source] * vote``.

    `priors` is each class's mean share, and the factors `tilts` take the sources' bias out of it.
    The `checked` sources mostly vote beside another one.
    `density` is the share of the sources that vote on a typical row.
    """

    rules: Mask
    checked: Mask
    weights: Floats
    priors: Floats
    tilts: Floats
    smoothing: Floats
    density: float

    def __post_init__(self) -> None:
        self._check_shapes(rules="sources", checked="sources", weights="sources")
        self._check_shapes(priors="classes", tilts="classes", smoothing="classes", density="")

    @classmethod
    def fit(cls, rows: Rows) -> Self:
        members = rows.sample.labels.members
        given, together, n_rows = rows.sum(lambda part: _choices(part.labels, len(members)))
        n_votes, usual = given.sum(axis=1), np.asarray(given.argmax(axis=1)).ravel()
        shares = given.sum(axis=0) / n_votes.sum()
        rules = (np.diff(given.indptr) == 1) & (shares[usual] ** n_votes < _BY_CHANCE)
        rules &= usual < len(members)
        weights = np.ones(len(rules))
        if rules.any():
            weights[rules] = _rule_weights(
                rows, rules, members[usual[rules]], n_votes[rules] / n_rows
            )
        totals, leanings = rows.sum(lambda part: _shares(part.labels, weights))
        priors = (1 + totals) / np.sum(1 + totals)
        tilts = priors ** -_panel_bias(priors, leanings[~rules], n_votes[~rules])
        # How often rules fire for a class tells of their authors, and not of the class.
        ruled = np.average(rules, weights=weights * n_votes)
        smoothing = _PRIOR_VOTES * (
            (1 - ruled) * priors * tilts / (priors @ tilts) + ruled / len(priors)
        )
        density = min(n_votes.sum() / n_rows / np.count_nonzero(n_votes), 1)
        checked = together >= np.maximum(_CHECKED_VOTES, n_votes / 2)
        return cls(rules, checked, weights, priors, tilts, smoothing, float(density))


def vote_shares(votes: Annotations) -> Floats:
    """Each class's plain share of each row's votes; equal shares for a row with no vote."""
    return sum_to_one(votes.tallies(), 1 / len(votes.classes))


def winners(shares: Floats) -> Floats:
    """Equal probabilities for the classes that have a row's largest share, and 0 for the others."""
    return sum_to_one(shares >= shares.max(axis=1, keepdims=True) - _TIE)


def _choices(votes: Annotations, width: int) -> list[Any]:
    """Sparse counts of sources x choices; each source's votes beside others; the voted rows."""
    places = votes.sources, np.minimum(votes.choices, width)  # sets that the sample lacks are one
    shape = len(votes.source_names) + 1, width + 1
    given = sparse.csr_array((np.ones(len(votes.rows)), places), shape=shape)
    return [given, votes.by_source(votes.counts[votes.rows] > 1), np.count_nonzero(votes.counts)]


def _shares(votes: Annotations, weights: Floats) -> list[Floats]:
    """Each class's summed shares; and for each source, its votes less the shares of its rows."""
    shares = sum_to_one(votes.tallies(weights))
    places, shape = (votes.sources, votes.choices), (len(weights), len(votes.members))
    given = sparse.csr_array((np.ones(len(votes.rows)), places), shape=shape) @ votes.splits
    return [
        shares.sum(axis=0),
        given.toarray() - votes.table(votes.sources, len(weights)).T @ shares,
    ]


def _panel_bias(priors: Floats, leanings: Floats, n_votes: Floats) -> float:
    """How much of the priors' departure from equal shares may be bias, from 0 to 1.

    Each source favours some labels, and a few sources do not cancel each other out. A tie should
    not go to a label just because one of them gives it to everything.
    """
    parts = n_votes / max(n_votes.sum(), 1)
    concentration = parts @ parts
    if not 0 < concentration < 0.99:
        return 0.0
    spread = np.sum((leanings**2).sum(axis=1) / n_votes.clip(1)) - np.count_nonzero(n_votes) / 2
    variance = max(spread, 0) / n_votes.sum() * concentration / (1 - concentration)
    return float(min(_BIAS_MARGIN * variance / (np.sum((priors - 1 / len(priors)) ** 2) + 1e-9), 1))


def _rule_weights(rows: Rows, rules: Mask, chosen: Mask, coverage: Floats) -> Floats:
    """About 1, unless the other sources show that a rule says nothing. `chosen` is its classes."""
    accord, overlap, agreed, met, totals, n_judged = rows.sum(
        lambda part: _witness(part.labels, rules)
    )
    bonus = _NARROWNESS * -np.log(coverage).clip(max=0) + _ACCORD * (accord + 1) / (overlap + 3)
    # How much more people choose its label where it fires than elsewhere: 1 for a perfect rule, 0
    # for somebody who gives one answer to everything, and 1/2 if there are no people to ask.
    base = ((chosen * totals).sum(axis=1) - agreed + 1) / (n_judged - met + 2)
    base = np.minimum(base, 0.95)
    lift = ((agreed - met * base) / (1 - base) + 2) / (met + 4)
    # One answer to everything is no evidence, but it does no harm if most rows are of that class.
    usual = (chosen * totals).sum(axis=1) / max(n_judged, 1)
    trust = np.maximum(lift / _CONFIRMED, np.interp(usual, [0.55, 0.65], [0, 1]))
    weights: Floats = (1 + bonus) * trust.clip(0.01, 1)
    return weights


def _witness(votes: Annotations, rules: Mask) -> list[Any]:
    """For each rule, its share of the other votes on its rows, and how many rows have any.

    Then the same among the sources that are no rules, with their shares and rows in all.
    """
    others = votes.counts[votes.rows] - 1
    accord = (votes.support(votes.tallies()) - 1) / others.clip(1)
    shares = sum_to_one(votes.tallies(~rules))
    judged = shares.sum(axis=1) > 0
    each = accord, others > 0, votes.support(shares), judged[votes.rows]
    return [*(votes.by_source(one)[rules] for one in each), shares.sum(axis=0), judged.sum()]
