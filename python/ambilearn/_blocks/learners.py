"""Learners inside other learners: reading their scores, and keeping them as arrays."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from .._utils.state import State
from .._utils.types import Floats
from ..ops._bags import Bags


@dataclass(frozen=True)
class Hyperplanes(State):
    """``f(x) = x @ weights + bias``."""

    weights: Floats
    bias: Floats

    def __post_init__(self) -> None:
        self._check_shapes(weights="features labels", bias="labels")

    def predict(self, X: Floats) -> Floats:
        return X @ self.weights + self.bias


def label_scores(model: Any, bags: Bags) -> Floats:
    """Return a MIML learner's scores, or else its predictions as -1 and +1."""
    members = bags.split(bags.instances)
    if hasattr(model, "decision_function"):
        scores = np.asarray(model.decision_function(members), np.float64)
    else:
        scores = np.where(np.asarray(model.predict(members)) > 0, 1.0, -1.0)
    return scores.reshape(len(bags), -1)
