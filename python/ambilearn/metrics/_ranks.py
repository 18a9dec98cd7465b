"""Where the relevant labels stand in each row's ranking: what the ranking measures share.

scikit-learn ranks row by row in Python and has no unknown entries, so it is the tests' oracle.
"""

from dataclasses import dataclass

import numpy as np

from .._utils.cached import cached_property
from .._utils.types import Array, Floats, Indices, Mask

_BLOCK_CELLS = 1 << 17  # a block's temporaries stay in cache


@dataclass(frozen=True)
class Ranks:
    """One entry for each relevant (row, label), by row and then from best to worst."""

    n_known: Indices  # for each row
    row: Indices
    place: Indices  # from 1
    irrelevant_above: Indices  # with a greater score
    irrelevant_tied: Indices

    @cached_property
    def n_relevant(self) -> Indices:
        return np.bincount(self.row, minlength=len(self.n_known))

    @cached_property
    def n_pairs(self) -> Indices:
        """The number of (relevant, irrelevant) pairs in each row."""
        return self.n_relevant * (self.n_known - self.n_relevant)

    @cached_property
    def place_among_relevant(self) -> Indices:
        first = np.cumsum(self.n_relevant) - self.n_relevant
        return np.arange(1, len(self.row) + 1) - first[self.row]

    def row_sums(self, values: Array) -> Floats:
        return np.bincount(self.row, values, minlength=len(self.n_known)).astype(np.float64)


def rank_labels(truth: Array, scores: Array) -> Ranks:
    """Rank each row's known labels by falling score; of equal scores, the later column first."""
    step = max(1, _BLOCK_CELLS // truth.shape[1])
    blocks = [
        _rank_block(truth[start : start + step, ::-1], scores[start : start + step, ::-1], start)
        for start in range(0, len(truth), step)
    ]
    return Ranks(*map(np.concatenate, zip(*blocks, strict=True)))


def top_entries(scores: Array, known: Mask, k: int) -> Mask:
    """Mark the `k` best known entries of each row; of equal scores, the earlier ones."""
    if k >= scores.shape[1]:
        return known
    scores = np.where(known, scores, -np.inf)
    threshold = np.partition(scores, -k, axis=1)[:, [-k]]
    above, tied = scores > threshold, (scores == threshold) & known
    room = k - above.sum(axis=1)
    crowded = np.flatnonzero(tied.sum(axis=1) > room)
    tied[crowded] &= tied[crowded].cumsum(axis=1) <= room[crowded, None]
    return np.asarray(above | tied)


def _rank_block(truth: Array, scores: Array, first_row: int) -> tuple[Array, ...]:
    width = truth.shape[1]
    unknown = np.isnan(truth)
    keys = -scores
    keys[unknown] = np.nan  # sorts last, and ties with nothing
    ordered = np.sort(keys, axis=1)
    starts_tie = np.ones(keys.shape, dtype=bool)
    starts_tie[:, 1:] = ordered[:, 1:] != ordered[:, :-1]
    # The stable sort is several times slower, and only equal scores need it.
    order = np.argsort(keys, axis=1, kind=None if starts_tie.all() else "stable")
    relevant = np.flatnonzero(np.take_along_axis(truth == 1, order, axis=1))
    row, place = np.divmod(relevant, width)

    def irrelevant_before(cell: Array) -> Array:
        return np.asarray(cell - np.searchsorted(relevant, cell))

    bounds = np.append(np.flatnonzero(starts_tie), keys.size)
    tie = np.searchsorted(bounds, relevant, side="right")
    before_tie = irrelevant_before(bounds[tie - 1])
    return (
        width - unknown.sum(axis=1),
        first_row + row,
        place + 1,
        before_tie - irrelevant_before(row * width),
        irrelevant_before(bounds[tie]) - before_tie,
    )
