"""CLAPLL: candidate label-aware partial-label learning."""

from typing import Any, ClassVar

import numpy as np

from .._blocks.graphs import among_candidates, as_graph, sum_to_one
from .._blocks.mode import choose_mode
from .._utils.progress import Report
from .._utils.seeding import draw_seed
from .._utils.types import Floats, Indices, Mask, Seed
from ..base._partial import PartialLabelModel, best_label
from ..base._rules import Rule, one_of, share
from ..ops._cholesky import Cholesky
from ..ops._neighbor_weights import neighbor_weights
from ._alternation import stage
from ._ipal import IPAL
from ._lalo import LALO
from ._neighbor_rules import NeighborReconstruction, NeighborSearch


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
    scaling : {"auto", "standard", "minmax", "unit", None}, default="auto"
        "auto" z-scores, appends a constant 3, and scales rows to unit length.
    mode : {"auto", "exact", "approximate"}, default="auto"
        "approximate" uses approximate neighbours, from the extra ``large``, and with "lalo" also
        landmarks. "auto" chooses it past 25,000 rows.
    n_landmarks : int, default=2000
    random_state : int, RandomState or None, default=0
        Both are used in the approximate mode only.
    verbose : bool, default=False
        Show a progress bar.

    Attributes
    ----------
    classes_ : ndarray of shape (q,)
    transduction_ : ndarray of shape (m,)
        Each training row's disambiguated label, one of its candidates.
    label_distributions_ : ndarray of shape (m, q)
        Each training row's confidence in its candidates.
    graph_ : sparse matrix of shape (m, m)
        The merged graph.
    mode_ : {"exact", "approximate"}

    Notes
    -----
    Source: "Candidate label-aware partial label learning algorithm", doi:10.11999/JEIT181059. We
    had its pseudo-code and tables but not its equations, so the formulas above and the defaults are
    our reconstruction. See docs/partial.md.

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

    _auto_scaling = "sphere"
    _rules: ClassVar[dict[str, Rule]] = {
        "method": one_of("ipal", "knn", "lalo"),
        "similarity": one_of("jaccard", "linear"),
        "label_weight": share,
    }

    def __init__(
        self,
        *,
        method: str = "ipal",
        similarity: str = "jaccard",
        n_neighbors: int = 10,
        label_weight: float = 0.5,
        scaling: str | None = "auto",
        mode: str = "auto",
        n_landmarks: int = 2000,
        random_state: Seed = 0,
        verbose: bool = False,
    ) -> None:
        self.method = method
        self.similarity = similarity
        self.n_neighbors = n_neighbors
        self.label_weight = label_weight
        self.scaling = scaling
        self.mode = mode
        self.n_landmarks = n_landmarks
        self.random_state = random_state
        self.verbose = verbose

    def _fit(self, X: Floats, candidates: Mask, report: Report) -> Floats:
        self.mode_ = choose_mode(self.mode, len(X))
        if self.method == "lalo" and self.mode_ == "exact":
            Cholesky.require_room(len(X))
        search = NeighborSearch(X, self.n_neighbors, self.mode_, draw_seed(self.random_state))
        indices = search.find().indices
        by_features = sum_to_one(neighbor_weights(X, None, indices))
        self.graph_ = self._merge(indices, by_features, candidates)
        report(0.5)

        if self.method == "lalo":
            lalo = LALO(n_landmarks=self.n_landmarks, random_state=self.random_state)
            lalo.mode_ = self.mode_
            confidences = lalo._fit_graph(X, candidates, self.graph_, stage(report, 0.5, 1))
            self.model_ = lalo.model_
            return confidences
        if self.method == "ipal":
            confidences, _ = IPAL()._propagate(self.graph_, candidates)
        else:
            confidences = among_candidates(self.graph_ @ candidates.astype(np.float64), candidates)
        labels = best_label(confidences, candidates)
        self.model_ = NeighborReconstruction(search, labels, candidates.shape[1])
        return confidences

    def _merge(self, indices: Indices, by_features: Floats, candidates: Mask) -> Any:
        by_labels = sum_to_one(_SIMILARITIES[self.similarity](candidates, indices))
        merged = (1 - self.label_weight) * by_features + self.label_weight * by_labels
        return as_graph(indices, merged)


def _jaccard(candidates: Mask, indices: Indices) -> Floats:
    shared = np.empty(indices.shape)
    for rank, neighbors in enumerate(indices.T):
        shared[:, rank] = (candidates & candidates[neighbors]).sum(axis=1)
    sizes = candidates.sum(axis=1)
    similarity: Floats = shared / (sizes[:, None] + sizes[indices] - shared)
    return similarity


def _linear(candidates: Mask, indices: Indices) -> Floats:
    return neighbor_weights(candidates.astype(np.float32), None, indices)


_SIMILARITIES = {"jaccard": _jaccard, "linear": _linear}
