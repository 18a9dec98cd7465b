"""The native kernels, as functions that check their arguments."""

from ._gaussian import gaussian_kernel
from ._hausdorff import hausdorff
from ._kmeans import kmeans
from ._kmedoids import kmedoids
from ._simplex import simplex_qp
from ._sparse_graph import sparse_graph

__all__ = [
    "gaussian_kernel",
    "hausdorff",
    "kmeans",
    "kmedoids",
    "simplex_qp",
    "sparse_graph",
]
