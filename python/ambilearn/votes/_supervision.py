"""The votes together with the verified labels."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from .._blocks.graphs import sum_to_one
from .._blocks.rows import row_blocks
from .._labels.votes import Votes
from .._utils.types import Array, Floats, Indices, Mask

# Shares closer than this differ by rounding.
_TIE = 1e-9
# Real sources share their mistakes, so the posterior is too sure. The confidences that are shown
# are this power of it, mixed with at most this much of the plain shares of the votes.
_POWER, _MOST_SHARES = 0.6, 0.2


class Supervision(NamedTuple):
    """The votes, and each row's verified class or -1."""

    votes: Votes
    verified: Indices

    @property
    def labelled(self) -> Mask:
        """The rows that have a vote or a verified label."""
        return (self.votes.counts > 0) | (self.verified >= 0)

    def of_labelled(self) -> "Supervision":
        """The same without the other rows."""
        kept = np.flatnonzero(self.labelled)
        votes = replace(self.votes, n_rows=len(kept), rows=kept.searchsorted(self.votes.rows))
        return Supervision(votes, self.verified[kept])

    def shares(self) -> Floats:
        """Rows x classes: the verified label, or the shares of the votes, or else equal shares."""
        shares, checked = vote_shares(self.votes), self.verified >= 0
        shares[checked] = self.verified[checked, None] == np.arange(shares.shape[1])
        return shares


def vote_shares(votes: Votes) -> Floats:
    """Each class's share of each row's votes; equal shares for a row with no vote."""
    return sum_to_one(votes.tallies(), 1 / len(votes.classes))


def winners(shares: Floats) -> Floats:
    """1 for the classes that have a row's largest share, and 0 for the others."""
    return np.where(shares >= shares.max(axis=1, keepdims=True) - _TIE, 1.0, 0.0)


def mean_by_source(votes: Votes, values: Array) -> Floats:
    """The mean of one value for each vote; NaN for a source with no vote."""
    size = len(votes.source_names)
    counts = np.bincount(votes.sources, minlength=size)
    return np.bincount(votes.sources, values, size) / np.where(counts > 0, counts, np.nan)


def chances_of(beliefs: Floats, votes: Votes) -> Floats:
    """The belief that each vote is right."""
    right = [
        np.sum(beliefs[votes.rows[block]] * votes.members[votes.choices[block]], axis=1)
        for block in row_blocks(len(votes.rows), len(votes.classes))
    ]
    return np.concatenate([np.zeros(0), *right])


def doubts_of(beliefs: Floats, votes: Votes) -> Floats:
    """The belief that none of a row's voted labels is true; 0 for a row with no vote."""
    doubts: Floats = np.sum(beliefs * ~votes.candidates(), axis=1).clip(0, 1) * (votes.counts > 0)
    return doubts


def shown(beliefs: Floats, given: Supervision) -> Floats:
    """The confidences that users see."""
    counts = given.votes.counts[:, None]
    plain = ((counts - 1) / (counts + 4)).clip(0, _MOST_SHARES)
    mixed: Floats = (1 - plain) * sum_to_one(beliefs**_POWER) + plain * given.shares()
    return mixed
