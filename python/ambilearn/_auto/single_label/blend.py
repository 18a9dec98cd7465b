"""The members' weights in ``softmax(sum_k weights[k] scores[k])``, learnt without true labels."""

import numpy as np

from ..._blocks.logistic import fit_logistic, marginal_loss
from ..._utils.types import Array, Floats
from ..members.fits import mix

# Where the candidates say little, the weights stay near equal shares of this total.
PRIOR_TOTAL = 6.0
_PRIOR_STRENGTH = 0.1
# Past this many classes the scores shrink, so the weights need room. Held back, they would spread
# over members that add nothing.
_MANY_CLASSES = 100
# On a handful of rows, leaving one out points away from its class, and every weight would be zero.
_LEAST_TOTAL = 1.0


def fit_weights(scores: Floats, support: Array) -> tuple[Floats, float]:
    """Return the weights >= 0 that make the candidates likeliest, and the mean log likelihood.

    `support` is as in `evidence`. If false candidates depend on nothing but the true label, this is
    the likelihood of the true labels' model, so the weights also calibrate the probabilities.
    """
    loss, prior = marginal_loss(support), PRIOR_TOTAL / len(scores)
    penalty = _PRIOR_STRENGTH * min(_MANY_CLASSES / scores.shape[2], 1) ** 2
    weights = fit_logistic(scores, loss, start=prior, penalty=penalty, low=0)[0]
    weights += max(_LEAST_TOTAL - weights.sum(), 0) / len(weights)
    return weights, -loss(mix(weights, scores.astype(np.float64)))[0] / len(support)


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
