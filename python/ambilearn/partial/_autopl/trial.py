"""A model that AutoPL tried, judged by what it says of rows whose labels it did not use."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ..._blocks.scaling import Scaler
from ..._utils.types import Floats, Mask
from ...metrics import approximate_accuracy


@dataclass(frozen=True, kw_only=True, eq=False)
class Trial:
    """`held_out` scores the training rows, on the scale of `model.predict`: about 0 to 1."""

    name: str
    scaling: str | None
    scaler: Scaler
    model: Any
    held_out: Floats
    candidates: Mask
    bandwidth: float = np.nan
    ridge: float = np.nan

    @cached_property
    def merit(self) -> float:
        """Return the approximate accuracy of the held-out scores."""
        return held_out_merit(self.held_out, self.candidates)


def held_out_merit(scores: Floats, candidates: Mask) -> float:
    """Return the approximate accuracy of scores, of which the negative ones count as zero."""
    if scores.shape[1] == 1:
        return 1.0
    return approximate_accuracy(candidates, np.maximum(scores, 1e-9))


def held_out_coverage(scores: Floats, candidates: Mask) -> float:
    """Return the share of rows whose best score is for one of their candidates."""
    return float(candidates[np.arange(len(scores)), scores.argmax(axis=1)].mean())
