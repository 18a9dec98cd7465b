"""Members that look at single features: relevance weights, and a few features for each label.

A kernel treats all features alike, so it suffers where only a few of them matter.
"""

from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np
from scipy import sparse

from ..._blocks.rows import row_blocks
from ..._utils.state import State
from ..._utils.types import Floats, Indices, Matrix, is_sparse
from ...ops._product import gram, product
from ..rows.part import Part
from ..rows.samples import Samples, View, known_rows

_MOST_STEPS = 16
# Of more features, only the most correlated are offered to the forward selection.
_MOST_CANDIDATES = 2000


def correlations(points: Matrix, targets: Floats) -> tuple[Floats, Floats]:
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
    for part in row_blocks(targets.shape[1], max(n_rows, width)):
        centred = targets[:, part] - targets[:, part].mean(axis=0, dtype=np.float64).astype("f4")
        spread = (centred**2).sum(axis=0, dtype=np.float64).clip(1e-6).astype(np.float32)
        shares = _cross(points, centred) ** 2 * scale[:, None] / spread
        total += np.einsum("fj,fj,j->f", shares, shares, spread)
        largest = np.maximum(largest, shares.max(axis=1))
    relevance = np.sqrt(total)
    return relevance / relevance.mean() if relevance.any() else relevance + 1, largest


@dataclass(frozen=True)
class FewFeatures(State):
    """The mean of several linear models on a view. Each is cut to the range of a probability.

    `weights` is sparse, and holds the models side by side.
    """

    view: View
    weights: Matrix
    biases: Floats

    def __post_init__(self) -> None:
        self._check_shapes(weights="columns stacked", biases="models outputs")
        if self.weights.shape[1] != self.biases.size:
            raise ValueError("FewFeatures.weights does not fit the rest of the model.")

    def predict(self, samples: Samples) -> Floats:
        """Return float32 scores of raw samples."""
        return _linear(known_rows(self.view.transform(samples)), self.weights, self.biases)

    def held_out(self, part: Part[Any]) -> Floats:
        """Return the scores of one of many parts, few of whose rows were in the sample."""
        return self.predict(part.samples)


def fit_few_features(
    view: View, points: Matrix, targets: Floats, folds: Indices
) -> tuple[FewFeatures, Floats]:
    """Select features without each fold in turn. Return the model and its held-out scores."""
    width, columns = points.shape[1], np.arange(points.shape[1])
    parts = [np.flatnonzero(folds == fold) for fold in np.unique(folds)]
    narrow = width <= _MOST_CANDIDATES
    sums = [_sums(points[rows], targets[rows]) for rows in parts if narrow]
    scores, weights, biases = np.empty_like(targets), [], []
    for fold, rows in enumerate(parts):
        if narrow:
            rest = zip(*sums[:fold], *sums[fold + 1 :], strict=True)
            system, sides, squares = (reduce(np.add, terms) for terms in rest)
        else:
            others = np.delete(np.arange(len(targets)), rows)
            strength = correlations(points[others], targets[others])[1]
            columns = np.sort(np.argsort(-strength, kind="stable")[:_MOST_CANDIDATES])
            system, sides, squares = _sums(points[others][:, columns], targets[others])
        size = system[-1, -1]
        means, levels = system[-1, :-1] / size, sides[-1] / size
        system = system[:-1, :-1] - np.outer(size * means, means)
        system.flat[:: len(system) + 1] += 1
        sides, errors = sides[:-1] - np.outer(size * means, levels), squares - size * levels**2
        found = sparse.coo_array(_forward(system, sides, errors, 2 * np.log(max(width, 2)) / size))
        biases.append((levels - means @ found).astype(np.float32))
        entries = found.data.astype(np.float32), (columns[found.row], found.col)
        weights.append(sparse.csr_array(entries, shape=(width, len(levels))))
        scores[rows] = _linear(points[rows], weights[-1], biases[-1][None])
    return FewFeatures(view, sparse.hstack(weights, "csr"), np.array(biases)), scores


def _linear(points: Matrix, weights: Matrix, biases: Floats) -> Floats:
    outputs = np.asarray(points @ weights + biases.ravel()).reshape(-1, *biases.shape)
    return np.asarray(outputs.clip(0, 1).mean(axis=1), np.float32)


def _sums(points: Matrix, targets: Floats) -> tuple[Floats, Floats, Floats]:
    """P'P and P' targets, where P is the points and a column of ones; the targets' squares."""
    system = np.zeros((points.shape[1] + 1,) * 2)
    sides = np.zeros((len(system), targets.shape[1]))
    for block in row_blocks(len(targets)):
        ones = np.ones((block.stop - block.start, 1), np.float32)
        if is_sparse(points):
            table: Any = sparse.hstack([points[block], sparse.csr_array(ones)], "csr")
            pairs = (table.T @ table).tocoo()
            system[pairs.row, pairs.col] += pairs.data
        else:
            table = np.hstack([points[block], ones])
            system += gram(table)
        sides += _cross(table, targets[block])
    return system, sides, (targets**2).sum(axis=0, dtype=np.float64)


def _forward(system: Floats, sides: Floats, errors: Floats, least_gain: float) -> Floats:
    """Forward selection for each column of `sides`, by growing a Cholesky factor of `system`.

    A step must remove the share `least_gain` of the squared error that is left.
    """
    width, n_labels = sides.shape
    weights = np.zeros((width, n_labels))
    for label in range(n_labels):
        side, spread, error = sides[:, label].copy(), system.diagonal().copy(), errors[label]
        factor = np.empty((_MOST_STEPS, width))
        chosen: list[int] = []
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


def _cross(points: Matrix, targets: Floats) -> Floats:
    return points.T @ targets if is_sparse(points) else product(points, targets, transpose=True)
