"""LSB-CMM's gate: a chain of logistic regressions that shares each row out among components."""

import numpy as np

from ..._utils.threads import interruptible
from ..._utils.types import Floats
from ...ops._gates import improve_gates


def log_proportions(logits: Floats) -> Floats:
    """Return log pi: component k takes sigmoid(logit k) of what is left, and the last the rest."""
    logs = np.zeros((len(logits), logits.shape[1] + 1))
    np.cumsum(-_softplus(logits), axis=1, out=logs[:, 1:])
    logs[:, :-1] = logs[:, 1:] + logits
    return logs


class Gate:
    """Fits all the regressions at once, one Newton step a call, as a generalised M step."""

    def __init__(self, X: Floats, n_components: int, variance: float) -> None:
        # The prior is the same in every direction, and in the principal axes the Hessians are
        # close to diagonal. This also shrinks d to m where the features outnumber the rows.
        self._mean = X.mean(axis=0, dtype=np.float64)
        left, spread, self._axes = interruptible(np.linalg.svd, X - self._mean, False)
        self._rows = np.ascontiguousarray(np.c_[left * spread, np.ones(len(X))])
        # The intercept is free; the trace of a prior keeps a component without rows finite.
        self._precision = np.append(np.full(len(spread), 1 / variance), 1e-6)
        self._weights = np.zeros((self._rows.shape[1], n_components - 1))
        self._logits = np.zeros((len(X), n_components - 1))

    def coefficients(self) -> tuple[Floats, Floats]:
        """Return the weights and intercepts in terms of the original features."""
        weights = self._axes.T @ self._weights[:-1]
        return weights, self._weights[-1] - self._mean @ weights

    def penalty(self) -> float:
        """Return minus the log prior of the weights, up to a constant."""
        return float((self._precision @ self._weights**2).sum() / 2)

    def improve(self, memberships: Floats) -> Floats:
        """Raise ``sum(memberships * log pi) - penalty``, and return the new pi."""
        return improve_gates(self._rows, self._precision, memberships, self._weights, self._logits)


def _softplus(values: Floats) -> Floats:
    # np.logaddexp is not vectorised, and takes several times as long.
    return np.maximum(values, 0) + np.log1p(np.exp(-np.abs(values)))
