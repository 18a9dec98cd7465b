"""PL-SRD: partial-label learning by sparse reconstruction disambiguation."""

from ..._utils.progress import Report
from ..._utils.types import Floats, Mask, Seed
from ...base._partial import uniform_confidences
from ...ops._simplex import GraphSmoother
from .._alternation import START_GRAPH_WEIGHT, AlternatingModel, stage
from .sparse_coding import reconstruction_graph


class PLSRD(AlternatingModel):
    """Partial-label learning by sparse reconstruction disambiguation.

    Row i of a graph R holds the sparse code of x_i in terms of the other rows: it minimises
    ``|x_i - sum_j r_ij x_j|^2 / 2 + sparsity |r_i|_1``. A Gaussian kernel model f and label
    confidences P, each row on the simplex over its candidates, then take turns to minimise::

        |P - f(X)|^2 + ridge |f|^2 + graph_weight |P - R P|^2

    For m rows, d features and q classes, the exact mode takes O(m^2 d + m^3) time once, O(m^2 q)
    a round, and 8 m^2 bytes. The approximate mode is linear in m.

    Parameters
    ----------
    sparsity : float, default=0.05
        The paper's lambda. Under the default scaling, 1 or more gives an empty graph.
    ridge : float, default=0.05
        The paper's mu.
    graph_weight : float, default=1.0
        The paper's beta.
    bandwidth : float, default=1.0
        The sigma of the kernel ``exp(-|x - z|^2 / sigma^2)``, in mean distances between rows.
    max_iter : int, default=20
        The paper's T: the most rounds. Stopping there is part of the method, and draws no warning.
    tol : float, default=1e-4
        Stop when the rows of P move by less than this in a round, in root mean square.
    scaling : {"auto", "standard", "minmax", "unit", None}, default="auto"
        "auto" z-scores, appends a constant 3, and scales rows to unit length.
    mode : {"auto", "exact", "approximate"}, default="auto"
        "approximate" codes each row by its approximate neighbours only, and restricts f to
        landmarks. "auto" chooses it past 25,000 rows. It needs the extra ``large``.
    n_landmarks : int, default=2000
        Used in the approximate mode only.
    n_jobs : int, default=None
        joblib tasks that share the rows of the graph, for a cluster. The core has its own threads.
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
        The confidences P.
    graph_ : sparse matrix of shape (m, m)
        R: signed, not symmetric, with a zero diagonal.
    objective_, change_ : ndarray of shape (n_iter_,)
        After each round: the objective above, and the squared Frobenius norm of the change in P.
    n_iter_ : int
    mode_ : {"exact", "approximate"}

    Notes
    -----
    Source: "Partial label classification algorithm based on sparse reconstruction disambiguation".
    Departures: features are scaled, so the default `sparsity` is 0.05 and not 1; the codes are
    finished exactly after ADMM; a slight pull towards uniform confidences makes the starting P
    unique; f is refitted to the last P; and five misprints are corrected. See docs/plsrd.md.

    Examples
    --------
    >>> X = [[0.0], [0.1], [0.2], [5.0], [5.1], [5.2]]
    >>> candidates = [{"cat"}, {"cat", "dog"}, {"cat"}, {"dog"}, {"cat", "dog"}, {"dog"}]
    >>> model = PLSRD().fit(X, candidates)
    >>> model.transduction_.tolist()
    ['cat', 'cat', 'cat', 'dog', 'dog', 'dog']
    >>> model.predict([[4.8]]).tolist()
    ['dog']
    """

    _auto_scaling = "sphere"

    def __init__(
        self,
        *,
        sparsity: float = 0.05,
        ridge: float = 0.05,
        graph_weight: float = 1.0,
        bandwidth: float = 1.0,
        max_iter: int = 20,
        tol: float = 1e-4,
        scaling: str | None = "auto",
        mode: str = "auto",
        n_landmarks: int = 2000,
        n_jobs: int | None = None,
        random_state: Seed = 0,
        verbose: bool = False,
    ) -> None:
        self.sparsity = sparsity
        self.ridge = ridge
        self.graph_weight = graph_weight
        self.bandwidth = bandwidth
        self.max_iter = max_iter
        self.tol = tol
        self.scaling = scaling
        self.mode = mode
        self.n_landmarks = n_landmarks
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    def _fit(self, X: Floats, candidates: Mask, report: Report) -> Floats:
        self._choose_mode(len(X))
        self.graph_ = reconstruction_graph(
            X, self.sparsity, self.mode_, self.n_jobs, self.random_state, stage(report, 0, 0.4)
        )
        smoother = GraphSmoother(self.graph_, candidates)
        start = smoother.solve(uniform_confidences(candidates), START_GRAPH_WEIGHT)
        return self._alternate(
            self._factor_ridge(X, candidates, stage(report, 0.4, 0.6)),
            start,
            update=lambda outputs, P: smoother.solve(outputs, self.graph_weight, start=P),
            penalty=lambda P: self.graph_weight * smoother.roughness(P),
            report=stage(report, 0.6, 1),
        )
