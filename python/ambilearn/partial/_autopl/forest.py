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

from ..._blocks.graphs import as_graph, sum_to_one
from ..._utils.state import State
from ..._utils.types import Floats, Indices
from ...ops._forest import find_leaves
from ...ops._runtime import thread_count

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
            tree.fit(rows, labels, sample_weight=weights, check_input=False)
            # At once, since scikit-learn keeps a dense row of classes for every node.
            return cls._export(tree, confidences.shape[1])

        seeds = np.random.default_rng(seed).integers(2**31, size=_TREES)
        with warnings.catch_warnings(), ThreadPoolExecutor(thread_count()) as threads:
            warnings.filterwarnings("ignore", "The number of unique classes")
            return cls._join(list(threads.map(grow, seeds)))

    @classmethod
    def _export(cls, classifier: Any, n_classes: int) -> Self:
        tree = classifier.tree_
        is_leaf = tree.children_left < 0
        shares = sum_to_one(tree.value[:, 0]) * is_leaf[:, None]
        return cls(
            np.zeros(1, np.int32),
            np.where(is_leaf, -1, tree.feature).astype(np.int32),
            tree.threshold.copy(),
            np.column_stack([tree.children_left, tree.children_right]).astype(np.int32),
            as_graph(np.broadcast_to(classifier.classes_, shares.shape), shares, n_classes),
        )

    @classmethod
    def _join(cls, trees: list[Self]) -> Self:
        roots = np.cumsum([0, *(len(tree.features) for tree in trees[:-1])], dtype=np.int32)
        return cls(
            roots,
            np.concatenate([tree.features for tree in trees]),
            np.concatenate([tree.thresholds for tree in trees]),
            np.vstack([tree.children + root for tree, root in zip(trees, roots, strict=True)]),
            sparse.csr_array(sparse.vstack([tree.votes for tree in trees])),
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
