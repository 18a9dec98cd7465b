"""One step for a stick-breaking chain of logistic regressions."""

import numpy as np

from .._utils.types import Floats
from ._runtime import core, native


def improve_gates(
    rows: Floats, precision: Floats, memberships: Floats, weights: Floats, logits: Floats
) -> Floats:
    """Raise ``sum(memberships * log(pi)) - sum(precision @ weights**2) / 2``; return pi.

    Component k takes ``sigmoid(logits[:, k])`` of what is left of a row, and the last the rest.
    `weights` and ``logits = rows @ weights`` are C-ordered float64, and change in place.
    """
    proportions = np.empty(memberships.shape)
    native(core.improve_gates)(rows, precision, memberships, weights, logits, proportions)
    return proportions
