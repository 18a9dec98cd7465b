"""LALO: partial-label learning with latent label distributions."""

from typing import Any

import numpy as np

from .._blocks.graphs import as_graph, normalized_affinity
from .._blocks.neighbors import find_neighbors
from .._utils.progress import Report
from .._utils.types import Floats, Mask, Seed
from ..base._partial import uniform_confidences
from ..ops._propagation import Propagation
from ._alternation import USUAL_WIDTH, AlternatingModel, stage


class LALO(AlternatingModel):
    """Partial-label learning with latent label distributions.

    Neighbours are joined with the weight ``exp(-distance^2 / t^2)``, t being the mean distance to
    the last neighbour. With S the symmetric, degree-normalised form of that graph, a Gaussian
    kernel model f and confidences P, each row on the simplex over its candidates, take turns to
    minimise::

        |P - f(X)|^2 + ridge |f|^2 + graph_weight tr(P' (I - S) P)

    For m rows, d features and q classes, the exact mode takes O(m^2 d + m^3) time once, O(m^2 q)
    a round, and 8 m^2 bytes. The approximate mode is linear in m.

    Parameters
    ----------
    n_neighbors : int, default=10
        The paper's k.
    ridge : float, default=0.05
        The paper's lambda.
    graph_weight : float, default=0.005
        The paper's mu.
    bandwidth : float, default=1.0
        The sigma of the kernel ``exp(-|x - z|^2 / (2 sigma^2))``, in mean distances between rows.
    max_iter : int, default=30
        The most rounds. Stopping there is part of the method, and draws no warning.
    tol : float, default=1e-4
        Stop when the rows of P move by less than this in a round, in root mean square.
    scaling : {"auto", "standard", "minmax", "unit", None}, default="auto"
        "auto" z-scores.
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
        S.
    objective_, change_ : ndarray of shape (n_iter_,)
        After each round: the objective above, and the squared Frobenius norm of the change in P.
    n_iter_ : int
    mode_ : {"exact", "approximate"}

    Notes
    -----
    Source: Feng and An, "Leveraging latent label distributions for partial label learning", 2018.
    It has not been checked against the authors' own code. See docs/partial.md.

    Examples
    --------
    >>> X = [[0.0], [0.1], [0.2], [5.0], [5.1], [5.2]]
    >>> candidates = [{"cat"}, {"cat", "dog"}, {"cat"}, {"dog"}, {"cat", "dog"}, {"dog"}]
    >>> model = LALO().fit(X, candidates)
    >>> model.transduction_.tolist()
    ['cat', 'cat', 'cat', 'dog', 'dog', 'dog']
    >>> model.predict([[4.8]]).tolist()
    ['dog']
    """

    def __init__(
        self,
        *,
        n_neighbors: int = 10,
        ridge: float = 0.05,
        graph_weight: float = 0.005,
        bandwidth: float = 1.0,
        max_iter: int = 30,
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
        indices, distances = find_neighbors(
            X, n_neighbors=self.n_neighbors, mode=self.mode_, random_state=self.random_state
        )
        reach = distances.max(axis=1, initial=0).mean() or 1.0
        graph = as_graph(indices, np.exp(-np.square(distances / reach)))
        return self._fit_graph(X, candidates, graph, stage(report, 0.2, 1))

    def _fit_graph(self, X: Floats, candidates: Mask, graph: Any, report: Report) -> Floats:
        self.graph_ = normalized_affinity(graph)
        links = Propagation(self.graph_, candidates)
        return self._alternate(
            self._factor_ridge(X, candidates, stage(report, 0, 0.4), width=USUAL_WIDTH),
            uniform_confidences(candidates),
            update=lambda outputs, P: links.smooth(outputs, self.graph_weight, start=P),
            penalty=lambda P: self.graph_weight * links.roughness(P),
            report=stage(report, 0.4, 1),
        )
