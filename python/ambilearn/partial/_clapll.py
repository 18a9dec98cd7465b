"""CLAPLL: candidate label-aware partial-label learning."""

from dataclasses import KW_ONLY
from typing import ClassVar

import numpy as np

from .._blocks.confidences import among_candidates, best_label, uniform_confidences
from .._blocks.graphs import as_graph, normalized_affinity, sum_to_one
from .._blocks.mode import EXACT_SEARCH_LIMIT, choose_mode
from .._blocks.neighbors import NeighborIndex
from .._utils.progress import Report, stage
from .._utils.types import Csr, Floats, Indices, Mask, Matrix, Seed
from ..base._model import with_parameters
from ..base._partial import PartialLabelModel
from ..base._rules import one_of, share
from ..ops._kernel_ridge import KernelModel
from ..ops._neighbors import neighbor_weights
from ._alternation import USUAL_WIDTH, Alternation, alternate, choose_kernel_mode
from ._ipal import propagate
from ._lalo import smoothing_steps
from ._neighbor_rules import NeighborReconstruction
from ._ridge import factor_ridge


@with_parameters
class CLAPLL(PartialLabelModel):
    """Candidate label-aware partial-label learning.

    Two graphs join each row to its neighbours: W by the non-negative weights that best rebuild its
    features, and V by the similarity of the candidate sets. With rows scaled to sum 1, they merge
    into ``(1 - label_weight) W + label_weight V``, on which `method` disambiguates with its default
    settings. The cost is that of `method`.

    Parameters
    ----------
    method : {"ipal", "knn", "lalo"}, default="ipal"
        "knn" is one vote along the graph. It and "ipal" classify new rows by IPAL's residual rule;
        "lalo" uses its kernel model.
    similarity : {"jaccard", "linear"}, default="jaccard"
        The Jaccard index of two candidate sets (CAP-J), or the non-negative weights that best
        rebuild a row's 0/1 candidates from its neighbours' (CAP-L).
    n_neighbors : int, default=10
        The paper's k.
    label_weight : float from 0 to 1, default=0.5
        The paper's alpha.
    $scaling
    $mode
    $landmarks
    $mode_seed
    $verbose

    Attributes
    ----------
    $disambiguation
    graph_ : sparse matrix of shape (m, m)
        The merged graph.
    mode_ : {"exact", "approximate"}

    Notes
    -----
    Source: "Candidate label-aware partial label learning algorithm", doi:10.11999/JEIT181059. We
    had its pseudo-code and tables but not its equations, so the formulas above and the defaults are
    our reconstruction. See docs/how-it-works/methods.md.

    Examples
    --------
    >>> X = [[0.0], [0.1], [0.2], [5.0], [5.1], [5.2]]
    >>> candidates = [{"cat"}, {"cat", "dog"}, {"cat"}, {"dog"}, {"cat", "dog"}, {"dog"}]
    >>> model = CLAPLL(similarity="linear").fit(X, candidates)
    >>> model.transduction_.tolist()
    ['cat', 'cat', 'cat', 'dog', 'dog', 'dog']
    >>> model.predict([[4.8]]).tolist()
    ['dog']
    """

    accepts_sparse = True
    auto_scaling = "sphere"
    parameter_rules: ClassVar = {
        "method": one_of("ipal", "knn", "lalo"),
        "similarity": one_of("jaccard", "linear"),
        "label_weight": share,
    }

    _: KW_ONLY
    method: str = "ipal"
    similarity: str = "jaccard"
    n_neighbors: int = 10
    label_weight: float = 0.5
    scaling: str | None = "auto"
    mode: str = "auto"
    n_landmarks: int = 2000
    random_state: Seed = 0
    verbose: bool = False

    def _fit(self, X: Matrix, Y: Mask, report: Report) -> Floats:
        if self.method == "lalo":
            self.mode_ = choose_kernel_mode(self.mode, X)
        else:
            self.mode_ = choose_mode(self.mode, len(Y), EXACT_SEARCH_LIMIT)
        index, (indices, _) = NeighborIndex.fit_find(
            X, self.n_neighbors, self.mode_, self.random_state, stage(report, 0, 0.5)
        )
        by_features = sum_to_one(neighbor_weights(X, None, indices))
        if self.similarity == "jaccard":
            by_labels = sum_to_one(_jaccard(Y, indices))
        else:
            by_labels = sum_to_one(neighbor_weights(Y.astype(np.float32), None, indices))
        alpha = self.label_weight
        self.graph_ = as_graph(indices, (1 - alpha) * by_features + alpha * by_labels)

        if self.method == "lalo":
            n_landmarks = None if self.mode_ == "exact" else self.n_landmarks
            self.model_: KernelModel | NeighborReconstruction
            P, self.model_, *_ = _lalo(
                X, Y, self.graph_, n_landmarks, self.random_state, stage(report, 0.5, 1)
            )
            return P
        if self.method == "ipal":
            P, _ = propagate(self.graph_, Y)
        else:
            P = among_candidates(self.graph_ @ Y.astype(np.float64), Y)
        self.model_ = NeighborReconstruction(index, best_label(P, Y), Y.shape[1])
        return P

    def _decide(self, X: Matrix) -> Floats:
        return self.model_.predict(X)


def _lalo(
    X: Matrix, Y: Mask, graph: Csr, n_landmarks: int | None, seed: Seed, report: Report
) -> Alternation:
    """LALO with its default settings, on this graph in place of its own."""
    ridge = factor_ridge(
        X, Y, bandwidth=USUAL_WIDTH, ridge=0.05, n_landmarks=n_landmarks, seed=seed
    )
    steps = smoothing_steps(normalized_affinity(graph), Y, 0.005)
    return alternate(ridge, uniform_confidences(Y), *steps, max_iter=30, tol=1e-4, report=report)


def _jaccard(candidates: Mask, indices: Indices) -> Floats:
    shared = np.empty(indices.shape)
    for rank, neighbors in enumerate(indices.T):
        shared[:, rank] = (candidates & candidates[neighbors]).sum(axis=1)
    sizes = candidates.sum(axis=1)
    similarity: Floats = shared / (sizes[:, None] + sizes[indices] - shared)
    return similarity
