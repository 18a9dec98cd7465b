"""IPAL: instance-based partial-label learning by label propagation."""

from dataclasses import KW_ONLY
from typing import ClassVar

import numpy as np

from .._blocks.confidences import among_candidates, best_label, uniform_confidences
from .._blocks.graphs import as_graph, sum_to_one
from .._blocks.mode import EXACT_SEARCH_LIMIT, choose_mode
from .._blocks.neighbors import NeighborIndex
from .._utils.progress import Report, stage
from .._utils.types import Csr, Floats, Mask, Matrix, Seed
from ..base._model import with_parameters
from ..base._partial import PartialLabelModel
from ..base._rules import share
from ..ops._neighbors import neighbor_weights
from ..ops._propagation import Propagation
from ._neighbor_rules import NeighborReconstruction


@with_parameters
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
    $scaling
    $mode
    $mode_seed
    $verbose

    Attributes
    ----------
    $disambiguation
    graph_ : sparse matrix of shape (m, m)
        W.
    n_iter_ : int
    mode_ : {"exact", "approximate"}

    Notes
    -----
    Source: Zhang and Yu, "Solving the partial label learning problem: an instance-based approach",
    2015. Departures: the constant in the scaling; of equally good weights the shortest are taken;
    and the stopping rule does not depend on m. See docs/how-it-works/methods.md.

    $example IPAL
    """

    accepts_sparse = True
    auto_scaling = "sphere"
    parameter_rules: ClassVar = {"propagation": share}

    _: KW_ONLY
    n_neighbors: int = 10
    propagation: float = 0.95
    max_iter: int = 100
    tol: float = 1e-6
    scaling: str | None = "auto"
    mode: str = "auto"
    random_state: Seed = 0
    verbose: bool = False

    def _fit(self, X: Matrix, Y: Mask, report: Report) -> Floats:
        self.mode_ = choose_mode(self.mode, len(Y), EXACT_SEARCH_LIMIT)
        index, (indices, _) = NeighborIndex.fit_find(
            X, self.n_neighbors, self.mode_, self.random_state, stage(report, 0, 0.7)
        )
        self.graph_ = as_graph(indices, sum_to_one(neighbor_weights(X, None, indices)))
        P, self.n_iter_ = propagate(self.graph_, Y, self.propagation, self.max_iter, self.tol)
        self.model_ = NeighborReconstruction(index, best_label(P, Y), Y.shape[1])
        return P

    def _decide(self, X: Matrix) -> Floats:
        return self.model_.predict(X)


def propagate(
    graph: Csr, Y: Mask, share: float = 0.95, max_iter: int = 100, tol: float = 1e-6
) -> tuple[Floats, int]:
    """Return IPAL's confidences along any graph, and the number of steps."""
    uniform = uniform_confidences(Y)
    confidences, n_steps = Propagation(graph, Y).spread(uniform, share, max_iter, tol)
    mass = np.maximum(confidences.sum(axis=0), 1e-200)  # 0 for a class that is no candidate
    return among_candidates(confidences * (uniform.sum(axis=0) / mass), Y), n_steps
