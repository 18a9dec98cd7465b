"""The sources' records in AutoVote files of format 2. They still weigh votes; nothing fits them.

A *cell* is a source with one of its choices. The model is r = p(true class | cell), and r divided
by the classes' shares is the vote's likelihood ratio.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from ..._auto.observations.count import vote_shares
from ..._auto.rows.groups import sum_by
from ..._blocks.graphs import sum_to_one
from ..._blocks.rows import row_blocks
from ..._labels.annotations import Annotations
from ..._utils.state import State
from ..._utils.types import Floats, Indices, Mask

# The weight of the prior on how often a cell is wrong, in votes.
_PRIOR_COUNT = 10.0
# Those on how often a source is wrong, and on which class is true then, in wrong votes. The second
# is large because a mistake that has not been seen yet would otherwise seem impossible.
_PRIOR_ERRORS, _PRIOR_PATTERN = 3.0, 30.0
# Before its own record counts, a cell is wrong between these shares as often as a guess.
_BEST, _WORST = 0.02, 0.95
# The confidences are this power of the posterior, with at most this much of the votes' shares.
_POWER, _MOST_SHARES = 0.6, 0.2


@dataclass(frozen=True)
class Evidence(State):
    """The record of each cell.

    `counts` sums the believed classes of a cell's rows, and `checked` counts their verified ones.
    `members` says which classes a choice names. `weights` has one entry for each source.
    """

    sources: Indices
    choices: Indices
    counts: Floats
    checked: Floats
    members: Mask
    shares: Floats
    weights: Floats

    def __post_init__(self) -> None:
        self._check_shapes(
            sources="cells",
            choices="cells",
            counts="cells classes",
            checked="cells classes",
            members="choices classes",
            shares="classes",
            weights="sources",
        )
        for numbers, size in (self.sources, len(self.weights)), (self.choices, len(self.members)):
            if numbers.dtype.kind != "i" or not 0 <= numbers.min() <= numbers.max() < size:
                raise ValueError("Evidence names a source or a choice that it does not have.")

    def weigh(self, votes: Annotations, probabilities: Floats | None) -> Floats:
        """Return the confidences of new rows. `probabilities` is what their features say."""
        prior = self.shares if probabilities is None else probabilities
        posterior = softmax(np.log(np.maximum(prior, 1e-300)) + self._log_ratios(votes), axis=1)
        plain = ((votes.counts - 1) / (votes.counts + 4)).clip(0, _MOST_SHARES)[:, None]
        mixed: Floats = (1 - plain) * sum_to_one(posterior**_POWER) + plain * vote_shares(votes)
        return mixed

    def confusions(self) -> Floats:
        raise AttributeError("An AutoVote of ambilearn 0.1 has no confusions_. Fit it again.")

    def _log_ratios(self, votes: Annotations) -> Floats:
        """For each row and class, the sum of its votes' log likelihood ratios."""
        members, n_sources = votes.members, len(votes.source_names) + 1
        room = (1 - members @ self.shares).clip(0)
        inside, outside, usual = self._pooled(members)
        wrong = (self.counts * ~members[self.choices]).sum(axis=1)
        made = np.bincount(self.sources, wrong, n_sources)
        due = np.bincount(self.sources, self.counts.sum(axis=1) * usual[self.choices], n_sources)
        weights = np.pad(self.weights, (0, n_sources - len(self.weights)), constant_values=1)
        keys = self.sources * len(members) + self.choices
        total = np.zeros((votes.n_rows, len(self.shares)))
        for block in row_blocks(len(votes.rows), len(self.shares)):
            rows, sources, choices = votes.rows[block], votes.sources[block], votes.choices[block]
            wanted = sources * len(members) + choices
            cells = keys.searchsorted(wanted).clip(max=len(keys) - 1)
            known = (keys[cells] == wanted)[:, None]
            counts: Floats = np.where(known, self.counts[cells], 0.0)
            errors: Floats = made[sources].astype(np.float64)
            expected: Floats = due[sources].astype(np.float64)
            # A source errs a fixed multiple as often as all sources do with the same choice.
            miss = usual[choices] * (errors + _PRIOR_ERRORS) / (expected + _PRIOR_ERRORS)
            miss = miss.clip(_BEST * room[choices], _WORST * room[choices])
            slips = counts * ~members[choices]
            miss = (
                (slips.sum(axis=1) + _PRIOR_COUNT * miss) / (counts.sum(axis=1) + _PRIOR_COUNT)
            )[:, None]
            given = (1 - miss) * sum_to_one(counts - slips + _PRIOR_COUNT * inside[choices])
            given += miss * sum_to_one(slips + _PRIOR_PATTERN * outside[choices])
            given = sum_to_one(_PRIOR_COUNT * given + self.checked[cells] * known)
            ratios = weights[sources, None] * np.log(np.maximum(given, 1e-9) / self.shares)
            voted, starts = np.unique(rows, return_index=True)
            total[voted] += np.add.reduceat(ratios, starts)
        return total

    def _pooled(self, members: Mask) -> tuple[Floats, Floats, Floats]:
        """For each choice: the true classes if it is right, and if it is wrong; how often it is."""
        counts = sum_by(self.choices, len(members), self.counts)
        sizes, wrong = counts.sum(axis=1), (counts * ~members).sum(axis=1)
        room = (1 - members @ self.shares).clip(0)
        overall = np.clip(wrong.sum() / max(sizes @ room, 1e-9), 0.01, _WORST)
        return (
            sum_to_one(np.where(members, self.shares, 0.0)),
            sum_to_one(np.where(members, 0.0, counts + _PRIOR_PATTERN * self.shares)),
            (wrong + _PRIOR_COUNT * overall * room) / (sizes + _PRIOR_COUNT),
        )
