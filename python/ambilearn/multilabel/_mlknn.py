"""ML-kNN: Bayes' rule on the number of neighbours that carry each label."""

from dataclasses import KW_ONLY, dataclass, replace
from typing import ClassVar

import numpy as np
from scipy.special import expit

from .._blocks.label_counts import constant_scores, varying_labels
from .._blocks.neighbors import NeighborIndex
from .._blocks.rows import row_blocks
from .._utils.progress import Report
from .._utils.state import State
from .._utils.types import Floats, Indices, Mask, MatrixLike
from ..base._model import with_parameters
from ..base._multilabel import MultiLabelModel
from ..base._rules import one_of, positive


@dataclass(frozen=True)
class VoteCounts(State):
    """The training rows and labels, and each label's log-odds for each number of votes."""

    search: NeighborIndex
    labels: Mask
    log_odds: Floats

    def __post_init__(self) -> None:
        self._check_shapes(labels="rows labels", log_odds="votes labels")
        if self.labels.dtype != bool or len(self.labels) != self.search.rows.shape[0]:
            raise ValueError("VoteCounts needs boolean labels for every training row.")


@with_parameters
class MLKNN(MultiLabelModel):
    """Multi-label k nearest neighbours.

    For each label, the training rows show how often a row with and a row without it has j of its
    k neighbours carrying it. A new row's score is the posterior log-odds given its own j. Fitting
    costs ``rows^2 x features``. Ties go to the lowest index, and a training row is not
    its own neighbour.

    Parameters
    ----------
    n_neighbors : int, default=10
        k; at most the number of other rows.
    smoothing : float, default=1.0
        s, the count added to every cell of the priors and likelihoods.
    $at_least_one False
    $scaling
    $search_mode
    $verbose

    References
    ----------
    M.-L. Zhang and Z.-H. Zhou, "ML-KNN: A lazy learning approach to multi-label learning",
    Pattern Recognition 40, 2007.

    Examples
    --------
    >>> X = [[0], [1], [2], [10], [11], [12]]
    >>> Y = [[1, 0], [1, 0], [1, 0], [0, 1], [0, 1], [0, 1]]
    >>> MLKNN(n_neighbors=2).fit(X, Y).predict([[1.5], [9]]).tolist()
    [[1, 0], [0, 1]]
    """

    accepts_sparse = _distances_only = True
    auto_scaling = "minmax"
    parameter_rules: ClassVar = {"mode": one_of("exact", "approximate"), "smoothing": positive}

    n_neighbors: int = 10
    _: KW_ONLY
    smoothing: float = 1.0
    at_least_one: bool | str = False
    scaling: str | None = "auto"
    mode: str = "exact"
    verbose: bool = False

    def predict_proba(self, X: MatrixLike) -> Floats:
        """Return the probability of each label, of shape (n_rows, n_labels)."""
        return expit(self.decision_function(X))

    def _fit(self, rows: Floats, labels: Floats, report: Report) -> None:
        index, (neighbors, _) = NeighborIndex.fit_find(rows, self.n_neighbors, self.mode, 0, report)
        present = labels == 1
        # counts[c, j, label]: rows of class c (absent, present) that get j votes for the label.
        counts = np.zeros((2, neighbors.shape[1] + 1, labels.shape[1]))
        for block in row_blocks(len(labels)):
            cells = (present[block], _votes(neighbors[block], present), np.arange(labels.shape[1]))
            flat = np.ravel_multi_index(cells, counts.shape).ravel()
            counts += np.bincount(flat, minlength=counts.size).reshape(counts.shape)
        prior = counts.sum(axis=1, keepdims=True) + self.smoothing
        counts += self.smoothing
        joint = np.log(prior) + np.log(counts) - np.log(counts.sum(axis=1, keepdims=True))
        log_odds = np.where(varying_labels(labels), joint[1] - joint[0], constant_scores(labels))
        self.votes_ = VoteCounts(index, present, log_odds)

    def _decide(self, rows: Floats) -> Floats:
        known = self.votes_
        count = len(known.log_odds) - 1
        found = replace(known.search, n_neighbors=max(count, 1)).find(rows).indices[:, :count]
        return np.take_along_axis(known.log_odds, _votes(found, known.labels), axis=0)


def _votes(neighbors: Indices, present: Mask) -> Indices:
    votes = np.zeros((len(neighbors), present.shape[1]), np.int32)
    for column in neighbors.T:
        votes += present[column]
    return votes
