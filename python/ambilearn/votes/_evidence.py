"""How much a vote says about its row's class, learnt from the other votes of its source."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from .._blocks.graphs import sum_to_one
from .._blocks.rows import row_blocks
from .._labels.votes import Votes
from .._utils.state import State
from .._utils.types import Floats, Indices, Mask

# The weights of the priors, in votes: of the errors, of a source's skill, and of a single cell.
_ERROR_PULL, _SKILL_PULL, _CELL_PULL = 20.0, 10.0, 10.0
# The correlation that is assumed between the votes on one row.
_OVERLAP = 0.1


@dataclass(frozen=True)
class Evidence(State):
    """For each cell, a source with one of its choices, the expected classes of its rows."""

    sources: Indices
    choices: Indices
    counts: Floats
    members: Mask
    shares: Floats

    def __post_init__(self) -> None:
        self._check_shapes(
            sources="cells",
            choices="cells",
            counts="cells classes",
            members="choices classes",
            shares="classes",
        )

    @classmethod
    def fit(cls, votes: Votes, beliefs: Floats) -> Self:
        width = len(votes.members)
        keys, cells = np.unique(votes.sources * width + votes.choices, return_inverse=True)
        counts = _sums(cells, votes.rows, len(keys), beliefs)
        shares = 1 + beliefs[votes.counts > 0].sum(axis=0)
        return cls(keys // width, keys % width, counts, votes.members, shares / shares.sum())

    def log_ratios(self, votes: Votes, beliefs: Floats | None = None) -> Floats:
        n_sources, width = len(votes.source_names), len(votes.members)
        members, shares = votes.members, self.shares
        chance = np.minimum(members @ shares, 1)
        totals = self.counts.sum(axis=1)
        hits = (self.counts * members[self.choices]).sum(axis=1)
        gains = np.bincount(self.sources, hits - totals * chance[self.choices], n_sources)
        rooms = np.bincount(self.sources, totals * (1 - chance[self.choices]), n_sources)
        usual = np.clip(gains.sum() / max(rooms.sum(), 1e-9), 0.05, 0.99)
        pooled = _sums(self.choices, np.arange(len(totals)), width, self.counts)
        errors = sum_to_one((pooled + _ERROR_PULL * shares) * ~members)
        inside = sum_to_one(members * shares)
        keys = self.sources * width + self.choices
        order = np.argsort(keys)
        result = np.zeros((votes.n_rows, len(shares)))
        for block in row_blocks(len(votes.rows), len(shares)):
            rows, sources, choices = votes.rows[block], votes.sources[block], votes.choices[block]
            wanted = sources * width + choices
            cells = order[keys.searchsorted(wanted, sorter=order).clip(max=len(keys) - 1)]
            counts = self.counts[cells] * (keys[cells] == wanted)[:, None]
            gain, room, luck = gains[sources], rooms[sources], chance[choices]
            if beliefs is not None:
                own = beliefs[rows]
                counts -= own
                gain, room = gain - (own * members[choices]).sum(axis=1) + luck, room - (1 - luck)
            skill = np.clip((gain + _SKILL_PULL * usual) / (room + _SKILL_PULL), 0.05, 0.95)
            right = (luck + (1 - luck) * skill)[:, None]
            counts += _CELL_PULL * (right * inside[choices] + (1 - right) * errors[choices])
            ratios = np.log(np.maximum(sum_to_one(counts), 1e-9) / shares)
            voted, starts = np.unique(rows, return_index=True)
            result[voted] += np.add.reduceat(ratios, starts)
        return result / (1 + _OVERLAP * (votes.counts[:, None] - 1))


def _sums(groups: Indices, rows: Indices, n_groups: int, values: Floats) -> Floats:
    """For each group, the sum of its rows of `values`."""
    chosen = sparse.coo_array((np.ones(len(rows)), (groups, rows)), shape=(n_groups, len(values)))
    return np.asarray(chosen @ values)
