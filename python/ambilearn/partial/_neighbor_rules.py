"""The two ways in which a new row is classified from its nearest training rows."""

from dataclasses import dataclass

import numpy as np
from sklearn.utils.extmath import row_norms

from .._blocks.graphs import as_graph, sum_to_one
from .._blocks.neighbors import NeighborIndex
from .._utils.state import State
from .._utils.types import Floats, Indices, Mask, Matrix
from ..ops._neighbors import neighbor_weights


@dataclass(frozen=True)
class NeighborVote(State):
    """PL-KNN's rule: each neighbour votes for all its candidates, the nearer the more."""

    search: NeighborIndex
    candidates: Mask

    def __post_init__(self) -> None:
        self._check_shapes(candidates="rows labels")
        if len(self.candidates) != self.search.rows.shape[0]:
            raise ValueError("NeighborVote needs the candidates of every training row.")

    def predict(self, X: Matrix | None = None) -> Floats:
        """Return each class's share of the neighbours' weight; without X, for the training rows."""
        indices, distances = self.search.find(X)
        # A lone neighbour would get no weight from the formula.
        weights = sum_to_one(1 - sum_to_one(distances), 1.0)
        graph = as_graph(indices, weights, len(self.candidates))
        votes: Floats = graph @ self.candidates.astype(np.float64)
        return votes


@dataclass(frozen=True)
class NeighborReconstruction(State):
    """IPAL's rule: the class whose neighbours do most to rebuild the row."""

    search: NeighborIndex
    labels: Indices
    n_classes: int

    def __post_init__(self) -> None:
        self._check_shapes(labels="rows", n_classes="")
        labels = self.labels
        if (
            len(labels) != self.search.rows.shape[0]
            or labels.dtype.kind != "i"
            or not ((labels >= 0) & (labels < self.n_classes)).all()
        ):
            raise ValueError("NeighborReconstruction needs a known class for every training row.")

    def predict(self, X: Matrix) -> Floats:
        """Return minus the length of what each class leaves unexplained."""
        indices = self.search.find(X).indices
        weights = neighbor_weights(X, self.search.rows, indices)
        X, labels = X.astype(np.float64), self.labels[indices]
        rows = self.search.rows.astype(np.float64, copy=False)  # or each product would convert them
        scores = np.tile(-row_norms(X)[:, None], self.n_classes)
        for label in labels.T:  # the class of each row's first neighbour, then of its second, ...
            own = as_graph(indices, weights * (labels == label[:, None]), len(self.labels))
            scores[np.arange(len(label)), label] = -row_norms(own @ rows - X)
        return scores
