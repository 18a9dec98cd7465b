"""The models inside AutoPL files of format 1. They still predict; nothing fits them any more."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import softmax
from sklearn.utils import gen_batches

from ..._auto.single_label.classifier import spread
from ..._blocks.graphs import as_graph, sum_to_one
from ..._blocks.neighbors import NeighborIndex
from ..._blocks.scaling.scaler import Scaler
from ..._utils.state import State
from ..._utils.types import Floats, Indices, Mask
from ...ops._neighbors import neighbor_weights
from ...ops._runtime import core, native


@dataclass(frozen=True)
class Blend(State):
    """``softmax(sum_k weights[k] * models[k](scalers[k](x)))``, over the classes marked `seen`."""

    scalers: list[Scaler]
    models: list[Any]
    weights: Floats
    seen: Mask

    def __post_init__(self) -> None:
        self._check_shapes(scalers="models", models="models", weights="models", seen="labels")
        if self.seen.dtype != bool or not all(isinstance(model, State) for model in self.models):
            raise ValueError("Blend needs fitted models and a mask of classes.")

    def judge(self, X: Floats) -> tuple[Floats, Floats]:
        """Return the probability of each class. No row is unfamiliar."""
        logits = np.zeros((len(X), self.seen.sum()))
        for scaler, model, weight in zip(self.scalers, self.models, self.weights, strict=True):
            logits += weight * model.predict(scaler.transform(X))
        return spread(softmax(logits, axis=1), self.seen), np.zeros(len(X))


@dataclass(frozen=True)
class FoldAverage(State):
    """The mean of the models that were fitted to the folds."""

    models: list[Any]

    def __post_init__(self) -> None:
        if not self.models or not all(isinstance(model, State) for model in self.models):
            raise ValueError("FoldAverage needs at least one fitted model.")

    def predict(self, X: Floats) -> Floats:
        """Return the mean of the models' scores."""
        return np.asarray(sum(model.predict(X) for model in self.models) / len(self.models))


@dataclass(frozen=True)
class Forest(State):
    """Trees in the layout of `find_leaves`; row n of the sparse `votes` is leaf n's classes."""

    roots: Indices
    features: Indices
    thresholds: Floats
    children: Indices
    votes: Any

    def __post_init__(self) -> None:
        self._check_shapes(
            roots="trees",
            features="nodes",
            thresholds="nodes",
            children="nodes sides",
            votes="nodes labels",
        )
        splits, size = np.flatnonzero(self.features >= 0), len(self.features)
        if not (
            all(part.dtype == np.int32 for part in (self.roots, self.features, self.children))
            and sparse.issparse(self.votes)
            and self.children.shape[1] == 2
            and ((self.roots >= 0) & (self.roots < size)).all()
            and ((self.children[splits] > splits[:, None]) & (self.children[splits] < size)).all()
        ):
            raise ValueError("Forest has a root or a child that is out of place.")

    def predict(self, X: Floats) -> Floats:
        """Return each class's share of the trees' votes."""
        shares = np.empty((len(X), self.votes.shape[1]))
        for block in gen_batches(len(X), 32_768):
            # The trees were grown in single precision, which must not overflow.
            rows = np.clip(X[block], -1e30, 1e30).astype(np.float32, copy=False)
            leaves = find_leaves(rows, self.roots, self.features, self.thresholds, self.children)
            visits = as_graph(
                leaves, np.full(leaves.shape, 1 / len(self.roots)), len(self.features)
            )
            shares[block] = (visits @ self.votes).toarray()
        return shares


@dataclass(frozen=True)
class NeighborAverage(State):
    """The confidences of a row's neighbours, mixed by the weights that rebuild the row."""

    search: NeighborIndex
    confidences: Floats

    def __post_init__(self) -> None:
        self._check_shapes(confidences="rows labels")
        if len(self.confidences) != self.search.rows.shape[0]:
            raise ValueError("NeighborAverage needs the confidences of every training row.")

    def predict(self, X: Floats) -> Floats:
        """Return the mixed confidences."""
        indices = self.search.find(X).indices
        weights = sum_to_one(neighbor_weights(X, self.search.rows, indices))
        mixed: Floats = as_graph(indices, weights, len(self.confidences)) @ self.confidences
        return mixed


def find_leaves(
    X: Floats, roots: Indices, features: Indices, thresholds: Floats, children: Indices
) -> Indices:
    """Return the node at which each float32 row ends in each tree.

    A row at node n moves to ``children[n, x[features[n]] > thresholds[n]]``, until `features[n]` is
    negative. An index out of range, or a child before its parent, raises ValueError.
    """
    leaves = np.empty((len(X), len(roots)), np.int32)
    native(core.find_leaves)(X, roots, features, thresholds, children, leaves)
    return leaves
