"""What a row's other labels say about each label, beyond what its features say."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from .._state import State
from .._typing import Floats
from ._linear import principal_axes

# Candidate noise variances, as multiples of a label's mean sum of squared residuals.
_NOISES = 4.0 ** np.arange(5, -3, -1)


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
    def fit(cls, residuals: Floats, n_components: int) -> Self:
        """Learn from rows in random order; the last fifth chooses the noise."""

        def candidates(part: Floats) -> list[Self]:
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
        expected: Floats = (residuals @ self.loadings @ self.loadings.T - own * residuals) / (
            1 - own
        )
        return expected
