"""PL-AGGD: partial-label learning by adaptive graph guided disambiguation."""

from dataclasses import KW_ONLY
from typing import ClassVar

import numpy as np
from scipy import sparse
from sklearn.utils.extmath import row_norms

from .._blocks.confidences import uniform_confidences
from .._blocks.graphs import as_graph
from .._blocks.neighbors import NeighborIndex
from .._blocks.rows import as_csr
from .._blocks.scaling import unit_rows
from .._utils.progress import Report, stage
from .._utils.types import Floats, Mask, Matrix, Seed, is_sparse
from ..base._model import with_parameters
from ..base._rules import positive
from ..ops._neighbors import neighbor_weights
from ..ops._simplex import GraphSmoother
from ._alternation import START_GRAPH_WEIGHT, AlternatingModel, choose_kernel_mode


@with_parameters
class PLAGGD(AlternatingModel):
    """Partial-label learning by adaptive graph guided disambiguation.

    Z is X with rows of length 1. A graph W with each row on the simplex over its neighbours in Z,
    confidences P with each row on the simplex over its candidates, and a Gaussian kernel model f
    take turns to minimise::

        |P - f(X)|^2 + ridge |f|^2 + graph_weight |P - W P|^2 + feature_weight |Z - W Z|^2

    For m rows, d features and q classes, the exact mode takes O(m^2 d + m^3) time once, O(m^2 q)
    a round, and 8 m^2 bytes. The approximate mode is linear in m.

    Parameters
    ----------
    n_neighbors : int, default=10
        The paper's k.
    ridge : float, default=0.05
        The paper's gamma.
    graph_weight : float, default=1.0
        The paper's mu.
    feature_weight : float, default=1.0
        The paper's lambda.
    $bandwidth
    $max_iter 10
    $tol
    $scaling
    $mode
    $landmarks
    $mode_seed
    $verbose

    Attributes
    ----------
    $disambiguation
    graph_ : sparse matrix of shape (m, m)
        The last W.
    $rounds

    Notes
    -----
    Source: Wang, Li and Zhang, "Adaptive graph guided disambiguation for partial label learning",
    2019. Departures: features are scaled; a slight pull towards uniform confidences makes the
    starting P unique; and of equally good weights the shortest are taken. See
    docs/how-it-works/methods.md.

    $example PLAGGD
    """

    accepts_sparse = True
    auto_scaling = "sphere"
    parameter_rules: ClassVar = {"feature_weight": positive}

    _: KW_ONLY
    n_neighbors: int = 10
    ridge: float = 0.05
    graph_weight: float = 1.0
    feature_weight: float = 1.0
    bandwidth: float = 1.0
    max_iter: int = 10
    tol: float = 1e-4
    scaling: str | None = "auto"
    mode: str = "auto"
    n_landmarks: int = 2000
    random_state: Seed = 0
    verbose: bool = False

    def _fit(self, X: Matrix, Y: Mask, report: Report) -> Floats:
        self.mode_ = choose_kernel_mode(self.mode, X)
        features = unit_rows(X.astype(np.float64))
        _, found = NeighborIndex.fit_find(features, self.n_neighbors, self.mode_, self.random_state)
        indices = found.indices

        def beside_features(P: Floats) -> Matrix:
            """A row of W rebuilds features and confidences at once, so they stand side by side."""
            labels = np.sqrt(self.graph_weight / self.feature_weight) * P
            if is_sparse(features):
                return as_csr(sparse.hstack([features, as_csr(labels)]))
            return np.hstack([features, labels])

        def adapt_graph(P: Floats) -> GraphSmoother:
            weights = neighbor_weights(beside_features(P), None, indices, sum_to_one=True)
            self.graph_ = as_graph(indices, weights)
            return GraphSmoother(self.graph_, Y, self.mode_)

        def update(outputs: Floats, P: Floats) -> Floats:
            return adapt_graph(P).solve(outputs, self.graph_weight, start=P)

        def penalty(P: Floats) -> float:
            joint = beside_features(P)
            return self.feature_weight * float(row_norms(self.graph_ @ joint - joint, True).sum())

        start = adapt_graph(np.zeros(Y.shape)).solve(uniform_confidences(Y), START_GRAPH_WEIGHT)
        return self._alternate(X, Y, start, update, penalty, stage(report, 0.3, 1))
