"""The native kernels, as functions that check their arguments."""

from ._gaussian import gaussian_kernel

__all__ = ["gaussian_kernel"]
