"""IPAL: instance-based partial-label learning by label propagation."""

from typing import Any, ClassVar

import numpy as np

from .._blocks.graphs import among_candidates, as_graph, sum_to_one
from .._blocks.mode import choose_mode
from .._utils.progress import Report
from .._utils.seeding import draw_seed
from .._utils.types import Floats, Mask, Seed
from ..base._partial import PartialLabelModel, best_label, uniform_confidences
from ..base._rules import Rule, share
from ..ops._neighbor_weights import neighbor_weights
from ..ops._propagation import Propagation
from ._neighbor_rules import NeighborReconstruction, NeighborSearch


class IPAL(PartialLabelModel):
    """Instance-based partial-label learning.

    Row i of a graph W holds the non-negative weights that best rebuild x_i from its neighbours,
    scaled to sum 1. From uniform confidences U, the step::

        P = propagation * W P + (1 - propagation) * U

    is repeated, each time keeping only the candidates and scaling rows to sum 1. Each class is then
    scaled back to its mass in U. A new row is rebuilt from its neighbours in the same way, and gets
    the class whose neighbours leave the shortest residual.

    For m rows, d features and k neighbours, the exact mode takes O(m^2 d) time once and O(k) a
    candidate a step. The approximate mode is linear in m.

    Parameters
    ----------
    n_neighbors : int, default=10
        The paper's k.
    propagation : float from 0 to 1, default=0.95
        The paper's alpha.
    max_iter : int, default=100
        The most steps. Stopping there is part of the method, and draws no warning.
    tol : float, default=1e-6
        Stop when the rows of P move by less than this in a step, in root mean square.
    scaling : {"auto", "standard", "minmax", "unit", None}, default="auto"
        "auto" z-scores, appends a constant 3, and scales rows to unit length.
    mode : {"auto", "exact", "approximate"}, default="auto"
        "approximate" uses approximate neighbours, from the extra ``large``. "auto" chooses it past
        25,000 rows.
    random_state : int, RandomState or None, default=0
        Used in the approximate mode only.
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
        W.
    n_iter_ : int
    mode_ : {"exact", "approximate"}

    Notes
    -----
    Source: Zhang and Yu, "Solving the partial label learning problem: an instance-based approach",
    2015. Departures: the constant in the scaling; of equally good weights the shortest are taken;
    and the stopping rule does not depend on m. See docs/partial.md.

    Examples
    --------
    >>> X = [[0.0], [0.1], [0.2], [5.0], [5.1], [5.2]]
    >>> candidates = [{"cat"}, {"cat", "dog"}, {"cat"}, {"dog"}, {"cat", "dog"}, {"dog"}]
    >>> model = IPAL().fit(X, candidates)
    >>> model.transduction_.tolist()
    ['cat', 'cat', 'cat', 'dog', 'dog', 'dog']
    >>> model.predict([[4.8]]).tolist()
    ['dog']
    """

    _auto_scaling = "sphere"
    _rules: ClassVar[dict[str, Rule]] = {"propagation": share}

    def __init__(
        self,
        *,
        n_neighbors: int = 10,
        propagation: float = 0.95,
        max_iter: int = 100,
        tol: float = 1e-6,
        scaling: str | None = "auto",
        mode: str = "auto",
        random_state: Seed = 0,
        verbose: bool = False,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.propagation = propagation
        self.max_iter = max_iter
        self.tol = tol
        self.scaling = scaling
        self.mode = mode
        self.random_state = random_state
        self.verbose = verbose

    def _fit(self, X: Floats, candidates: Mask, report: Report) -> Floats:
        self.mode_ = choose_mode(self.mode, len(X))
        search = NeighborSearch(X, self.n_neighbors, self.mode_, draw_seed(self.random_state))
        indices = search.find().indices
        report(0.7)
        self.graph_ = as_graph(indices, sum_to_one(neighbor_weights(X, None, indices)))
        confidences, self.n_iter_ = self._propagate(self.graph_, candidates)
        labels = best_label(confidences, candidates)
        self.model_ = NeighborReconstruction(search, labels, candidates.shape[1])
        return confidences

    def _propagate(self, graph: Any, candidates: Mask) -> tuple[Floats, int]:
        uniform = uniform_confidences(candidates)
        confidences, n_steps = Propagation(graph, candidates).spread(
            uniform, self.propagation, self.max_iter, self.tol
        )
        mass = np.maximum(confidences.sum(axis=0), 1e-200)  # 0 for a class that is no candidate
        return among_candidates(confidences * (uniform.sum(axis=0) / mass), candidates), n_steps
