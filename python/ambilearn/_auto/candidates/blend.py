"""One distribution from several members' scores, with weights learnt from candidate sets."""

from dataclasses import dataclass

import numpy as np
from scipy import optimize
from scipy.special import softmax

from ..._utils.state import State
from ..._utils.types import Array, Floats, Mask
from ..ridge import Expansion
from ..samples import Samples

# Where the candidates say little, the weights stay near equal shares of this total.
_PRIOR_TOTAL = 6.0
_PRIOR_STRENGTH = 0.05
# On a handful of rows, leaving one out points away from its class, and every weight would be zero.
_LEAST_TOTAL = 1.0


@dataclass(frozen=True)
class SoftmaxBlend(State):
    """``softmax(sum_k weights[k] * models[k](x))``, over the classes marked `seen`."""

    models: list[Expansion]
    weights: Floats
    seen: Mask

    def __post_init__(self) -> None:
        self._check_shapes(models="models", weights="models", seen="labels")
        if not (
            self.models
            and self.seen.dtype == bool
            and all(isinstance(model, Expansion) for model in self.models)
            and all(len(model.bias) == self.seen.sum() for model in self.models)
        ):
            raise ValueError("SoftmaxBlend needs models that each score the classes marked seen.")

    def predict(self, samples: Samples) -> Floats:
        """Return the probability of each class."""
        logits = mix(self.weights, np.array([model.predict(samples) for model in self.models]))
        probabilities = np.zeros((len(logits), len(self.seen)))
        probabilities[:, self.seen] = softmax(logits, axis=1)
        return probabilities


def mix(weights: Floats, scores: Floats) -> Floats:
    """Return the weighted sum of (members x rows x classes) scores."""
    logits: Floats = np.einsum("k,kij->ij", weights, scores)
    return logits


def fit_weights(scores: Floats, support: Array) -> tuple[Floats, float]:
    """Return the weights >= 0 that make the candidates likeliest, and the mean log likelihood.

    `support` is as in `evidence`. If false candidates depend on nothing but the true label, this is
    the likelihood of the true labels' model, so the weights also calibrate the probabilities.
    """
    prior = np.full(len(scores), _PRIOR_TOTAL / len(scores))
    with np.errstate(divide="ignore"):
        scores, barred = scores.astype(np.float64), np.log(support, dtype=np.float64)

    def surprise(weights: Floats) -> tuple[float, Floats]:
        logits = mix(weights, scores)
        (free, free_total), (bound, bound_total) = _normalize(logits), _normalize(logits + barred)
        return free_total - bound_total, np.einsum("kij,ij->k", scores, free - bound)

    def loss(weights: Floats) -> tuple[float, Floats]:
        (value, slopes), excess = surprise(weights), weights - prior
        return value + _PRIOR_STRENGTH * excess @ excess, slopes + 2 * _PRIOR_STRENGTH * excess

    bounds = [(0.0, None)] * len(scores)
    weights = optimize.minimize(loss, prior, jac=True, method="L-BFGS-B", bounds=bounds).x
    weights += max(_LEAST_TOTAL - weights.sum(), 0) / len(weights)
    return weights, -surprise(weights)[0] / len(support)


def select_members(scores: Floats, support: Array, price: float, most: int) -> Floats:
    """Return weights for at most `most` members, each of which adds `price` to the likelihood."""
    kept = list(range(len(scores)))
    weights, value = fit_weights(scores, support)
    while len(kept) > 1 and (price or len(kept) > most):
        rests = [[member for member in kept if member != dropped] for dropped in kept[::-1]]
        fits = [(fit_weights(scores[rest], support), rest) for rest in rests]
        (rest_weights, rest_value), rest = max(fits, key=lambda fit: round(fit[0][1], 6))
        if len(kept) <= most and rest_value < value - price:
            break
        kept, weights, value = rest, rest_weights, rest_value
    return np.bincount(kept, weights, len(scores)).astype(np.float64)


def _normalize(logits: Floats) -> tuple[Floats, float]:
    """Return the softmax of each row, and the sum of the rows' log normalisers."""
    tops = logits.max(axis=1, keepdims=True)
    powers = np.exp(logits - tops)
    totals = powers.sum(axis=1, keepdims=True)
    return powers / totals, float((tops + np.log(totals)).sum())
