"""Binary Gaussian SVMs from LIBSVM, joined into one kernel model."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from sklearn.svm import SVC

from .._utils.threads import interruptible
from .._utils.types import Array, Floats, Indices
from ..ops._kernel_ridge import KernelModel, support_model
from .rows import dense_rows

# The most that LIBSVM keeps of a kernel, by default.
CACHE_BYTES = 200 * 2**20
# Up to this product of C and the squared rows, a fit ends too soon to need a thread for Ctrl-C.
_SHORT_FIT = 5e7


class Machine(NamedTuple):
    """The rows that are support vectors, their weights, and the bias."""

    support: Indices
    weights: Floats
    bias: float


def fit_svm(inputs: Any, signs: Array, *, C: float, **settings: Any) -> Machine:
    """Fit `SVC` with these settings to rows, or to their kernel."""
    fit = SVC(C=C, random_state=0, **settings).fit
    is_short = len(signs) ** 2 * max(C, 10) <= _SHORT_FIT
    svm = fit(inputs, signs) if is_short else interruptible(fit, inputs, signs)
    return Machine(svm.support_, dense_rows(svm.dual_coef_)[0], svm.intercept_[0])


def join_svms(rows: Any, gamma: float, svms: Sequence[Machine]) -> KernelModel:
    """Put the SVMs on their common support vectors, so that one kernel serves all."""
    weights = np.zeros((rows.shape[0], len(svms)))
    for column, svm in enumerate(svms):
        weights[svm.support, column] = svm.weights
    return support_model(rows, gamma, weights, np.array([svm.bias for svm in svms]))
