"""Do the sources err independently, given the true class?

Sources that copy each other agree on their mistakes, and a likelihood then takes them for the best.
The votes alone cannot tell such a bloc from a group of experts. So where sources depend on each
other, the count decides, which is never far wrong.
"""

from typing import Any

import numpy as np
from scipy import sparse

from ..._blocks.rows import draw
from ..._labels.annotations import Annotations
from ..._utils.types import Floats, Indices

# The check reads at most about this many votes, and pairs of votes on one row.
_MOST_VOTES, _MOST_PAIRS = 60_000, 2_000_000
_DRAWS = 8
# Two sources that share n rows may agree by chance on this many times sqrt(n) more of them.
_BY_CHANCE = 0.8
# The excess of agreement at which the likelihood begins to lose its say, and has lost it.
_SUSPECT, _CLEAR = 0.006, 0.010


def rows_to_check(votes: Annotations, random: np.random.Generator) -> Indices:
    """Some of the rows that have several votes."""
    rows = np.flatnonzero(votes.counts > 1)
    counts = votes.counts[rows].astype(np.float64)
    load = max(counts.sum() / _MOST_VOTES, np.sum(counts**2) / _MOST_PAIRS, 1)
    return rows[draw(len(rows), int(len(rows) / load), random)]


def excess_agreement(votes: Annotations, posterior: Floats, random: np.random.Generator) -> float:
    """The share of the pairs of votes that agree for a reason other than the class.

    Draws the classes from the posterior, and shuffles each source's votes within each class. That
    keeps the sources' confusions, and removes all else that they share.
    """
    shared = _agreements(votes, np.zeros_like(votes.choices))
    if not shared.nnz:
        return 0.0
    excess, bounds = _agreements(votes, votes.choices), posterior.cumsum(axis=1)[:, :-1]
    for _ in range(_DRAWS):
        classes = (random.random((votes.n_rows, 1)) > bounds).sum(axis=1)
        keys = votes.sources * len(votes.classes) + classes[votes.rows]
        shuffled = np.empty_like(votes.choices)
        shuffled[keys.argsort()] = votes.choices[(keys + random.random(len(keys)) / 2).argsort()]
        excess = excess - _agreements(votes, shuffled) / _DRAWS
    return float((excess - _BY_CHANCE * shared.sqrt()).data.clip(0).sum() / shared.sum())


def dependence(votes: Annotations, posterior: Floats, random: np.random.Generator) -> float:
    """From 0, if the sources may be independent, to 1, if they clearly are not."""
    return float(np.interp(excess_agreement(votes, posterior, random), [_SUSPECT, _CLEAR], [0, 1]))


def _agreements(votes: Annotations, choices: Indices) -> Any:
    """For each pair of sources, the rows on which they make the same choice."""
    distinct, places = np.unique(votes.rows * len(votes.members) + choices, return_inverse=True)
    shape = len(votes.source_names), len(distinct)
    said = sparse.csr_array((np.ones(len(places)), (votes.sources, places)), shape=shape)
    return sparse.csr_array(sparse.triu(said @ said.T, k=1))
