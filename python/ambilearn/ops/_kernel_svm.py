"""Binary support vector machines on a stored kernel, and their union in one kernel model."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .._utils.types import Array, Floats, Indices, Matrix
from ._checks import read_convergence
from ._kernel_ridge import KernelModel, support_model
from ._runtime import core, native

_MAX_STEPS = 10**7


class Machine(NamedTuple):
    """The rows that are support vectors, their weights, and the bias."""

    support: Indices
    weights: Floats
    bias: float


def kernel_svm(kernel: Floats, signs: Array, *, C: float, tol: float = 1e-3) -> Machine:
    """Minimise ``|w|^2 / 2 + C sum_i max(0, 1 - signs_i (w.x_i + bias))``, on one thread.

    `kernel` holds the products of the rows x, and `signs` both +1 and -1. Rows with a sign of 0
    are left out.
    """
    weights = np.empty(len(signs) + 1)
    status = native(core.kernel_svm)(kernel, signs.astype(np.float64), C, tol, _MAX_STEPS, weights)
    read_convergence(status, "The SVM", "Lower C.")
    support = np.flatnonzero(weights[:-1])
    return Machine(support, weights[support], weights[-1])


def join_svms(rows: Matrix, gamma: float, svms: Sequence[Machine]) -> KernelModel:
    """Put Gaussian SVMs on their common support vectors, so that one kernel serves all."""
    weights = np.zeros((rows.shape[0], len(svms)))
    for column, svm in enumerate(svms):
        weights[svm.support, column] = svm.weights
    return support_model(rows, gamma, weights, np.array([svm.bias for svm in svms]))
