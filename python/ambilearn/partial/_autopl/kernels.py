"""Leave-one-out kernel disambiguation, and the search for its scaling, bandwidth and ridge."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import product

import numpy as np

from ..._blocks.confidences import uniform_confidences
from ..._blocks.ridge import factor_ridge
from ..._blocks.scaling import Scaler, fit_scaler
from ..._utils.types import Floats, Mask
from ...ops._runtime import serial_blas
from ...ops._simplex import project_rows
from .._alternation import USUAL_WIDTH
from .trial import Trial

BANDWIDTHS = (0.125, 0.25, 0.5, 1.0, 2.0, 4.0)
RIDGES = (0.005, 0.05, 0.5)
_START = BANDWIDTHS.index(1.0), RIDGES.index(0.05)
_ROUNDS = 12
_SETTLED = 1e-3
# Ridge regression shrinks its outputs. Doubling them lets a clear lead become a decision.
_GAIN = 2.0


def sharpen(scores: Floats, candidates: Mask) -> Floats:
    """Turn a kernel model's scores into confidences over the candidates."""
    return project_rows(_GAIN * scores, candidates)


@dataclass(frozen=True)
class KernelTrials:
    """Fits kernel models to one table: exactly, or on `n_landmarks` of its rows."""

    X: Floats
    candidates: Mask
    n_landmarks: int | None
    seed: int
    # Every model keeps its rows, so those of one scaling share a copy.
    _scaled: dict[str | None, tuple[Scaler, Floats]] = field(default_factory=dict, init=False)

    def search(self, scalings: tuple[str | None, ...]) -> Iterator[list[Trial]]:
        """Yield each scaling's trials. Each climb starts where the one before ended."""
        place = _START
        grid = list(product(range(len(BANDWIDTHS)), range(len(RIDGES))))
        for scaling in scalings:
            tried: dict[tuple[int, int], Trial] = {}
            while True:
                around = [p for p in grid if abs(p[0] - place[0]) + abs(p[1] - place[1]) == 1]
                for width, ridge in [place, *around]:
                    if (width, ridge) not in tried:
                        tried[width, ridge] = self.fit(scaling, BANDWIDTHS[width], RIDGES[ridge])
                previous, place = place, max(tried, key=lambda p: rank(tried[p]))
                if place == previous:
                    break
            yield list(tried.values())

    def fit(self, scaling: str | None, bandwidth: float, ridge: float) -> Trial:
        """Move each row's confidences towards what the other rows predict for it, and refit."""
        if scaling not in self._scaled:
            scaler = fit_scaler(self.X, scaling)
            self._scaled[scaling] = scaler, scaler.transform(self.X)
        scaler, rows = self._scaled[scaling]
        solver = factor_ridge(
            rows,
            self.candidates.sum(axis=1) > 1,
            bandwidth=USUAL_WIDTH * bandwidth,
            ridge=ridge,
            n_landmarks=self.n_landmarks,
            seed=self.seed,
        )
        gaps = np.maximum(solver.leverage_gaps(), 1e-9)[:, None]
        confidences = uniform_confidences(self.candidates)
        with serial_blas:
            for _ in range(_ROUNDS):
                held_out = confidences - (confidences - solver.fit(confidences)[0]) / gaps
                move = (sharpen(held_out, self.candidates) - confidences) / 2
                confidences += move
                if np.abs(move).max() < _SETTLED:
                    break
        model = solver.model(confidences)
        if self.n_landmarks is None:
            errors = ridge * model.weights
        else:
            errors = confidences - solver.fit(confidences)[0]
        return Trial(
            name="kernel",
            scaling=scaling,
            scaler=scaler,
            model=model,
            held_out=confidences - errors / gaps,
            candidates=self.candidates,
            bandwidth=bandwidth,
            ridge=ridge,
        )


def rank(trial: Trial) -> float:
    """Return the merit without its rounding noise, so that of equal trials the first one wins."""
    return round(trial.merit, 6)
