"""Extremely randomised trees, grown by scikit-learn and kept as flat arrays."""

import math
import warnings
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.tree import ExtraTreeClassifier
from sklearn.utils import gen_batches

from ..._state import State
from ..._typing import Floats, Indices
from ...ops._forest import find_leaves
from ...ops._runtime import thread_count
from .._graphs import as_graph, sum_to_one

_TREES = 30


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

    @classmethod
    def fit(cls, X: Floats, confidences: Floats, seed: int) -> Self:
        """Grow trees on each row's likeliest label, weighted by its confidence."""
        rows, labels, weights = _single(X), confidences.argmax(axis=1), confidences.max(axis=1)
        tried = max(1, int(min(X.shape[1] / 2, 2 * math.sqrt(X.shape[1]))))

        def grow(tree_seed: int) -> Any:
            tree = ExtraTreeClassifier(max_features=tried, random_state=tree_seed)
            return tree.fit(rows, labels, sample_weight=weights, check_input=False).tree_

        with warnings.catch_warnings(), ThreadPoolExecutor(thread_count()) as threads:
            warnings.filterwarnings("ignore", "The number of unique classes")
            trees = list(
                threads.map(grow, np.random.default_rng(seed).integers(2**31, size=_TREES))
            )
        return cls._export(trees, np.unique(labels), confidences.shape[1])

    @classmethod
    def _export(cls, trees: list[Any], labels: Indices, n_classes: int) -> Self:
        sizes = [tree.node_count for tree in trees]
        roots = np.cumsum([0, *sizes[:-1]])
        children = np.hstack([[tree.children_left, tree.children_right] for tree in trees]).T
        is_leaf = children[:, 0] < 0
        shares = sum_to_one(np.vstack([tree.value[:, 0] for tree in trees])) * is_leaf[:, None]
        return cls(
            roots.astype(np.int32),
            np.where(is_leaf, -1, np.hstack([tree.feature for tree in trees])).astype(np.int32),
            np.hstack([tree.threshold for tree in trees]),
            np.ascontiguousarray(children + np.repeat(roots, sizes)[:, None], np.int32),
            as_graph(np.broadcast_to(labels, shares.shape), shares, n_classes),
        )

    def predict(self, X: Floats) -> Floats:
        """Return each class's share of the trees' votes."""
        shares = np.empty((len(X), self.votes.shape[1]))
        for block in gen_batches(len(X), 32_768):
            leaves = find_leaves(
                _single(X[block]), self.roots, self.features, self.thresholds, self.children
            )
            visits = as_graph(
                leaves, np.full(leaves.shape, 1 / len(self.roots)), len(self.features)
            )
            shares[block] = (visits @ self.votes).toarray()
        return shares


def _single(X: Floats) -> Floats:
    """scikit-learn's trees work in single precision, which must not overflow."""
    return np.clip(X, -1e30, 1e30).astype(np.float32, copy=False)
