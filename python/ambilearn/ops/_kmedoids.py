"""k-medoids clustering from a matrix of distances."""

from dataclasses import dataclass

import numpy as np
from sklearn.utils import check_random_state

from .._utils.types import Floats, Indices, MatrixLike, Seed
from ._checks import Convergence, as_unchecked_matrix, check_count, check_finite, read_convergence
from ._runtime import core, native

_MAX_PASSES = 100
# How far D may be from symmetric, as a share of the largest distance from the first point.
_SLACK = 1e-5


@dataclass(frozen=True, kw_only=True)
class MedoidClusters(Convergence):
    """The result of `kmedoids`."""

    medoids: Indices
    labels: Indices
    loss: float


def kmedoids(D: MatrixLike, n_clusters: int, *, random_state: Seed = None) -> MedoidClusters:
    """Choose the points that minimise the sum of each point's distance to its nearest one.

    From a random start, a medoid is exchanged for another point while that lowers the sum. The
    result is a local optimum of PAM: no single exchange improves it. A pass over all exchanges
    costs O(m^2), as in Schubert and Rousseeuw's FasterPAM, and a few passes suffice.

    Parameters
    ----------
    D : array-like of shape (m, m)
        Symmetric and non-negative, with a zero diagonal; it need not be a metric. float32 and
        float64 are read without a copy.
    n_clusters : int, from 1 to m
    random_state : int, RandomState or None

    Returns
    -------
    result
        `medoids` are indices of points, ascending. `labels` gives each point's nearest, as a
        position in `medoids`: the first on ties, except that a medoid is its own. `loss` is the
        sum. `converged`, `n_iter` (passes) and `residual` say how the search ended.

    Examples
    --------
    >>> x = np.array([0, 1, 2, 10, 11, 12])
    >>> found = kmedoids(abs(x[:, None] - x), 2, random_state=0)
    >>> found.medoids, found.labels, found.loss
    (array([1, 4]), array([0, 0, 0, 1, 1, 1]), 4.0)
    """
    distances = _read_distances(D)
    size = len(distances)
    if check_count(n_clusters, "n_clusters") > size:
        raise ValueError(f"n_clusters is {n_clusters}, but D has only {size} points. Lower it.")
    medoids = check_random_state(random_state).permutation(size)[:n_clusters].astype(np.int64)
    labels = np.empty(size, np.int64)
    status = native(core.kmedoids)(distances, _MAX_PASSES, medoids, labels)
    return MedoidClusters(
        medoids=medoids,
        labels=labels,
        loss=float(distances[medoids[labels], np.arange(size)].sum(dtype=np.float64)),
        **read_convergence(status, "kmedoids", "Try another random_state."),
    )


def _read_distances(D: MatrixLike) -> Floats:
    # The core checks every entry in one pass; `as_matrix` would add two, as long as the search.
    distances = as_unchecked_matrix(D, "D", None)
    if distances.shape[0] != distances.shape[1]:
        raise ValueError(f"D must be a square matrix of distances, not {distances.shape}.")
    slack = _SLACK * check_finite(distances[:1], "D")
    row = native(core.first_improper_row)(distances, slack)
    if row < 0:
        return distances
    check_finite(distances, "D")
    if min(distances[row].min(), distances[:, row].min()) < 0:
        raise ValueError(f"D has a negative distance for point {row}. Clip it at 0.")
    if distances[row, row] > slack:
        raise ValueError(f"D[{row}, {row}] is not 0. Pass distances, not similarities.")
    raise ValueError(f"D is not symmetric in row {row}. Pass (D + D.T) / 2.")
