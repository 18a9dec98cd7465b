"""Candidate sets: each row's confidences move towards what the other rows predict for it.

Several runs go side by side, in arrays of rows x runs x classes, so that a round of all of them
takes one product for each kernel.
"""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self, TypeAlias

import numpy as np
from scipy import sparse

from ..._blocks.confidences import uniform_confidences
from ..._utils.cached import cached_property
from ..._utils.types import Array, Csr, Floats, Indices, Mask
from ...ops._simplex import project_runs
from ..members.fits import Fit, mix, toward
from ..rows.duplicates import find_keys
from ..rows.groups import sum_by
from ..rows.part import Part

# Ridge regression shrinks its outputs. Doubling them lets a clear lead become a decision.
_GAIN = 2.0
# A candidate set is pulled towards equal shares as if it had this many more rows, already equal.
_SET_PRIOR_ROWS = 5
# Fewer labels say nothing of a rate of flips.
_FEWEST_LABELS, _LONE_SHARE = 50, 0.95

Sums: TypeAlias = list[list[Floats]]


class PriorCorrection(NamedTuple):
    """How strongly to stop a frequent label from swallowing its rarer companions.

    `mass` pulls each class's total confidence towards its share of the candidates. `sharing` pulls
    the labels of one candidate set towards equal shares of the rows that have this set.
    """

    mass: float = 0.0
    sharing: float = 0.0


@dataclass(frozen=True)
class CandidateSets:
    """One part's labels. A verified row has one candidate, in place of those that it was `given`.

    A run does not see the candidates of the rows that `hidden` (rows x runs, or rows x 1) marks.
    Those rows follow their own scores over all classes, which is nearly like leaving them out.
    """

    mask: Mask
    verified: Mask
    given: Mask
    hidden: Mask

    @classmethod
    def of(cls, mask: Mask, verified: Indices) -> Self:
        """`verified` has each row's class, or -1."""
        known, truth = verified >= 0, verified[:, None] == np.arange(mask.shape[1])
        candidates = np.where(known[:, None], truth, mask) if known.any() else mask
        return cls(candidates, known, mask, np.c_[known & False])

    def among(self, classes: Mask) -> Self:
        """The same for some classes, which include every candidate."""
        if classes.all():
            return self
        mask, given = (one.compress(classes, axis=1) for one in (self.mask, self.given))
        return replace(self, mask=mask, given=given)

    def __len__(self) -> int:
        return len(self.mask)

    def take(self, rows: Indices) -> Self:
        return type(self)(self.mask[rows], self.verified[rows], self.given[rows], self.hidden[rows])

    def hiding(self, hidden: Mask) -> Self:
        """Not `replace`, which would forget what has been computed from the mask."""
        sets = copy(self)
        vars(sets)["hidden"] = hidden
        return sets

    @cached_property
    def are_ambiguous(self) -> bool:
        """Whether any row has a choice."""
        return bool(np.count_nonzero(self.mask) > len(self.mask))

    @property
    def are_labels(self) -> bool:
        """Whether nearly every row has one label, or none. Then they may have been flipped."""
        sizes = self.given.sum(axis=1)
        sizes = sizes[sizes < self.given.shape[1]]
        return bool(len(sizes) >= _FEWEST_LABELS and np.mean(sizes <= 1) >= _LONE_SHARE)

    @cached_property
    def uniform(self) -> Floats:
        return uniform_confidences(self.mask).astype(np.float32)

    @cached_property
    def sparse_uniform(self) -> Csr:
        return sparse.csr_array(self.uniform).astype(np.float64)

    @cached_property
    def keys(self) -> Array:
        """Equal for equal sets."""
        packed = np.ascontiguousarray(np.packbits(self.mask, axis=1))
        return packed.view(f"S{packed.shape[1]}").ravel()


