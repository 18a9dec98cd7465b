"""The exact solver for support vector machines on bags and their instances.

`cpp/core/svm/bag_svm.hpp` states the problem. "Objects" are the n instances, then the bags.
"""

from dataclasses import dataclass

import numpy as np

from .._utils.memory import available_memory, require_memory
from .._utils.progress import Report
from .._utils.types import Array, Floats, Indices
from ._bags import Bags
from ._checks import Convergence, read_convergence
from ._gaussian import gaussian_product
from ._hausdorff import self_similarity
from ._product import product
from ._runtime import core, native, thread_count

VARIABLE = np.dtype(
    [
        *((name, np.float64) for name in ("value", "lower", "upper", "gain")),
        ("objects", np.int64, 2),
        ("factors", np.float64, 2),
    ]
)
_CACHE_BYTES = 600 * 2**20
_STEPS_A_VARIABLE = 200
# A slope is a sum of many terms, so a tolerance of zero could never be met.
_LEAST_TOLERANCE = 1e-9


@dataclass(frozen=True, kw_only=True)
class DualSolution(Convergence):
    """Label t's function is ``sum_j weights[j, t] k(x_j, .)``, plus the level of its SVM pool."""

    weights: Floats  # instances x labels
    scores: Floats  # objects x labels, without bias
    levels: Floats  # one a pool


class BagDual:
    """A kernel on objects, whose cached rows serve one dual problem after another.

    The instance kernel is Gaussian, or linear if `gamma` is None. In feature space a bag is the
    mean of its instances, scaled to length 1 if `unit`.
    """

    def __init__(self, bags: Bags, *, gamma: float | None, unit: bool, coupling: float = 0) -> None:
        self._bags, self._gamma, self._coupling = bags, gamma, coupling
        require_memory(
            24 * bags.instances.size, "The SVM's copy of the instances", "Use MIMLSVM instead."
        )
        self._instances = bags.dense.astype(np.float64, copy=False)
        if gamma is None:
            means = bags.reduce(np.add, self._instances) / bags.sizes[:, None]
            squares = [np.einsum("ij,ij->i", rows, rows) for rows in (self._instances, means)]
            if squares[0].max() > 1e30:
                raise ValueError("The features are too large for a linear kernel. Set scaling.")
        else:
            squares = [np.ones(len(self._instances)), self_similarity(bags, gamma=gamma)]
        self.lengths = lengths = np.sqrt(squares[1]) if unit else np.ones(len(bags))
        self._last: tuple[Floats | float, Floats | float] = 0.0, 0.0
        self._factors = 1 / (bags.sizes * lengths)
        size, threads = len(self._instances) + len(bags), 1 if coupling else thread_count()
        room = min(_CACHE_BYTES, available_memory() // 2) // (4 * size * threads)
        # NumPy asks for large pages, which spare most faults and address look-ups.
        store = np.empty((threads * max(min(room, size), core.least_cached_rows), size), np.float32)
        self._kernel = core.BagKernel(
            self._instances,
            bags.offsets,
            self._factors,
            np.append(squares[0], squares[1] / lengths**2),
            gamma,
            store,
            threads,
        )

    def solve(
        self,
        variables: Array,
        pool_sizes: Indices,
        pools_a_label: int,
        *,
        tol: float,
        report: Report | None = None,
    ) -> DualSolution:
        """Improve `variables` in place: VARIABLE records, in order of label and then of pool."""
        pool_offsets = np.append(0, np.cumsum(pool_sizes))
        label_offsets = np.arange(0, len(pool_offsets), pools_a_label)
        by_label = np.split(variables, pool_offsets[label_offsets[1:-1]])
        # From one problem to the next, few weights change.
        last_weights, last_scores = self._last
        changes = self._scores(self._weights(by_label) - last_weights)
        scores = np.ascontiguousarray((last_scores + changes).T)
        levels = np.empty(len(pool_sizes))
        status = native(core.solve_dual, report)(
            self._kernel,
            variables,
            pool_offsets,
            label_offsets,
            self._coupling,
            max(tol, _LEAST_TOLERANCE),
            max(10**6, _STEPS_A_VARIABLE * max(map(len, by_label))),
            scores,
            levels,
        )
        self._last = weights, _ = self._weights(by_label), scores.T
        return DualSolution(
            weights=self._couple(weights),
            scores=self._couple(scores.T),
            levels=levels,
            **read_convergence(status, "The SVM", "Scale the features, lower C or raise tol."),
        )

    def _couple(self, columns: Floats) -> Floats:
        coupled: Floats = columns - self._coupling * columns.sum(axis=1, keepdims=True)
        return coupled

    def _weights(self, by_label: list[Array]) -> Floats:
        """Express each label's sum of variables in instances alone."""
        count = len(self._instances)
        totals: Floats = np.column_stack(
            [
                np.bincount(
                    part["objects"].ravel(),
                    (part["value"][:, None] * part["factors"]).ravel(),
                    count + len(self._bags),
                )
                for part in by_label
            ]
        )
        return totals[:count] + self._bags.repeat(self._factors[:, None] * totals[count:])

    def _scores(self, weights: Floats) -> Floats:
        rows, used = self._instances, weights.any(axis=1)
        scores: Floats
        if self._gamma is None or not used.any():
            scores = product(rows, product(rows[used], weights[used], transpose=True))
        else:
            scores = gaussian_product(rows, rows[used], weights[used], gamma=self._gamma)
        return np.vstack([scores, self._factors[:, None] * self._bags.reduce(np.add, scores)])


def margin_variables(objects: Indices, signed_costs: Floats) -> Array:
    """Return the pool of an ordinary SVM on some objects, whose targets are the costs' signs."""
    variables = np.zeros(len(objects), VARIABLE)
    variables["lower"], variables["upper"] = signed_costs.clip(max=0), signed_costs.clip(min=0)
    variables["gain"] = np.sign(signed_costs)
    variables["objects"] = objects[:, None]
    variables["factors"] = 1, 0
    return variables
