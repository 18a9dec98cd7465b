"""The native kernels, as functions that check their arguments."""

from ._gaussian import gaussian_kernel
from ._simplex import simplex_qp

__all__ = [
    "gaussian_kernel",
    "simplex_qp",
]
