"""The loop that PL-SRD, LALO, PL-AGGD and SURE share: kernel ridge, then new confidences."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from .._blocks.mode import EXACT_SPARSE_LIMIT, choose_mode
from .._utils.progress import Report, stage
from .._utils.types import Floats, Mask, Matrix, is_sparse
from ..base._partial import PartialLabelModel
from ..ops._cholesky import Cholesky
from ..ops._kernel_ridge import ExactRidge, KernelModel, inner
from ..ops._runtime import serial_blas
from ._ridge import NystromRidge, factor_ridge

# The weight of the graph against the pull towards uniform confidences, in a graph-only start.
START_GRAPH_WEIGHT = 1e3
# The bandwidth that gives exp(-|x - z|^2 / (2 s^2)), the kernel of every method here but PL-SRD.
USUAL_WIDTH = 2**0.5


class Alternation(NamedTuple):
    """The last confidences, the model fitted to them, and each round's objective and change."""

    confidences: Floats
    model: KernelModel
    objectives: Floats
    changes: Floats


def alternate(
    ridge: ExactRidge | NystromRidge,
    confidences: Floats,
    update: Callable[[Floats, Floats], Floats],
    penalty: Callable[[Floats], float],
    *,
    max_iter: int,
    tol: float,
    report: Report,
) -> Alternation:
    """Minimise ``|P - f(X)|^2 + ridge |f|^2 + penalty(P)``: ``P = update(f(X), P)``, and refit."""
    outputs, _ = ridge.fit(confidences)
    objectives, changes = [], []
    with serial_blas:  # once, instead of around each of the loop's many short native calls
        for round_number in range(1, max_iter + 1):
            previous, confidences = confidences, update(outputs, confidences)
            changes.append(inner(change := confidences - previous, change))
            report(round_number / max_iter)
            if round_number == max_iter or changes[-1] <= tol**2 * len(confidences):
                break
            outputs, loss = ridge.fit(confidences)
            objectives.append(loss + penalty(confidences))
    objectives.append(ridge.minimum(confidences) + penalty(confidences))
    return Alternation(
        confidences, ridge.model(confidences), np.array(objectives), np.array(changes)
    )


def choose_kernel_mode(mode: str, X: Matrix) -> str:
    """Resolve `mode`, and refuse a fit that would run out of memory before any work is done."""
    mode = choose_mode(mode, X.shape[0], EXACT_SPARSE_LIMIT if is_sparse(X) else None)
    if mode == "exact":
        Cholesky.require_room(X.shape[0])
    return mode


class AlternatingModel(PartialLabelModel):
    """Base of the methods that `alternate` with their own parameters, and keep its history."""

    mode_: str

    def _alternate(
        self,
        X: Matrix,
        Y: Mask,
        start: Floats,
        update: Callable[[Floats, Floats], Floats],
        penalty: Callable[[Floats], float],
        report: Report,
        *,
        width: float = USUAL_WIDTH,
    ) -> Floats:
        ridge = factor_ridge(
            X,
            Y,
            bandwidth=width * self.bandwidth,
            ridge=self.ridge,
            n_landmarks=None if self.mode_ == "exact" else self.n_landmarks,
            seed=self.random_state,
            report=stage(report, 0, 0.4),
        )
        confidences, self.model_, self.objective_, self.change_ = alternate(
            ridge,
            start,
            update,
            penalty,
            max_iter=self.max_iter,
            tol=self.tol,
            report=stage(report, 0.4, 1),
        )
        self.n_iter_ = len(self.change_)
        return confidences

    def _decide(self, X: Matrix) -> Floats:
        return self.model_.predict(X)
