"""What `EMC.complete` needs beyond the scores: unbiased codes, and a row's other labels."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ..._blocks.linear import principal_axes
from ..._blocks.suggestions import key_multipliers, row_keys
from ..._utils.state import State
from ..._utils.types import Array, Floats, Indices
from ...ops._kernel_ridge import KernelModel

# Candidate noise variances, as multiples of a label's mean sum of squared residuals.
_NOISES = 4.0 ** np.arange(5, -3, -1)


@dataclass(frozen=True)
class HeldOutCodes(State):
    """Recognises training rows, and encodes each by the first layer fitted without its fold.

    The full layer has seen the very zeros that are in question, and may have memorised them.
    """

    multipliers: Array
    keys: Array  # sorted
    folds: Indices
    weights: Floats
    biases: Floats

    def __post_init__(self) -> None:
        self._check_shapes(
            multipliers="features",
            keys="rows",
            folds="rows",
            weights="folds landmarks components",
            biases="folds components",
        )

    @classmethod
    def fit(cls, rows: Floats, folds: list[slice], encoders: list[KernelModel]) -> Self:
        multipliers = key_multipliers(rows.shape[1])
        keys = row_keys(rows, multipliers)
        numbers = np.repeat(np.arange(len(folds)), [fold.stop - fold.start for fold in folds])
        keys, first = np.unique(keys, return_index=True)
        weights = np.array([encoder.weights for encoder in encoders])
        biases = np.array([encoder.bias for encoder in encoders])
        return cls(multipliers, keys, numbers[first].astype(np.int8), weights, biases)

    def encode(self, rows: Floats, encoder: KernelModel) -> Floats:
        """Return the rows' codes; `encoder` is the full layer, which serves for new rows."""
        keys = row_keys(rows, self.multipliers)
        places = np.searchsorted(self.keys, keys).clip(max=len(self.keys) - 1)
        folds = np.where(self.keys[places] == keys, self.folds[places], -1)
        codes = np.empty((len(keys), len(encoder.bias)))
        for fold in np.unique(folds):
            layer = encoder
            if fold >= 0:
                layer = replace(encoder, weights=self.weights[fold], bias=self.biases[fold])
            codes[folds == fold] = layer.predict(rows[folds == fold])
        return codes


@dataclass(frozen=True)
class LabelCoupling(State):
    """A Gaussian model of the residual labels, with precision ``I - loadings @ loadings.T``.

    A row's code is uncertain given its features, so its labels err together.
    """

    loadings: Floats

    def __post_init__(self) -> None:
        self._check_shapes(loadings="labels components")
        if not ((self.loadings**2).sum(axis=1) < 1).all():
            raise ValueError("LabelCoupling.loadings does not describe a precision matrix.")

    @classmethod
    def fit(cls, residuals: Floats, n_components: int) -> "LabelCoupling":
        """Learn from rows in random order; the last fifth chooses the noise."""

        def candidates(part: Floats) -> list["LabelCoupling"]:
            squares, axes = principal_axes(part)
            noises = _NOISES * squares.sum() / part.shape[1]
            squares, axes = squares[:n_components], axes[:, :n_components]
            return [cls(axes * np.sqrt(squares / (squares + noise))) for noise in noises]

        cut = len(residuals) - len(residuals) // 5
        held = residuals[cut:]
        errors = [((model(held) - held) ** 2).sum() for model in candidates(residuals[:cut])]
        return candidates(residuals)[int(np.argmin(errors))]

    def __call__(self, residuals: Floats) -> Floats:
        """The expected value of each residual, given the others in its row."""
        own = (self.loadings**2).sum(axis=1)
        others = residuals @ self.loadings @ self.loadings.T - own * residuals
        return np.asarray(others / (1 - own))
