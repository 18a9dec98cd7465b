"""From held-out scores to probabilities, and to what a row's other labels add to them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from .._blocks.label_counts import CERTAIN
from .._blocks.rows import row_blocks
from .._utils.state import State
from .._utils.types import Floats, Indices, Mask
from ..ops._product import gram, product

# About this many of the zeros, and of the ones, go into a logistic regression.
_ENTRIES = 25_000
# Only the most frequent labels inform one another.
_MOST_COUPLED = 2000
# Log-odds stay within those of a label that never occurs.
_SUREST = CERTAIN - 1


@dataclass(frozen=True)
class Calibration(State):
    """One rising map for all labels, from a score s to ``c0 + c1 s + c2 ln(max(s, 0) + 0.02)``."""

    coefficients: Floats

    def __post_init__(self) -> None:
        if np.shape(self.coefficients) != (3,):
            raise ValueError("Calibration.coefficients must be three numbers.")

    @classmethod
    def fit(cls, scores: Floats, labels: Floats, seed: int) -> Self:
        """Maximise the likelihood of the known labels."""
        chosen, weights = _sample(scores, labels, seed)
        inputs = _score_inputs(scores[chosen])
        return cls(_logistic(inputs, labels[chosen], weights, 0.1, [None, 0.1, 0]))

    def log_odds(self, scores: Floats) -> Floats:
        return _combine(self.coefficients, _score_inputs(scores)).clip(-_SUREST, _SUREST)


@dataclass(frozen=True)
class Context(State):
    """The chance of each label, given the features and the other labels of its row.

    A row's errors ``label - probability`` are taken as Gaussian, with the inverse covariance
    `precision`, so each is predicted from the others. A logistic regression joins that to the
    probability and, for zeros, to how many labels the row has.
    """

    coupled: Indices
    precision: Floats
    with_counts: Floats
    without_counts: Floats

    def __post_init__(self) -> None:
        self._check_shapes(coupled="labels", precision="labels labels")
        if (np.shape(self.with_counts), np.shape(self.without_counts)) != ((8,), (4,)):
            raise ValueError("Context has the wrong number of coefficients.")

    @classmethod
    def fit(cls, log_odds: Floats, labels: Floats, seed: int) -> Self:
        """Learn from the training rows' held-out log-odds."""
        coupled = np.sort(np.argsort(-(labels == 1).sum(axis=0), kind="stable")[:_MOST_COUPLED])
        errors = np.nan_to_num(labels - expit(log_odds))[:, coupled]
        spectrum, axes = np.linalg.eigh(gram(errors).astype(np.float64))
        part = errors[:: len(errors) // 2000 + 1]
        candidates = [
            product(axes / (spectrum + share * spectrum.mean() + 1e-3), axes.T).astype(np.float32)
            for share in (0.25, 1, 4, 16, 256)
        ]
        seen = np.ones(len(part), bool)
        precision = min(candidates, key=lambda p: np.sum((_expected(p, part, seen) - part) ** 2))
        blank = cls(coupled, precision, np.zeros(8), np.zeros(4))
        chosen, weights = _sample(expit(log_odds), labels, seed)
        parts = [
            [
                np.broadcast_to(column, chosen[block].shape)[chosen[block]]
                for column in blank._inputs(log_odds[block], labels[block], np.ones(1, bool))
            ]
            for block in row_blocks(len(labels))
        ]
        inputs = [np.concatenate(column) for column in zip(*parts, strict=True)]
        fitted = [
            _logistic(inputs[:size], labels[chosen], weights, 1.0, [None, 0, 0, 0])
            for size in (8, 4)
        ]
        return cls(coupled, precision, *fitted)

    def chances(self, log_odds: Floats, labels: Floats, seen: Mask, *, counts: bool) -> Floats:
        """`seen` marks the rows that `fit` learnt from; their own part is taken out."""
        coefficients = self.with_counts if counts else self.without_counts
        informed = _combine(coefficients, self._inputs(log_odds, labels, seen))
        known = ~np.isnan(labels)
        alone = known.sum(axis=1, keepdims=True) == known
        chances: Floats = expit(np.where(alone, log_odds, informed))
        return chances

    def _inputs(self, log_odds: Floats, labels: Floats, seen: Mask) -> list[Floats]:
        chances, unknown = expit(log_odds), np.isnan(labels)
        errors = np.nan_to_num(labels - chances)
        shift = np.zeros_like(errors)
        shift[:, self.coupled] = _expected(self.precision, errors[:, self.coupled], seen)

        def others(values: Floats) -> Floats:
            return np.clip(values.sum(axis=1, keepdims=True) - values, 0, None)

        given, hidden = others(np.nan_to_num(labels)), others(chances * unknown)
        none = (given == 0) * np.exp(-hidden)
        shifted = np.log((chances + shift).clip(0) + 0.01)
        counts = [np.log1p(given + hidden), np.log1p(others(chances)), none, none * log_odds]
        return [np.ones(1), log_odds, shifted, shift, *counts]


def _expected(precision: Floats, errors: Floats, seen: Mask) -> Floats:
    """Each error's ridge regression on the others in its row; leave-one-out for the seen rows."""
    solved = product(errors.astype(np.float32, copy=False), precision)
    own = (solved * errors).sum(axis=1, keepdims=True) * seen[:, None]
    expected: Floats = errors - solved / (
        precision.diagonal() * (1 - own).clip(1e-6) + solved**2 * seen[:, None]
    )
    return expected


def _score_inputs(scores: Floats) -> list[Floats]:
    return [np.ones(1), scores, np.log(scores.clip(0) + 0.02)]


def _combine(coefficients: Floats, inputs: Sequence[Floats]) -> Floats:
    return np.asarray(sum(c * column for c, column in zip(coefficients, inputs, strict=False)))


def _sample(scores: Floats, labels: Floats, seed: int) -> tuple[Mask, Floats]:
    """Choose known entries, above all ones and high zeros, with weights that undo the choice."""
    ones, zeros = labels == 1, labels == 0
    interest = (scores.clip(0) + np.float32(ones.mean() / 4 + 1e-9)) * zeros
    rates = interest * np.float32(_ENTRIES / (interest.sum(dtype=np.float64) + 1e-9))
    rates[ones] = _ENTRIES / max(ones.sum(), 1)
    chosen = np.random.default_rng(seed).random(rates.shape, np.float32) < rates
    return chosen, 1 / rates[chosen].clip(max=1).astype(np.float64)


def _logistic(
    inputs: Sequence[Floats],
    labels: Floats,
    weights: Floats,
    penalty: float,
    floors: list[float | None],
) -> Floats:
    """Weighted logistic regression with ``penalty |c|^2 / 2``, and floors for the first few c."""
    table = np.array([np.broadcast_to(column, labels.shape) for column in inputs], np.float64)
    # In units of each input's size the problem is well scaled for the solver.
    units = np.sqrt((table**2 * weights).sum(axis=1) + penalty)
    table /= units[:, None]

    def loss(scaled: Floats) -> tuple[float, Floats]:
        odds, pull = scaled @ table, penalty * scaled / units**2
        value = weights @ (np.logaddexp(0, odds) - labels * odds) + pull @ scaled / 2
        return value, table @ (weights * (expit(odds) - labels)) + pull

    lows = [*floors, *[None] * (len(table) - len(floors))]
    bounds = [(low and low * unit, None) for low, unit in zip(lows, units, strict=True)]
    found = minimize(loss, np.zeros(len(table)), jac=True, method="L-BFGS-B", bounds=bounds)
    coefficients: Floats = found.x / units
    return coefficients
