"""The native kernels, as functions that check their arguments."""

from ._gaussian import gaussian_kernel
from ._hausdorff import hausdorff
from ._kernel_ridge import KernelRidge
from ._kmeans import kmeans
from ._kmedoids import kmedoids
from ._neighbors import nearest_neighbors
from ._simplex import simplex_qp
from ._sparse_graph import sparse_graph

__all__ = [
    "KernelRidge",
    "gaussian_kernel",
    "hausdorff",
    "kmeans",
    "kmedoids",
    "nearest_neighbors",
    "simplex_qp",
    "sparse_graph",
]
