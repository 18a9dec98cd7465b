"""The correction that a random sample of verified rows shows to be needed.

Only such rows can show a mistake that all sources share. Rows that were chosen, say for being
unsure, would show mistakes that the other rows do not have.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import softmax

from ..._blocks.logistic import marginal_loss
from ..._labels.annotations import Annotations
from ..._utils.state import State
from ..._utils.types import Floats
from ...ops._runtime import serial_blas
from .count import vote_shares

# The scales of the priors on log(power) and on the shifts; that of the offsets is 1. They are
# Student's, with these degrees of freedom, so that one clear mistake can be corrected in full.
_POWER_SCALE, _SHIFT_SCALE, _FREEDOM = 0.5, 0.5, 4


@dataclass(frozen=True)
class Correction(State):
    """``softmax(power * log(confidences) + vote shares @ shifts + tally of offsets)``.

    `shifts` is voted classes x true classes. `offsets` has a weight for each source, which is
    divided by the root of the row's number of votes.
    """

    power: float
    shifts: Floats
    offsets: Floats

    def __post_init__(self) -> None:
        self._check_shapes(power="", shifts="classes classes", offsets="sources")

    @classmethod
    def fit(cls, votes: Annotations, confidences: Floats) -> "Correction":
        """The mode of the posterior, for verified rows and the confidences of their votes."""
        n_classes, shares = len(votes.classes), vote_shares(votes)
        of_logits, logs = marginal_loss(votes.clamp(np.empty_like(confidences))), _log(confidences)

        def unpack(point: Floats) -> "Correction":
            shifts, offsets = np.split(point[1:], [n_classes**2])
            power = float(np.exp(_POWER_SCALE * point[0]))
            return cls(power, _SHIFT_SCALE * shifts.reshape(n_classes, n_classes), offsets)

        def loss(point: Floats) -> tuple[float, Floats]:
            model = unpack(point)
            value, errors = of_logits(model._logits(votes, logs, shares))
            gradient: list[Any] = [
                [_POWER_SCALE * model.power * np.sum(errors * logs)],
                _SHIFT_SCALE * (shares.T @ errors).ravel(),
                votes.by_source(votes.support(errors) / sizes),
            ]
            spread = point**2 / (_FREEDOM + 1)
            cost = (_FREEDOM + 1) / 2 * np.log1p(spread).sum() + value
            return float(cost), point / (1 + spread) + np.concatenate(gradient)

        sizes = np.sqrt(votes.counts)[votes.rows] * votes.members.sum(axis=1)[votes.choices]
        start = np.zeros(2 + n_classes**2 + len(votes.source_names))
        with serial_blas:
            return unpack(minimize(loss, start, jac=True, method="L-BFGS-B").x)

    def apply(self, votes: Annotations, confidences: Floats) -> Floats:
        """Return the corrected confidences of any rows."""
        logits = self._logits(votes, _log(confidences), vote_shares(votes))
        corrected: Floats = softmax(logits, axis=1)
        return corrected

    def _logits(self, votes: Annotations, logs: Floats, shares: Floats) -> Floats:
        tallies = votes.tallies(self.offsets) / np.sqrt(np.maximum(votes.counts, 1))[:, None]
        logits: Floats = self.power * logs + sparse.csr_array(shares) @ self.shifts + tallies
        return logits


def _log(confidences: Floats) -> Floats:
    logs: Floats = np.log(confidences + 1e-6)
    return logs
