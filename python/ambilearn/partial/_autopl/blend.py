"""One distribution from several models' scores, with weights learnt from candidate sets."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import optimize
from scipy.special import softmax

from ..._blocks.scaling import Scaler
from ..._utils.state import State
from ..._utils.types import Floats, Mask

# Where the candidates say little, the weights stay near equal shares of this total.
_PRIOR_TOTAL = 6.0
_PRIOR_STRENGTH = 0.02
# On a handful of rows, leaving one out points away from its class, and every weight would be zero.
_LEAST_FIRST_WEIGHT = 1.0


@dataclass(frozen=True)
class Blend(State):
    """``softmax(sum_k weights[k] * models[k](scalers[k](x)))``, over the classes marked `seen`."""

    scalers: list[Scaler]
    models: list[Any]
    weights: Floats
    seen: Mask

    def __post_init__(self) -> None:
        self._check_shapes(scalers="models", models="models", weights="models", seen="labels")
        if self.seen.dtype != bool or not all(isinstance(model, State) for model in self.models):
            raise ValueError("Blend needs fitted models and a mask of classes.")

    def predict(self, X: Floats) -> Floats:
        """Return the probability of each class."""
        logits = np.zeros((len(X), self.seen.sum()))
        for scaler, model, weight in zip(self.scalers, self.models, self.weights, strict=True):
            logits += weight * model.predict(scaler.transform(X))
        probabilities = np.zeros((len(X), len(self.seen)))
        probabilities[:, self.seen] = softmax(logits, axis=1)
        return probabilities


def fit_weights(scores: Floats, candidates: Mask) -> Floats:
    """Return weights >= 0 for (models x rows x classes) scores that make the candidates likeliest.

    If false candidates are drawn regardless of the row, this is the likelihood of the true labels'
    model, so the weights also calibrate the probabilities.
    """
    prior = np.full(len(scores), _PRIOR_TOTAL / len(scores))
    barred = np.where(candidates, 0, -np.inf)

    def loss(weights: Floats) -> tuple[float, Floats]:
        logits = np.einsum("k,kij->ij", weights, scores)
        (free, free_total), (bound, bound_total) = _normalize(logits), _normalize(logits + barred)
        excess = weights - prior
        return (
            free_total - bound_total + _PRIOR_STRENGTH * excess @ excess,
            np.einsum("kij,ij->k", scores, free - bound) + 2 * _PRIOR_STRENGTH * excess,
        )

    bounds = [(_LEAST_FIRST_WEIGHT, None)] + [(0.0, None)] * (len(scores) - 1)
    weights: Floats = optimize.minimize(loss, prior, jac=True, method="L-BFGS-B", bounds=bounds).x
    return weights


def _normalize(logits: Floats) -> tuple[Floats, float]:
    """Return the softmax of each row, and the sum of the rows' log normalisers."""
    tops = logits.max(axis=1, keepdims=True)
    powers = np.exp(logits - tops)
    totals = powers.sum(axis=1, keepdims=True)
    return powers / totals, float((tops + np.log(totals)).sum())
