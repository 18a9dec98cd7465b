"""The pass over the votes in NumPy and SciPy. Unlike the kernel, it stores posteriors."""

import numpy as np
from scipy import sparse
from scipy.special import logsumexp

from ambilearn._labels.annotations import Annotations
from ambilearn.ops._votes import Anchor, Likelihood, VoteSums


def sum_votes(votes: Annotations, likelihood: Likelihood, anchor: Anchor) -> VoteSums:
    cells, log_table, scales, log_priors = likelihood
    voted, rows = np.unique(votes.rows, return_inverse=True)

    def marks(
        columns: np.ndarray, width: int, values: np.ndarray | float = 1.0
    ) -> sparse.csr_array:
        values = np.broadcast_to(values, len(rows))
        return sparse.csr_array((values, (rows, columns)), shape=(len(voted), width))

    sources = marks(votes.sources, len(log_priors))
    logits = marks(cells, len(log_table), scales[votes.sources]) @ log_table
    logits += sources @ log_priors / np.bincount(rows)[:, None]
    evidence = logsumexp(logits, axis=1)
    splits = votes.members / votes.members.sum(axis=1, keepdims=True)
    tallies = marks(votes.choices, len(splits)) @ splits
    count = np.square(np.square(tallies + anchor.smoothing))
    posterior = (1 - anchor.share) * np.exp(logits - evidence[:, None])
    posterior += anchor.share * count / count.sum(axis=1, keepdims=True)

    known = np.flatnonzero(votes.verified[voted] >= 0)
    classes = votes.verified[voted][known]
    posterior[known], evidence[known] = np.eye(splits.shape[1])[classes], logits[known, classes]
    right = np.einsum("vc,vc->v", posterior[rows], votes.members[votes.choices])
    return VoteSums(
        marks(cells, len(log_table)).T @ posterior,
        sources.T @ posterior,
        np.bincount(votes.sources, right, len(log_priors)),
        posterior.sum(axis=0),
        float(evidence.sum()),
    )
