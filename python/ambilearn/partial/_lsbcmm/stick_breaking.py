"""LSB-CMM's gate: a chain of logistic regressions that shares each row out among components."""

import numpy as np

from ..._utils.threads import interruptible
from ..._utils.types import Floats

_CONJUGATE_STEPS = 6
_HALVINGS = 20


def log_shares(logits: Floats) -> Floats:
    """Return log pi: component k takes sigmoid(logit k) of what is left, and the last the rest."""
    shares = np.zeros((len(logits), logits.shape[1] + 1))
    np.cumsum(-_softplus(logits), axis=1, out=shares[:, 1:])
    shares[:, :-1] = shares[:, 1:] + logits
    return shares


class Gate:
    """Fits all the regressions at once, one Newton step a call, as a generalised M step."""

    def __init__(self, X: Floats, n_components: int, variance: float) -> None:
        # The prior is the same in every direction, and in the principal axes the Hessians are
        # close to diagonal. This also shrinks d to m where the features outnumber the rows.
        self._mean = X.mean(axis=0, dtype=np.float64)
        left, spread, self._axes = interruptible(np.linalg.svd, X - self._mean, False)
        self._rows = np.column_stack([left * spread, np.ones(len(X))])
        self._squares = np.square(self._rows)
        # The intercept is free; the trace of a prior keeps a component without rows finite.
        self._precision = np.append(np.full(len(spread), 1 / variance), 1e-6)[:, None]
        self._weights = np.zeros((self._rows.shape[1], n_components - 1))
        self.logits = np.zeros((len(X), n_components - 1))

    def coefficients(self) -> tuple[Floats, Floats]:
        """Return the weights and intercepts in terms of the original features."""
        weights = self._axes.T @ self._weights[:-1]
        return weights, self._weights[-1] - self._mean @ weights

    def penalty(self) -> float:
        """Return minus the log prior of the weights, up to a constant."""
        return float((self._precision * self._weights**2).sum() / 2)

    def improve(self, memberships: Floats) -> None:
        """Raise ``sum(memberships * log pi) - penalty``."""
        taken = memberships[:, :-1]
        offered = np.cumsum(memberships[:, ::-1], axis=1)[:, :0:-1]

        def losses(weights: Floats, logits: Floats, softplus: Floats) -> Floats:
            total: Floats = _dots(offered, softplus) - _dots(taken, logits)
            return total + _dots(self._precision * weights, weights) / 2

        softplus = _softplus(self.logits)
        chances = np.exp(self.logits - softplus)
        expected = offered * chances
        descent = self._rows.T @ (taken - expected) - self._precision * self._weights
        step = self._newton_step(descent, expected * (1 - chances))
        shift, before = self._rows @ step, losses(self._weights, self.logits, softplus)
        for _ in range(_HALVINGS):
            weights, logits = self._weights + step, self.logits + shift
            worse = losses(weights, logits, _softplus(logits)) > before + 1e-9 * (1 + abs(before))
            if not worse.any():
                break
            step[:, worse] /= 2
            shift[:, worse] /= 2
        self._weights[:, ~worse], self.logits[:, ~worse] = weights[:, ~worse], logits[:, ~worse]

    def _newton_step(self, descent: Floats, curvature: Floats) -> Floats:
        """Preconditioned conjugate gradients, one independent run a column."""
        diagonal = self._squares.T @ curvature + self._precision
        step, search, residual = np.zeros_like(descent), np.zeros_like(descent), descent
        previous: Floats = np.ones(descent.shape[1])
        for _ in range(_CONJUGATE_STEPS):
            scaled = residual / diagonal
            progress = _dots(residual, scaled)
            search = scaled + progress / previous * search
            previous = progress + 1e-200
            bend = self._rows.T @ (curvature * (self._rows @ search)) + self._precision * search
            length = progress / (_dots(search, bend) + 1e-200)
            step, residual = step + length * search, residual - length * bend
        return step


def _softplus(values: Floats) -> Floats:
    # np.logaddexp is not vectorised, and takes several times as long.
    result: Floats = np.maximum(values, 0) + np.log1p(np.exp(-np.abs(values)))
    return result


def _dots(left: Floats, right: Floats) -> Floats:
    products: Floats = np.einsum("ij,ij->j", left, right)
    return products
