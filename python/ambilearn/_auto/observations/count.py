"""The count of the votes, in which only rules have weights of their own."""

from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import numpy as np
from scipy import sparse

from ..._blocks.graphs import sum_to_one
from ..._labels.annotations import Annotations
from ..._utils.state import State
from ..._utils.types import Floats, Mask
from ..rows.part import Rows
from .rules import Rules
from .vote_blocks import sum_blocks_of

# The votes that every row gets in advance.
_PRIOR_VOTES = 0.5
# With fewer votes beside other votes, nothing is known of a source.
_CHECKED_VOTES = 10
# The priors are ignored if they are within two standard errors of equal shares.
_BIAS_MARGIN = 4.0


@dataclass(frozen=True)
class Count(State):
    """A row's shares are proportional to ``smoothing + sum of weights[source] * vote``.

    `priors` is each class's mean share, and the factors `tilts` take the sources' bias out of it.
    The `checked` sources mostly vote beside another one. `density` is the share of the sources
    that vote on a typical row.
    """

    rules: Rules
    checked: Mask
    priors: Floats
    tilts: Floats
    smoothing: Floats
    density: float

    def __post_init__(self) -> None:
        self._check_shapes(priors="classes", tilts="classes", smoothing="classes", density="")
        if self.checked.shape != self.rules.sources.shape:
            raise ValueError("The parts of Count have different sources.")

    @classmethod
    def fit(cls, rows: Rows[Annotations]) -> Self:
        width = len(rows.sample.labels.members)
        given, together, n_rows = sum_blocks_of(rows, partial(_choices, width=width))
        rules, n_votes = Rules.fit(rows, given, n_rows), given.sum(axis=1)
        totals, leanings = sum_blocks_of(rows, partial(_shares, weights=rules.weights))
        priors, people = (1 + totals) / np.sum(1 + totals), ~rules.sources
        tilts = priors ** -_panel_bias(priors, leanings[people], n_votes[people])
        # How often rules fire for a class tells of their authors, and not of the class.
        ruled = np.average(rules.sources, weights=rules.weights * n_votes)
        shares = (1 - ruled) * priors * tilts / (priors @ tilts) + ruled / len(priors)
        density = min(n_votes.sum() / n_rows / np.count_nonzero(n_votes), 1)
        checked = together >= np.maximum(_CHECKED_VOTES, n_votes / 2)
        return cls(rules, checked, priors, tilts, _PRIOR_VOTES * shares, float(density))


def vote_shares(votes: Annotations) -> Floats:
    """Each class's plain share of each row's votes; equal shares for a row with no vote."""
    return sum_to_one(votes.tallies(), 1 / len(votes.classes))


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
