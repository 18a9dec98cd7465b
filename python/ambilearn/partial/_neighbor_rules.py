"""The two ways in which a new row is classified from its nearest training rows."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.utils import gen_batches

from .._blocks.graphs import as_graph, sum_to_one
from .._blocks.neighbors import NeighborIndex
from .._utils.state import State
from .._utils.types import Floats, Indices, Mask
from ..ops._neighbor_weights import neighbor_weights


@dataclass(frozen=True)
class NeighborVote(State):
    """PL-KNN's rule: each neighbour votes for all its candidates, the nearer the more."""

    search: NeighborIndex
    candidates: Mask

    def __post_init__(self) -> None:
        self._check_shapes(candidates="rows labels")
        if len(self.candidates) != self.search.rows.shape[0]:
            raise ValueError("NeighborVote needs the candidates of every training row.")

    def predict(self, X: Floats | None = None) -> Floats:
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
        labels: Any = self.labels
        if (
            len(labels) != self.search.rows.shape[0]
            or labels.dtype.kind != "i"
            or not ((labels >= 0) & (labels < self.n_classes)).all()
        ):
            raise ValueError("NeighborReconstruction needs a known class for every training row.")

    def predict(self, X: Floats) -> Floats:
        """Return minus the length of what each class leaves unexplained."""
        indices = self.search.find(X).indices
        weights = neighbor_weights(X, self.search.rows, indices)
        lengths = np.linalg.norm(X.astype(np.float64), axis=1, keepdims=True)
        scores = np.tile(-lengths, self.n_classes)
        row_size = indices.shape[1] * (X.shape[1] + indices.shape[1])
        for block in gen_batches(len(X), max(1, 2**18 // row_size)):
            labels = self.labels[indices[block]]
            # Entry (i, j, l) is the weight of row i's neighbour l if it has neighbour j's class.
            class_weights = (labels[:, :, None] == labels[:, None, :]) * weights[block, None, :]
            errors = class_weights @ self.search.rows[indices[block]] - X[block, None, :]
            np.put_along_axis(scores[block], labels, -np.linalg.norm(errors, axis=2), axis=1)
        return scores
