"""Weights for the members' held-out scores: one set for all labels, then one for each label."""

from itertools import combinations

import numpy as np
from scipy.optimize import nnls

from ..._blocks.label_counts import label_rates
from ..._blocks.rows import row_blocks
from ..._utils.types import Floats

# How strongly the common weights are held near equal shares, and a label's near the common ones.
_COMMON_PULL = 2.0
_LABEL_PULL = 20.0
# A member is worth its time if it adds this share to what the others explain.
_LEAST_GAIN = 0.005


def blend_weights(scores: list[Floats], labels: Floats) -> Floats:
    """Return members x labels weights, none negative, by least squares on the known labels.

    They apply to scores less each label's rate, and need not sum to 1.
    """
    return _weights(_products(scores, labels)).T.astype(np.float32)


def useful_members(scores: list[Floats], labels: Floats) -> list[int]:
    """Drop, one at a time, the members without which the blend is about as good."""
    products = _products(scores, labels)

    def explained(members: list[int]) -> float:
        part = products[:, [*members, -1]][:, :, [*members, -1]]
        weights = _weights(part)
        fitted = np.einsum("ja,jab->jb", weights, part[:, :-1, :-1])
        return float((weights * (2 * part[:, :-1, -1] - fitted)).sum())

    kept = list(range(len(scores)))
    whole = explained(kept)
    while len(kept) > 1:
        value, fewer = max(
            (explained(rest), rest) for rest in map(list, combinations(kept, len(kept) - 1))
        )
        if value < whole * (1 - _LEAST_GAIN):
            break
        kept = fewer
    return kept


def _products(scores: list[Floats], labels: Floats) -> Floats:
    """For each label, the inner products of the centred scores and, last, of the label itself."""
    size, rates = len(scores) + 1, label_rates(labels)
    products = np.zeros((len(rates), size, size))
    for block in row_blocks(len(labels), 4 * len(rates) * size):
        known = ~np.isnan(labels[block])
        table = np.array([np.where(known, part[block] - rates, 0).T for part in [*scores, labels]])
        products += table.transpose(1, 0, 2) @ table.transpose(1, 2, 0)
    return products


def _weights(products: Floats) -> Floats:
    size = products.shape[1] - 1
    common = _pulled(products.sum(axis=0)[None], np.full(size, 1 / size), _COMMON_PULL)[0]
    return _pulled(products, common, _LABEL_PULL)


def _pulled(products: Floats, prior: Floats, pull: float) -> Floats:
    """For each label, minimise the squared error plus ``pull |w - prior|^2``."""
    factors = np.linalg.cholesky(products[:, :-1, :-1] + pull * np.eye(len(prior)))
    sides = np.linalg.solve(factors, products[:, :-1, -1:] + pull * prior[:, None])[:, :, 0]
    return np.array([nnls(factor.T, side)[0] for factor, side in zip(factors, sides, strict=True)])
