"""The loop that PL-SRD, LALO, PL-AGGD and SURE share: kernel ridge, then new confidences."""

from collections.abc import Callable

import numpy as np
from sklearn.utils import check_random_state

from .._blocks.mode import choose_mode
from .._blocks.ridge import ExactRidge, NystromRidge, RidgeSolver, kernel_gamma
from .._utils.progress import Report
from .._utils.types import Floats, Mask, Seed
from ..base._partial import PartialLabelModel
from ..ops._cholesky import Cholesky
from ..ops._runtime import serial_blas

# The weight of the graph against the pull towards uniform confidences, in a graph-only start.
START_GRAPH_WEIGHT = 1e3
# The `width` that gives exp(-|x - z|^2 / (2 s^2)), the kernel of every method here but PL-SRD.
USUAL_WIDTH = 2**0.5


class AlternatingModel(PartialLabelModel):
    """Base of the methods that minimise ``|P - f(X)|^2 + ridge |f|^2 + penalty(P)`` in turns."""

    ridge: float
    bandwidth: float
    max_iter: int
    tol: float
    mode: str
    n_landmarks: int
    random_state: Seed

    def _choose_mode(self, n_rows: int) -> None:
        """Set `mode_`, and refuse a fit that would run out of memory before any work is done."""
        self.mode_ = choose_mode(self.mode, n_rows)
        if self.mode_ == "exact":
            Cholesky.require_room(n_rows)

    def _factor_ridge(
        self, X: Floats, candidates: Mask, report: Report, *, width: float = 1.0
    ) -> RidgeSolver:
        """Factor the ridge system. The kernel's sigma is `width` mean distances at bandwidth 1."""
        gamma = kernel_gamma(X, width * self.bandwidth)
        if self.mode_ == "exact":
            varying = candidates.sum(axis=1) > 1
            return ExactRidge(X, gamma=gamma, ridge=self.ridge, varying=varying, report=report)
        chosen = check_random_state(self.random_state).permutation(len(X))[: self.n_landmarks]
        return NystromRidge(X, X[chosen], gamma=gamma, ridge=self.ridge, report=report)

    def _alternate(
        self,
        ridge: RidgeSolver,
        confidences: Floats,
        update: Callable[[Floats, Floats], Floats],
        penalty: Callable[[Floats], float],
        report: Report,
    ) -> Floats:
        """Repeat ``P = update(outputs, P)`` and a refit, and record the model and its history."""
        outputs, _ = ridge.fit(confidences)
        objectives, changes = [], []
        with serial_blas:  # once, instead of around each of the loop's many short native calls
            for round_number in range(1, self.max_iter + 1):
                previous, confidences = confidences, update(outputs, confidences)
                outputs, loss = ridge.fit(confidences)
                objectives.append(loss + penalty(confidences))
                changes.append(np.square(confidences - previous).sum())
                report(round_number / self.max_iter)
                if changes[-1] <= self.tol**2 * len(confidences):
                    break
        self.model_ = ridge.model(confidences)
        self.objective_, self.change_ = np.array(objectives), np.array(changes)
        self.n_iter_ = len(changes)
        return confidences


def stage(report: Report, start: float, end: float) -> Report:
    """Map a stage's own progress onto its part of the whole."""
    return lambda share: report(start + (end - start) * share)
