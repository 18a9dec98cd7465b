"""SLRM: one low-rank linear map, kept smooth over the graph of labelled and unlabelled rows."""

from dataclasses import KW_ONLY
from typing import Any, ClassVar

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import laplacian
from sklearn.exceptions import ConvergenceWarning

from .._blocks.calibration import best_threshold
from .._blocks.graphs import as_graph
from .._blocks.label_counts import centered_labels, constant_scores, label_rates, varying_labels
from .._blocks.linear import LinearModel, cross_product, eigenpairs, principal_axes
from .._blocks.neighbors import NeighborIndex
from .._utils.memory import require_memory
from .._utils.progress import Report, stage
from .._utils.types import Floats
from .._utils.warn import warn_user
from ..base._model import with_parameters
from ..base._multilabel import MultiLabelModel
from ..base._rules import non_negative, one_of
from ..ops._product import product
from ..ops._runtime import serial_blas


@with_parameters
class SLRM(MultiLabelModel):
    """Semi-supervised low-rank mapping.

    Minimises ``|XU - Y|^2 + lambda |U|_* + gamma tr(U'X'LXU)`` by ADMM. The first term runs over
    the known entries of Y, and L is the Laplacian of the heat-kernel neighbour graph of all rows.
    The low rank is what fills in missing labels: a 0 may be one, NaN is unknown, and a row of NaN
    is unlabelled. The graph costs ``rows^2 x features``, and a step ``features^2 x labels``.

    X and Y are centred, lambda and gamma are relative to the data so that one default serves all,
    and `predict` uses the cut with the best F1 on the training rows.

    Parameters
    ----------
    rank_weight : float, default=0.25
        lambda, as a share of the value that would shrink a fit to pure noise to zero.
    graph_weight : float, default=0.1
        gamma, for a graph whose weights add up to the number of labelled rows.
    n_neighbors : int, default=10
    max_iter : int, default=500
    tol : float, default=1e-3
        Bound on ADMM's relative primal and dual residuals.
    $at_least_one False
    $scaling
    $search_mode
    $verbose

    Attributes
    ----------
    n_iter_ : int

    References
    ----------
    L. Jing, L. Yang, J. Yu and M. K. Ng, "Semi-supervised low-rank mapping learning for
    multi-label classification", CVPR 2015.

    Examples
    --------
    >>> X = [[0], [1], [2], [10], [11], [12]]
    >>> Y = [[1, 0], [1, 0], [np.nan, np.nan], [0, 1], [np.nan, 1], [0, 1]]
    >>> SLRM().fit(X, Y).predict([[1.5], [9]]).tolist()
    [[1, 0], [0, 1]]
    """

    accepts_unknown = True
    auto_scaling = "minmax"
    parameter_rules: ClassVar = {
        "mode": one_of("exact", "approximate"),
        "rank_weight": non_negative,
    }

    rank_weight: float = 0.25
    _: KW_ONLY
    graph_weight: float = 0.1
    n_neighbors: int = 10
    max_iter: int = 500
    tol: float = 1e-3
    at_least_one: bool | str = False
    scaling: str | None = "auto"
    mode: str = "exact"
    verbose: bool = False

    def _fit(self, rows: Floats, labels: Floats, report: Report) -> None:
        require_memory(24 * rows.size + 32 * labels.size, "SLRM", "Fit on a sample of the rows.")
        labelled = ~np.isnan(labels).all(axis=1)
        varying = varying_labels(labels)
        bias = constant_scores(labels)
        labels = labels[np.ix_(labelled, varying)].astype(rows.dtype)
        center = rows[labelled].mean(axis=0, dtype=np.float64)
        rows -= center
        graph = self._laplacian(rows, stage(report, 0, 0.5)) * (self.graph_weight * len(labels))

        # U lies in the span of the rows. There, take the axes that make the quadratic diagonal.
        span = principal_axes(rows)[1]
        inputs = product(rows, span.astype(rows.dtype))
        quadratic = cross_product(inputs[labelled]) + cross_product(inputs, graph @ inputs)
        curvatures, turn = eigenpairs(quadratic)
        inputs = product(inputs[labelled], turn.astype(rows.dtype))
        mapping = self._solve(inputs, labels, curvatures.clip(0), stage(report, 0.5, 1))

        rates = label_rates(labels)
        weights = np.zeros((rows.shape[1], len(bias)))
        weights[:, varying] = product(span, product(turn, mapping))
        scores = product(inputs, mapping.astype(rows.dtype)) + rates
        bias[varying] = rates - best_threshold(scores, labels)
        self.map_ = LinearModel(weights, bias, center)

    def _decide(self, rows: Floats) -> Floats:
        return self.map_.predict(rows)

    def _laplacian(self, rows: Floats, report: Report) -> Any:
        """The Laplacian of the symmetric neighbour graph, whose weights add up to 1."""
        shape = (len(rows), len(rows))
        if self.graph_weight == 0 or len(rows) == 1:
            return sparse.csr_array(shape, dtype=rows.dtype)
        _, (indices, distances) = NeighborIndex.fit_find(
            rows, self.n_neighbors, self.mode, 0, report
        )
        graph = as_graph(indices, np.exp(-0.5 * (distances / (distances.mean() or 1)) ** 2))
        graph = graph.maximum(graph.T)
        unit: Any = laplacian(graph / graph.sum())
        return unit.tocsr().astype(rows.dtype)

    @serial_blas
    def _solve(self, inputs: Floats, labels: Floats, curvatures: Floats, report: Report) -> Floats:
        """ADMM on U = V, with the quadratic on U and the nuclear norm on V."""
        targets, unknown = centered_labels(labels), np.isnan(labels)
        pull = cross_product(inputs, targets)
        low_rank, dual = np.zeros_like(pull), np.zeros_like(pull)
        self.n_iter_ = 0
        if not pull.any():
            return low_rank
        weight = self.rank_weight * _noise_level(inputs, targets)
        penalty, gradient_size = 2 * curvatures.mean(), 2 * np.linalg.norm(pull)
        # The size of one gradient step from zero, which stands in while V is still zero.
        least_size = gradient_size / (2 * curvatures[-1])
        incomplete = unknown.any(axis=1)
        partial_inputs, unknown = inputs[incomplete], unknown[incomplete]
        mapping = low_rank
        for self.n_iter_ in range(1, self.max_iter + 1):  # noqa: B020
            # An unknown entry takes its current prediction, and so exerts no force at the end.
            filled = unknown * product(partial_inputs, mapping.astype(inputs.dtype))
            right = 2 * (pull + cross_product(partial_inputs, filled)) + penalty * low_rank - dual
            mapping = right / (2 * curvatures[:, None] + penalty)
            previous, low_rank = low_rank, _shrink(mapping + dual / penalty, weight / penalty)
            dual += penalty * (mapping - low_rank)

            size = max(np.linalg.norm(low_rank), least_size)
            primal_error = np.linalg.norm(mapping - low_rank) / size
            dual_error = penalty * np.linalg.norm(low_rank - previous)
            dual_error /= max(np.linalg.norm(dual), 1e-3 * gradient_size)
            if max(primal_error, dual_error) <= self.tol:
                return low_rank
            if max(primal_error, dual_error) > 3 * min(primal_error, dual_error):
                # Balancing stops in time, as the proof of convergence needs.
                penalty *= (2 if primal_error > dual_error else 0.5) if self.n_iter_ < 100 else 1
            report(self.n_iter_ / self.max_iter)
        warn_user(
            f"SLRM stopped after {self.max_iter} iterations with a residual of "
            f"{max(primal_error, dual_error):.2g}. Raise max_iter or tol.",
            ConvergenceWarning,
        )
        return low_rank


def _noise_level(inputs: Floats, targets: Floats) -> float:
    """About the spectral norm of the gradient 2X'Y if the rows of Y were shuffled."""
    x, y = (principal_axes(part)[0] for part in (inputs, targets))
    return float(2 * (np.sqrt(x.sum() * y[0]) + np.sqrt(x[0] * y.sum())) / np.sqrt(len(inputs)))


def _shrink(matrix: Floats, amount: float) -> Floats:
    """Lower every singular value by `amount`, but not below zero."""
    squares, axes = principal_axes(matrix)
    axes = axes[:, squares > amount**2]
    kept = 1 - amount / np.sqrt(squares[: axes.shape[1]])
    return product(product(matrix, axes) * kept, axes.T)
