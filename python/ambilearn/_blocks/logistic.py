"""The one logistic fit: a few bounded weights on given inputs, under any likelihood."""

from collections.abc import Callable
from functools import partial
from typing import TypeAlias

import numpy as np
from scipy.optimize import Bounds, minimize
from scipy.special import expit

from .._utils.types import Array, Floats
from ..ops._marginal import marginal_slopes
from ..ops._runtime import serial_blas

# Takes logits, and returns the negative log likelihood and its gradient.
Loss: TypeAlias = Callable[[Floats], tuple[float, Floats]]


def fit_logistic(
    inputs: Floats,
    loss: Loss,
    *,
    start: Floats | float = 0.0,
    penalty: Floats | float = 0.0,
    low: Floats | float = -np.inf,
    high: float = np.inf,
    offset_penalty: float | None = None,
) -> tuple[Floats, Floats]:
    """Minimise ``loss(sum_k w[k] inputs[k] + b) + sum_k penalty[k] (w[k] - start[k])^2 / 2``.

    `inputs` is weights x rows x columns. Return w, between `low` and `high`, and the offsets b: one
    for each column, at the price ``offset_penalty |b|^2 / 2``. Without that price, they are 0.
    """
    n_weights, n_rows, width = inputs.shape
    inputs, free = inputs.astype(np.float64, copy=False), offset_penalty is not None

    def joined(of_weights: Floats | float, of_offsets: Floats | float) -> Floats:
        parts = np.broadcast_to(of_weights, n_weights), np.broadcast_to(of_offsets, width)
        return np.concatenate(parts if free else parts[:1])

    centre, prices = joined(start, 0), joined(penalty, offset_penalty or 0)
    # In units of each input's size the problem is well scaled for the solver.
    units = np.sqrt(joined(np.einsum("kij,kij->k", inputs, inputs), n_rows) + prices + 1e-12)

    def objective(scaled: Floats) -> tuple[float, Floats]:
        point = scaled / units
        logits = np.einsum("k,kij->ij", point[:n_weights], inputs)
        value, slopes = loss(logits + point[n_weights:] if free else logits)
        gradient = joined(np.einsum("kij,ij->k", inputs, slopes), slopes.sum(axis=0))
        pull = prices * (point - centre)
        return value + np.sum(pull * (point - centre)) / 2, (gradient + pull) / units

    bounds = Bounds(joined(low, -np.inf) * units, joined(high, np.inf) * units)
    with serial_blas:
        found = minimize(objective, centre * units, jac=True, method="L-BFGS-B", bounds=bounds)
    point: Floats = found.x / units
    return point[:n_weights], point[n_weights:] if free else np.zeros(width)


def binary_loss(targets: Floats, weights: Floats | float = 1.0) -> Loss:
    """The cross-entropy of each entry's sigmoid. The targets lie between 0 and 1."""

    def loss(logits: Floats) -> tuple[float, Floats]:
        value = np.sum(weights * (np.logaddexp(0, logits) - targets * logits))
        return float(value), weights * (expit(logits) - targets)

    return loss


def marginal_loss(likelihoods: Array) -> Loss:
    """Minus the log of ``sum_c softmax(logits)[c] likelihoods[c]``, summed over the rows."""
    with np.errstate(divide="ignore"):
        return partial(marginal_slopes, logs=np.log(likelihoods, dtype=np.float64, order="C"))
