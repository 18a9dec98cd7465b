"""Members that look at single features: relevance weights, and a few features for each label.

A kernel treats all features alike, so it suffers where only a few of them matter.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from .._utils.state import State
from .._utils.types import Floats, Indices, is_sparse
from ..ops._product import gram, product
from .samples import Samples, blocks, dense_columns
from .views import View

_MOST_STEPS = 16
# Of more features, only the most correlated are offered to the forward selection.
_MOST_CANDIDATES = 2000


def correlations(points: Samples, targets: Floats) -> tuple[Floats, Floats]:
    """Return each column's relevance to the targets, and its largest squared correlation.

    Relevance is ``sqrt(sum_j corr(x, y_j)^4 var(y_j))``, divided by its mean.
    """
    n_rows, width = points.shape
    if is_sparse(points):
        means = np.bincount(points.indices, points.data, width) / n_rows
        squares = np.bincount(points.indices, points.data**2, width) - n_rows * means**2
    else:
        squares = n_rows * points.var(axis=0, dtype=np.float64)
    scale = np.divide(1, squares, out=np.zeros(width), where=squares > 1e-6).astype(np.float32)
    total, largest = np.zeros(width), np.zeros(width)
    for part in blocks(targets.shape[1], max(n_rows, width)):
        centred = targets[:, part] - targets[:, part].mean(axis=0, dtype=np.float64).astype("f4")
        spread = (centred**2).sum(axis=0, dtype=np.float64).clip(1e-6).astype(np.float32)
        shares = _cross(points, centred) ** 2 * scale[:, None] / spread
        total += np.einsum("fj,fj,j->f", shares, shares, spread)
        largest = np.maximum(largest, shares.max(axis=1))
    relevance = np.sqrt(total)
    return relevance / relevance.mean() if relevance.any() else relevance + 1, largest


@dataclass(frozen=True)
class FewFeatures(State):
    """The mean of several linear models on a view. Each is cut to the range of a probability."""

    view: View
    columns: Indices
    weights: list[Samples]
    biases: Floats

    def __post_init__(self) -> None:
        self._check_shapes(columns="columns", biases="models outputs")
        shapes = [weights.shape for weights in self.weights]
        if shapes != [(len(self.columns), self.biases.shape[1])] * len(self.biases):
            raise ValueError("FewFeatures.weights does not fit the rest of the model.")

    def predict(self, samples: Samples) -> Floats:
        """Return float32 scores of raw samples."""
        table = dense_columns(self.view.transform(samples), self.columns)
        total = np.zeros((len(table), self.biases.shape[1]), np.float32)
        for weights, bias in zip(self.weights, self.biases, strict=True):
            total += (table @ weights + bias).clip(0, 1)
        return total / len(self.biases)


def fit_few_features(
    view: View, points: Samples, targets: Floats, folds: Indices
) -> tuple[FewFeatures, Floats]:
    """Select features without each fold in turn. Return the model and its held-out scores."""
    strength = correlations(points, targets)[1]
    columns = np.sort(np.argsort(-strength, kind="stable")[:_MOST_CANDIDATES])
    parts = [np.flatnonzero(folds == fold) for fold in np.unique(folds)]
    width = len(columns)
    grams = np.zeros((len(parts), width + 1, width + 1))
    moments = np.zeros((len(parts), width + 1, targets.shape[1]))
    for fold, rows in enumerate(parts):
        for block in blocks(len(rows), width):
            table = dense_columns(points[rows[block]], columns)
            table = np.column_stack([table, np.ones(len(table), np.float32)])
            grams[fold] += gram(table)
            moments[fold] += product(table, targets[rows[block]], transpose=True)
    squares = np.array([(targets[rows] ** 2).sum(axis=0, dtype=np.float64) for rows in parts])
    totals = grams.sum(axis=0), moments.sum(axis=0), squares.sum(axis=0)
    scores, weights, biases = np.empty_like(targets), [], []
    for fold, rows in enumerate(parts):
        system, sides = totals[0] - grams[fold], totals[1] - moments[fold]
        size = system[-1, -1]
        means, levels = system[-1, :-1] / size, sides[-1] / size
        system = system[:-1, :-1] - size * np.outer(means, means)
        system.flat[:: width + 1] += 1
        found = _forward(
            system,
            sides[:-1] - size * np.outer(means, levels),
            totals[2] - squares[fold] - size * levels**2,
            2 * np.log(max(points.shape[1], 2)) / size,
        )
        weights.append(sparse.csr_matrix(found, dtype=np.float32))
        biases.append((levels - means @ weights[-1]).astype(np.float32))
        for block in blocks(len(rows), width):
            table = dense_columns(points[rows[block]], columns)
            scores[rows[block]] = (table @ weights[-1] + biases[-1]).clip(0, 1)
    return FewFeatures(view, columns, weights, np.array(biases)), scores


def _forward(system: Floats, sides: Floats, errors: Floats, least_gain: float) -> Floats:
    """Forward selection for each column of `sides`, by growing a Cholesky factor of `system`.

    A step must remove the share `least_gain` of the squared error that is left.
    """
    width, n_labels = sides.shape
    weights = np.zeros((width, n_labels))
    for label in range(n_labels):
        side, spread, error = sides[:, label].copy(), system.diagonal().copy(), errors[label]
        factor, chosen = np.empty((_MOST_STEPS, width)), []
        for step in range(min(_MOST_STEPS, width)):
            gains = side**2 / spread.clip(1e-9)
            gains[chosen] = 0
            best = int(gains.argmax())
            if gains[best] <= max(least_gain * error, 1e-6):
                break
            root = np.sqrt(spread[best])
            factor[step] = (system[best] - factor[:step, best] @ factor[:step]) / root
            side -= factor[step] * side[best] / root
            spread -= factor[step] ** 2
            error -= gains[best]
            chosen.append(best)
        weights[chosen, label] = np.linalg.solve(
            system[np.ix_(chosen, chosen)], sides[chosen, label]
        )
    return weights


def _cross(points: Samples, targets: Floats) -> Floats:
    return points.T @ targets if is_sparse(points) else product(points, targets, transpose=True)
