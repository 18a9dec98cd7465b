"""Linear support vector machines with the hinge loss, many at a time."""

from dataclasses import dataclass

import numpy as np

from .._utils.memory import require_memory
from .._utils.progress import Report
from .._utils.types import Floats, MatrixLike
from ._checks import Convergence, as_matrix, check_number, read_convergence
from ._runtime import core, native, thread_count

_MAX_PASSES = 2000


@dataclass(frozen=True, kw_only=True)
class LinearMachines(Convergence):
    """A row of `weights` and a bias for each machine, and how the worst one ended."""

    weights: Floats
    biases: Floats


def linear_svms(
    X: MatrixLike, signs: MatrixLike, *, C: float, tol: float | Floats = 1e-6, max_iter: int = 200
) -> LinearMachines:
    """Minimise ``|w|^2 / 2 + C sum(max(0, 1 - y (w.x + b)))`` once for each row of `signs`.

    A row of `signs` holds y, -1 or +1, for each row of X, or 0 to leave that row out. `tol` bounds
    the relative duality gap, for all machines or for each. A step costs ``rows x features^2``,
    which suits many rows and few, correlated features.
    """
    rows = as_matrix(X, "X", dtype=np.float64)
    signs = as_matrix(signs, "signs", dtype=np.float64)
    n_rows, width = rows.shape
    require_memory(
        8 * (rows.size + min(len(signs), thread_count()) * (2 * width**2 + 24 * n_rows)),
        f"A linear SVM on {n_rows:,} x {width:,} features",
        "Use fewer features.",
    )
    # The bias is free, so centring changes nothing but the conditioning.
    mean = rows.mean(axis=0)
    models = np.empty((len(signs), width + 1))
    tolerances = np.full(len(signs), tol, np.float64)
    status = native(core.linear_svms)(
        rows - mean, signs, check_number(C, "C"), tolerances, max_iter, models
    )
    weights = models[:, :-1]
    return LinearMachines(
        weights=weights,
        biases=models[:, -1] - (weights * mean).sum(axis=1),
        **read_convergence(status, "The linear SVM", "Scale the features, or lower C."),
    )


def hinge_svms(
    X: Floats,
    signed_costs: Floats,
    *,
    tol: float,
    start: Floats | None = None,
    report: Report | None = None,
) -> tuple[Floats, Floats]:
    """Minimise ``|w|^2 / 2 + sum_i |c_i| max(0, 1 - sign(c_i) w.x_i)`` for each column c of costs.

    X is float32. Returns the weights (features x labels) and the duals as shares of the costs,
    which serve as the `start` of a similar problem. No margin is off by much more than `tol`.
    """
    costs = np.ascontiguousarray(signed_costs.T, np.float64)
    duals = np.zeros_like(costs) if start is None else costs * start
    weights = np.empty((len(costs), X.shape[1]))
    status = native(core.hinge_svms, report)(X, costs, tol, _MAX_PASSES, duals, weights)
    read_convergence(status, "The linear SVM", "Lower C.")
    return weights.T, np.divide(duals, costs, out=np.zeros_like(costs), where=costs != 0)
