"""AutoPL's other models: trees and a linear model fitted to confidences, and CLAPLL's graph."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import optimize
from scipy.special import log_softmax

from ..._blocks.graphs import as_graph, sum_to_one
from ..._blocks.linear import LinearModel
from ..._blocks.neighbors import NeighborIndex
from ..._blocks.scaling import fit_scaler
from ..._utils.state import State
from ..._utils.types import Floats, Indices, Mask
from ...ops._neighbor_weights import neighbor_weights
from .._clapll import merged_graph
from .._ipal import propagate
from .trial import Trial

FOLDS = 5
# Each fold's learner sees at most this many rows, which bounds its time and its size.
_MOST_ROWS = 20_000


def fit_softmax(X: Floats, confidences: Floats, seed: int) -> LinearModel:
    """Logistic regression with C = 1, on soft targets, which scikit-learn's does not take."""
    rows = np.column_stack([X, np.ones(len(X))])

    def loss(flat: Floats) -> tuple[float, Floats]:
        weights = flat.reshape(rows.shape[1], -1)
        logs = log_softmax(rows @ weights, axis=1)
        slopes = rows.T @ (np.exp(logs) - confidences) + weights
        return float(flat @ flat / 2 - np.vdot(confidences, logs)), slopes.ravel()

    start = np.zeros(rows.shape[1] * confidences.shape[1])
    found = optimize.minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": 50})
    weights = found.x.reshape(rows.shape[1], -1)
    return LinearModel(weights[:-1], weights[-1], softmax=True)


@dataclass(frozen=True)
class FoldAverage(State):
    """The mean of the models that were fitted to the folds."""

    models: list[Any]

    def __post_init__(self) -> None:
        if not self.models or not all(isinstance(model, State) for model in self.models):
            raise ValueError("FoldAverage needs at least one fitted model.")

    def predict(self, X: Floats) -> Floats:
        """Return the mean of the models' scores."""
        return np.asarray(sum(model.predict(X) for model in self.models) / len(self.models))


def cross_fit(
    name: str,
    learn: Callable[[Floats, Floats, int], Any],
    X: Floats,
    candidates: Mask,
    confidences: Floats,
    scaling: str | None,
    seed: int,
) -> Trial:
    """Fit `learn` once for each fold, on the other folds. It needs at least two rows."""
    scaler, random = fit_scaler(X, scaling), np.random.default_rng(seed)
    rows, folds = scaler.transform(X), random.permutation(len(X)) % FOLDS
    models, held_out = [], np.empty(candidates.shape)
    for fold in range(min(FOLDS, len(X))):
        used = random.permutation(np.flatnonzero(folds != fold))[:_MOST_ROWS]
        models.append(learn(rows[used], confidences[used], seed + fold))
        held_out[folds == fold] = models[-1].predict(rows[folds == fold])
    return Trial(
        name=name,
        scaling=scaling,
        scaler=scaler,
        model=FoldAverage(models),
        held_out=held_out,
        candidates=candidates,
    )


@dataclass(frozen=True)
class NeighborAverage(State):
    """The confidences of a row's neighbours, mixed by the weights that rebuild the row."""

    search: NeighborIndex
    confidences: Floats

    def __post_init__(self) -> None:
        self._check_shapes(confidences="rows labels")
        if len(self.confidences) != len(self.search.rows):
            raise ValueError("NeighborAverage needs the confidences of every training row.")

    def predict(self, X: Floats) -> Floats:
        """Return the mixed confidences."""
        indices = self.search.find(X).indices
        return self.mix(indices, sum_to_one(neighbor_weights(X, self.search.rows, indices)))

    def mix(self, indices: Indices, weights: Floats) -> Floats:
        """Return the confidences of the rows `indices`, summed with `weights`."""
        mixed: Floats = as_graph(indices, weights, len(self.confidences)) @ self.confidences
        return mixed


def fit_neighbors(X: Floats, candidates: Mask, scaling: str | None, mode: str, seed: int) -> Trial:
    """Disambiguate as CLAPLL does, without the kernel's confidences, for a second opinion."""
    scaler = fit_scaler(X, scaling)
    search = NeighborIndex.fit(scaler.transform(X), 10, mode, seed)
    indices = search.find().indices
    weights = sum_to_one(neighbor_weights(search.rows, None, indices))
    confidences, _ = propagate(merged_graph(indices, weights, candidates), candidates)
    model = NeighborAverage(search, confidences)
    return Trial(
        name="neighbors",
        scaling=scaling,
        scaler=scaler,
        model=model,
        held_out=model.mix(indices, weights),
        candidates=candidates,
    )
