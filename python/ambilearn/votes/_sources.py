"""What the votes alone tell of their sources: which are rules, and which copy each other."""

import numpy as np
from scipy import sparse

from .._labels.votes import Votes
from .._utils.types import Floats, Mask

# Sources whose votes correlate more than this begin to count as one.
_ALIKE = 0.7
# Copies are looked for among about this many pairs of votes.
_PAIRS = 2e7


def find_rules(votes: Votes) -> Mask:
    """Which sources always make the same choice, too often for chance to explain it."""
    n_sources, width = len(votes.source_names), len(votes.members)
    sources, choices = np.divmod(np.unique(votes.sources * width + votes.choices), width)
    shares = np.bincount(votes.choices, minlength=width) / len(votes.choices)
    chances = np.ones(n_sources)
    chances[sources] = shares[choices] ** np.bincount(votes.sources)[sources]
    rules: Mask = (np.bincount(sources, minlength=n_sources) == 1) & (chances < 0.01)
    return rules


def source_weights(votes: Votes) -> Floats:
    """Return 1 for a source of its own, and 1/k for each of k copies.

    Copies agree on their mistakes too, and would be taken for the best sources.
    """
    n_sources, width = len(votes.source_names), len(votes.members)
    step = int(np.sum(votes.counts.astype(np.float64) ** 2) // _PAIRS) + 1
    kept = votes.rows % step == 0
    sources, choices, n_rows = votes.sources[kept], votes.choices[kept], votes.n_rows / step
    places = np.unique(votes.rows[kept] * width + choices, return_inverse=True)[1]
    ones = np.ones(len(sources))
    said = sparse.csr_array((ones, (sources, places)), shape=(n_sources, len(places) + 1))
    totals = sparse.csr_array((ones, (sources, choices)), shape=(n_sources, width))
    spreads = (said**2).sum(axis=1) - (totals**2).sum(axis=1) / n_rows
    shared = sparse.triu(said @ said.T, k=1, format="coo")
    # The 2 keeps sources with a handful of votes from being taken for copies.
    scale = np.sqrt(spreads.clip(0)[shared.row] * spreads.clip(0)[shared.col]) + 2
    near = shared.data > _ALIKE * scale
    first, second = shared.row[near], shared.col[near]
    by_chance = (totals[first] * totals[second]).sum(axis=1) / n_rows
    likeness = (((shared.data[near] - by_chance) / scale[near] - _ALIKE) / (1 - _ALIKE)).clip(0, 1)
    copies = sum(np.bincount(side, likeness, n_sources) for side in (first, second))
    weights: Floats = 1 / (1.0 + np.asarray(copies))
    return weights
