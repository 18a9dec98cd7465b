"""Do the sources agree as often as their model says?

Sources that copy each other agree more. They share their mistakes, and a likelihood then takes them
for the best. The votes alone cannot tell such a bloc from a group of experts, so the count decides.

Sources that mostly guess agree less, because a fit that is anchored to the count flatters them.
Their likelihood is then tempered.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from ..._blocks.rows import draw
from ..._labels.annotations import Annotations
from ..._utils.types import Csr, Floats, Indices

# The check reads at most about this many votes, and pairs of votes on one row.
_MOST_VOTES, _MOST_PAIRS = 60_000, 2_000_000
_DRAWS = 8
# Two sources that share n rows may agree by chance on this many times sqrt(n) more of them.
_BY_CHANCE = 0.8
# The excess of agreement at which the likelihood begins to lose its say, and has lost it.
_SUSPECT, _CLEAR = 0.006, 0.010


class Agreement(NamedTuple):
    """`dependence` runs from 0, if the sources may be independent, to 1, if they clearly are not.

    `power` is for the likelihood. It is 1 unless the sources agree less than it expects.
    """

    dependence: float
    power: float


def rows_to_check(
    n_votes: Indices, random: np.random.Generator, most_votes: int = _MOST_VOTES
) -> Indices:
    """Some of the rows that have several votes. `n_votes` has the number on each row."""
    rows = np.flatnonzero(n_votes > 1)
    counts = n_votes[rows].astype(np.float64)
    load = max(counts.sum() / most_votes, np.sum(counts**2) / _MOST_PAIRS, 1)
    return rows[draw(len(rows), int(len(rows) / load), random)]


def check_agreement(
    votes: Annotations, posterior: Floats, random: np.random.Generator, unit: float = 1.0
) -> Agreement:
    """Compare each pair of sources' agreement with that of shuffled votes.

    Draws the classes from the posterior, and shuffles each source's votes within each class. That
    keeps the sources' confusions, and removes all else that they share. The excess is measured in
    this `unit`.
    """
    shared = agreements(votes, np.zeros_like(votes.choices))
    if not shared.nnz:
        return Agreement(0.0, 1.0)

    def shuffled(classes: Indices) -> Any:
        keys = votes.sources * len(votes.classes) + classes[votes.rows]
        choices = np.empty_like(votes.choices)
        choices[keys.argsort(kind="stable")] = votes.choices[
            (keys + random.random(len(keys)) / 2).argsort()
        ]
        return agreements(votes, choices)

    bounds = posterior.cumsum(axis=1)[:, :-1]
    draws = ((random.random((votes.n_rows, 1)) > bounds).sum(axis=1) for _ in range(_DRAWS))
    observed = agreements(votes, votes.choices)
    expected: Any = sum(map(shuffled, draws)) / _DRAWS
    excess = (observed - expected - _BY_CHANCE * shared.sqrt()).data.clip(0).sum() / shared.sum()
    # Agreement beyond chance is about the product of two sources' skills. One standard error is
    # granted to both sides.
    chance = shuffled(np.zeros(votes.n_rows, np.intp)).sum()
    found, due = (
        max(one.sum() - chance, 0) + np.sqrt(shared.sum()) / 2 for one in (observed, expected)
    )
    return Agreement(
        float(np.interp(excess / unit, [_SUSPECT, _CLEAR], [0, 1])),
        float(min(found / due, 1) ** 0.5),
    )


def agreements(votes: Annotations, choices: Indices) -> Any:
    """For each pair of sources, the rows on which they make the same choice."""
    marks = said(votes, choices)
    return sparse.csr_array(sparse.triu(marks @ marks.T, k=1))


def said(votes: Annotations, choices: Indices) -> Csr:
    """Sources x votes. A source's vote is marked at the first equal vote on its row."""
    keys = votes.rows * len(votes.members) + choices
    _, first, places = np.unique(keys, return_index=True, return_inverse=True)
    shape = len(votes.source_names), len(keys)
    return sparse.csr_array((np.ones(len(keys)), (votes.sources, first[places])), shape=shape)
