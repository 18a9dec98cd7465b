"""LALO: partial-label learning with latent label distributions."""

from collections.abc import Callable
from dataclasses import KW_ONLY

import numpy as np

from .._blocks.confidences import uniform_confidences
from .._blocks.graphs import as_graph, normalized_affinity
from .._blocks.neighbors import NeighborIndex
from .._utils.progress import Report, stage
from .._utils.types import Csr, Floats, Mask, Matrix, Seed
from ..base._model import with_parameters
from ..ops._propagation import Propagation
from ._alternation import AlternatingModel, choose_kernel_mode


@with_parameters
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
    $bandwidth
    $max_iter 30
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
        S.
    $rounds

    Notes
    -----
    Source: Feng and An, "Leveraging latent label distributions for partial label learning", 2018.
    It has not been checked against the authors' own code. See docs/how-it-works/methods.md.

    $example LALO
    """

    accepts_sparse = _distances_only = True

    _: KW_ONLY
    n_neighbors: int = 10
    ridge: float = 0.05
    graph_weight: float = 0.005
    bandwidth: float = 1.0
    max_iter: int = 30
    tol: float = 1e-4
    scaling: str | None = "auto"
    mode: str = "auto"
    n_landmarks: int = 2000
    random_state: Seed = 0
    verbose: bool = False

    def _fit(self, X: Matrix, Y: Mask, report: Report) -> Floats:
        self.mode_ = choose_kernel_mode(self.mode, X)
        _, found = NeighborIndex.fit_find(X, self.n_neighbors, self.mode_, self.random_state)
        indices, distances = found
        reach = distances.max(axis=1, initial=0).mean() or 1.0
        self.graph_ = normalized_affinity(as_graph(indices, np.exp(-np.square(distances / reach))))
        steps = smoothing_steps(self.graph_, Y, self.graph_weight)
        return self._alternate(X, Y, uniform_confidences(Y), *steps, stage(report, 0.2, 1))


def smoothing_steps(
    affinity: Csr, Y: Mask, weight: float
) -> tuple[Callable[[Floats, Floats], Floats], Callable[[Floats], float]]:
    """Return LALO's update of the confidences, and its penalty, for `alternate`."""
    links = Propagation(affinity, Y)
    return (
        lambda outputs, P: links.smooth(outputs, weight, start=P),
        lambda P: weight * links.roughness(P),
    )
