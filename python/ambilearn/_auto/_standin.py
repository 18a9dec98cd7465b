"""NumPy versions of the core's kernels."""
# ruff: noqa
# mypy: ignore-errors

import numpy as np
from scipy import linalg
from scipy.spatial.distance import cdist


def dissimilarities(X, Z=None, *, metric="squared", out=None):
    Z = X if Z is None else Z
    if metric == "squared":
        from sklearn.metrics.pairwise import euclidean_distances

        return euclidean_distances(X, Z, squared=True).astype(np.float32)
    if metric == "l1":
        return cdist(X, Z, "cityblock").astype(np.float32)
    from sklearn.metrics.pairwise import additive_chi2_kernel

    return -additive_chi2_kernel(X, Z).astype(np.float32)


def exponential_kernel(D, gamma, *, out=None):
    out = np.multiply(D, np.float32(-gamma), out=out)
    return np.exp(np.maximum(out, -25, out=out), out=out)


def invert(matrix):
    factor, failed = linalg.lapack.spotrf(matrix.T, overwrite_a=True)
    if not failed:
        upper = linalg.lapack.spotri(factor, overwrite_c=True)[0]
        matrix[:] = upper + np.triu(upper, 1).T
    return not failed


def product(A, B, *, transpose=False):
    return (A.T if transpose else A) @ B


def gram(A):
    return A.T @ A
