"""Weights for the members' held-out scores: one set for all labels, then one for each label."""

import numpy as np
from scipy.optimize import nnls

from .._utils.types import Floats, Mask
from .samples import blocks

# How strongly the common weights are held near equal shares, and a label's near the common ones.
_COMMON_PULL = 2.0
_LABEL_PULL = 20.0


def blend_weights(scores: list[Floats], targets: Floats, known: Mask) -> Floats:
    """Return members x labels weights, none negative, by least squares on the known entries.

    Scores and targets are centred. The weights need not sum to 1.
    """
    size, n_labels = len(scores), targets.shape[1]
    products = np.zeros((n_labels, size + 1, size + 1))
    for block in blocks(len(targets), n_labels * size, 2**21):
        table = np.array([(part[block] * known[block]).T for part in [*scores, targets]], float)
        products += table.transpose(1, 0, 2) @ table.transpose(1, 2, 0)
    common = _pulled(products.sum(axis=0), np.full(size, 1 / size), _COMMON_PULL)
    return np.array([_pulled(own, common, _LABEL_PULL) for own in products], np.float32).T


def _pulled(products: Floats, prior: Floats, pull: float) -> Floats:
    """Minimise the squared error plus ``pull |w - prior|^2``; the targets come last."""
    factor = np.linalg.cholesky(products[:-1, :-1] + pull * np.eye(len(prior)))
    weights: Floats = nnls(factor.T, np.linalg.solve(factor, products[:-1, -1] + pull * prior))[0]
    return weights