@dataclass(frozen=True)
class Candidates:
    """The `Observations` of candidate sets, with one run for each of the `corrections`.

    With U uniform over each row's candidates, and L the members' scores under their `shares`, a
    round moves the confidences P towards the projection onto the candidates of

        2 L (mean U / mean P)^mass - sharing (sum of P - U over the n rows with this set) / (n + 5)

    `totals` has the sums for the two means. `excess` has n and the sum of P - U for each of the
    `sets`, which are the sample's. Other sets are too rare to be pulled. These sums move by
    `damping` times the step of the confidences.
    """

    shares: Floats
    corrections: Sequence[PriorCorrection]
    step: float
    sets: Array
    totals: Sequence[Floats] = ()
    excess: Sequence[Floats] = ()
    damping: float = 1.0
    settled = False

    def uniform(self, sets: CandidateSets) -> Floats:
        """The first confidences. Those of a hidden row are the classes' priors."""
        shown = self._shown(sets)
        priors = self._shown_totals(sets) / shown.sum(axis=0).clip(1)
        first = np.repeat(sets.uniform[:, None], len(priors), axis=1)
        for run, own in enumerate(priors):
            first[shown[:, run, 0] == 0, run] = own
        return first.reshape(len(shown), -1)

    def observe(self, part: Part[CandidateSets], scores: list[Floats]) -> tuple[Floats, Sums]:
        sets, shown = part.labels, self._shown(part.labels)
        mass, sharing = np.array(self.corrections, np.float32).T[:, :, None]
        values = mix(self.shares, scores).reshape(*shown.shape[:2], -1)
        values *= 1 + (_GAIN - 1) * shown
        if self.totals:
            n_shown, n_rows, found, uniform = self.totals
            values *= ((uniform / n_shown.clip(1) + 1e-9) / (found / n_rows + 1e-9)) ** mass
        if self.excess:
            places, (n_shown, excess) = find_keys(self.sets, sets.keys), self.excess
            pulls = sharing * excess / (n_shown + _SET_PRIOR_ROWS)
            values -= pulls[places] * (shown * (places >= 0)[:, None, None])
        targets = project_runs(values.reshape(len(values), -1), sets.mask, shown[:, :, 0] == 0)
        return targets, self.sums(sets, targets)

    def sums(self, sets: CandidateSets, targets: Floats) -> Sums:
        """One part's `totals` and `excess`, as far as the corrections need them."""
        totals, excess = [], []
        if any(map(any, self.corrections)):
            shown = self._shown(sets)
            confidences = targets.reshape(*shown.shape[:2], -1)
            terms = shown, np.ones(len(shown)), confidences
            totals = [values.sum(axis=0, dtype=np.float64) for values in terms]
            totals.append(self._shown_totals(sets))
            if len(self.sets):
                places = find_keys(self.sets, sets.keys)
                gained = (confidences - sets.uniform[:, None]) * shown
                excess = [sum_by(places, len(self.sets), values) for values in (shown, gained)]
        return [totals, excess]

    def updated(self, sums: Sums, sample: Part[Any], fits: Sequence[Fit]) -> Self:
        totals, excess = (
            [toward(*pair, self.damping * self.step) for pair in zip(old or new, new, strict=True)]
            for old, new in zip((self.totals, self.excess), sums, strict=True)
        )
        return replace(self, totals=totals, excess=excess)

    def on_more_rows(self, factor: float) -> Self:
        """For whole steps on so many times the rows. The sums would swing to and fro in those."""
        totals, excess = ([factor * one for one in own] for own in (self.totals, self.excess))
        return replace(self, step=1.0, totals=totals, excess=excess, damping=0.5)

    def _shown_totals(self, sets: CandidateSets) -> Floats:
        """Runs x classes: the sums of U over the rows that a run sees."""
        return np.asarray((sets.sparse_uniform.T @ self._shown(sets)[:, :, 0]).T)

    def _shown(self, sets: CandidateSets) -> Floats:
        shown = np.broadcast_to(~sets.hidden, (len(sets.mask), len(self.corrections)))
        return shown[:, :, None].astype(np.float32)
