"""PL-AGGD: partial-label learning by adaptive graph guided disambiguation."""

from typing import ClassVar

import numpy as np

from .._blocks.graphs import as_graph
from .._blocks.neighbors import find_neighbors
from .._blocks.scaling.dense import unit_rows
from .._utils.progress import Report
from .._utils.types import Floats, Mask, Seed
from ..base._partial import uniform_confidences
from ..base._rules import Rule, positive
from ..ops._neighbor_weights import neighbor_weights
from ..ops._simplex import GraphSmoother
from ._alternation import START_GRAPH_WEIGHT, USUAL_WIDTH, AlternatingModel, stage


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
    bandwidth : float, default=1.0
        The sigma of the kernel ``exp(-|x - z|^2 / (2 sigma^2))``, in mean distances between rows.
    max_iter : int, default=10
        The most rounds. Stopping there is part of the method, and draws no warning.
    tol : float, default=1e-4
        Stop when the rows of P move by less than this in a round, in root mean square.
    scaling : {"auto", "standard", "minmax", "unit", None}, default="auto"
        "auto" z-scores, appends a constant 3, and scales rows to unit length.
    mode : {"auto", "exact", "approximate"}, default="auto"
        "approximate" restricts f to landmarks and uses approximate neighbours, from the extra
        ``large``. "auto" chooses it past 25,000 rows.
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
        The last W.
    objective_, change_ : ndarray of shape (n_iter_,)
        After each round: the objective above, and the squared Frobenius norm of the change in P.
    n_iter_ : int
    mode_ : {"exact", "approximate"}

    Notes
    -----
    Source: Wang, Li and Zhang, "Adaptive graph guided disambiguation for partial label learning",
    2019. Departures: features are scaled; a slight pull towards uniform confidences makes the
    starting P unique; and of equally good weights the shortest are taken. See docs/partial.md.

    Examples
    --------
    >>> X = [[0.0], [0.1], [0.2], [5.0], [5.1], [5.2]]
    >>> candidates = [{"cat"}, {"cat", "dog"}, {"cat"}, {"dog"}, {"cat", "dog"}, {"dog"}]
    >>> model = PLAGGD().fit(X, candidates)
    >>> model.transduction_.tolist()
    ['cat', 'cat', 'cat', 'dog', 'dog', 'dog']
    >>> model.predict([[4.8]]).tolist()
    ['dog']
    """

    _auto_scaling = "sphere"
    _rules: ClassVar[dict[str, Rule]] = {"feature_weight": positive}

    def __init__(
        self,
        *,
        n_neighbors: int = 10,
        ridge: float = 0.05,
        graph_weight: float = 1.0,
        feature_weight: float = 1.0,
        bandwidth: float = 1.0,
        max_iter: int = 10,
        tol: float = 1e-4,
        scaling: str | None = "auto",
        mode: str = "auto",
        n_landmarks: int = 2000,
        random_state: Seed = 0,
        verbose: bool = False,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.ridge = ridge
        self.graph_weight = graph_weight
        self.feature_weight = feature_weight
        self.bandwidth = bandwidth
        self.max_iter = max_iter
        self.tol = tol
        self.scaling = scaling
        self.mode = mode
        self.n_landmarks = n_landmarks
        self.random_state = random_state
        self.verbose = verbose

    def _fit(self, X: Floats, candidates: Mask, report: Report) -> Floats:
        self._choose_mode(len(X))
        # A row of W rebuilds features and confidences at once, so they stand side by side.
        joint = np.zeros((len(X), X.shape[1] + candidates.shape[1]))
        features, labels = joint[:, : X.shape[1]], joint[:, X.shape[1] :]
        unit_rows(X, out=features)
        indices = find_neighbors(
            features, n_neighbors=self.n_neighbors, mode=self.mode_, random_state=self.random_state
        ).indices

        def adapt_graph() -> GraphSmoother:
            self.graph_ = as_graph(indices, neighbor_weights(joint, None, indices, sum_to_one=True))
            return GraphSmoother(self.graph_, candidates)

        def update(outputs: Floats, P: Floats) -> Floats:
            np.multiply(P, np.sqrt(self.graph_weight / self.feature_weight), out=labels)
            return adapt_graph().solve(outputs, self.graph_weight, start=P)

        def penalty(P: Floats) -> float:
            np.multiply(P, np.sqrt(self.graph_weight / self.feature_weight), out=labels)
            errors = self.graph_ @ joint
            errors -= joint
            return self.feature_weight * float(np.einsum("ij,ij->", errors, errors))

        start = adapt_graph().solve(uniform_confidences(candidates), START_GRAPH_WEIGHT)
        ridge = self._factor_ridge(X, candidates, stage(report, 0.3, 0.6), width=USUAL_WIDTH)
        return self._alternate(ridge, start, update, penalty, stage(report, 0.6, 1))
