"""Linear support vector machines with the hinge loss and a cost for each row and label."""

import numpy as np

from .._utils.progress import Report
from .._utils.types import Floats
from ._checks import read_convergence
from ._runtime import core, native

_MAX_PASSES = 2000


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
    with native(report) as context:
        status = core.hinge_svms(context, X, costs, tol, _MAX_PASSES, duals, weights)
    read_convergence(status, "The linear SVM", "Lower C.")
    return weights.T, np.divide(duals, costs, out=np.zeros_like(costs), where=costs != 0)
