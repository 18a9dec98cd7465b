"""Label propagation along a graph with non-negative weights, over candidate entries only."""

import numpy as np

from .._utils.memory import require_memory
from .._utils.types import Csr, Floats, Mask
from ._checks import read_convergence
from ._rows import sparse_rows
from ._runtime import core, native


class Propagation:
    """The links that a CSR `graph` makes between the entries of `mask`."""

    def __init__(self, graph: Csr, mask: Mask) -> None:
        most_links = int(np.diff(graph.indptr) @ mask.sum(axis=1))
        require_memory(12 * most_links, "The graph of candidates", "Lower n_neighbors.")
        self._links = native(core.Propagation)(sparse_rows(graph), mask)

    def spread(self, source: Floats, share: float, max_iter: int, tol: float) -> tuple[Floats, int]:
        """From `source`, repeat ``P = share G P + (1 - share) source`` and rescale rows to sum 1.

        Return P and the number of steps. It stops when rows move by `tol` in root mean square.
        """
        confidences = np.array(source, np.float64, order="C")
        status = native(self._links.run)(source, share, False, max_iter, tol, confidences)
        return confidences, status.iterations

    def smooth(self, target: Floats, weight: float, *, start: Floats) -> Floats:
        """Minimise ``|P - target|^2 + weight * roughness(P)`` over the simplices of the mask.

        G must be symmetric with a norm of at most 1. Each step then shrinks the error by a factor
        of ``weight / (1 + weight)``, so the error left is at most `weight` times the last move.
        """
        confidences = np.array(start, np.float64, order="C")
        share, tol = weight / (1 + weight), 1e-7 / max(weight, 1e-7)
        status = native(self._links.run)(target, share, True, 20_000, tol, confidences)
        read_convergence(status, "Smoothing along the graph", "Lower graph_weight.")
        return confidences

    def roughness(self, confidences: Floats) -> float:
        """Return ``tr(P' (I - G) P)``."""
        total = np.einsum("ij,ij->", confidences, confidences)
        return float(total - self._links.agreement(confidences))
