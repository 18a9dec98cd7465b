"""One round of EM over votes, in a single pass."""

from typing import NamedTuple

import numpy as np

from .._labels.annotations import Annotations
from .._utils.types import Floats, Indices
from ._rows import sparse_rows
from ._runtime import core, native


class Likelihood(NamedTuple):
    """A vote adds ``scales[source] * log_table[cell]`` to its row's logits.

    A row's log prior is the mean of its voters' `log_priors`, which are sources x classes.
    """

    cells: Indices
    log_table: Floats
    scales: Floats
    log_priors: Floats


class Anchor(NamedTuple):
    """This `share` of a posterior is the fourth power of the smoothed tally."""

    share: float
    smoothing: Floats


class VoteSums(NamedTuple):
    """The posteriors of the rows that have votes, summed.

    `counts` is cells x classes, and `seen` sources x classes. `right` is each source's expected
    number of right votes, and `total` each class's expected number of rows.
    """

    counts: Floats
    seen: Floats
    right: Floats
    total: Floats
    log_likelihood: float


def sum_votes(votes: Annotations, likelihood: Likelihood, anchor: Anchor | None = None) -> VoteSums:
    """Sum the posteriors, in O(votes x classes) and without storing them.

    The posterior of a verified row is its class. Every number of threads gives the same bits.
    """
    n_sources, n_classes = likelihood.log_priors.shape
    anchor = anchor or Anchor(0.0, np.ones(n_classes))
    shapes = likelihood.log_table.shape, (n_sources, n_classes), n_sources, n_classes
    counts, seen, right, total = map(np.zeros, shapes)
    log_likelihood = native(core.sum_votes)(
        votes.starts,
        votes.sources,
        votes.choices,
        likelihood.cells,
        votes.verified,
        sparse_rows(votes.splits),
        likelihood.log_table,
        likelihood.scales,
        likelihood.log_priors,
        anchor.smoothing,
        anchor.share,
        counts,
        seen,
        right,
        total,
    )
    return VoteSums(counts, seen, right, total, log_likelihood)
