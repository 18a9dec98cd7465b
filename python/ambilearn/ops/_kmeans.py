"""k-means, and distances to cluster centres, for dense and sparse rows."""

from dataclasses import dataclass

import numpy as np
from sklearn.utils import check_random_state

from .._utils.memory import require_memory
from .._utils.types import Floats, Indices, Matrix, MatrixLike, Seed, is_sparse
from ._checks import Convergence, as_matrix, check_count, check_number, read_convergence
from ._rows import as_rows, core_matrix
from ._runtime import core, native


@dataclass(frozen=True, kw_only=True)
class KMeansResult(Convergence):
    """The centres, each row's cluster, and the sum of squared distances between the two."""

    centers: Floats
    labels: Indices
    inertia: float


def kmeans(
    X: MatrixLike,
    n_clusters: int,
    *,
    max_iter: int = 300,
    tol: float = 1e-4,
    random_state: Seed = None,
) -> KMeansResult:
    """Cluster rows by a greedy k-means++ start and Lloyd's rounds.

    Equal rows share a cluster, so if X has fewer than `n_clusters` distinct rows, there is one
    centre for each. A row halfway between two centres takes the lower one. A cluster that empties
    takes the row that lies farthest from its centre.

    Parameters
    ----------
    X : array-like or sparse matrix of shape (m, d)
        Sparse rows stay sparse, and dense float32 rows are measured in float32.
    n_clusters : int
    max_iter : int, default=300
    tol : float, default=1e-4
        Rounds end once no more than this share of the rows changes cluster.
    random_state : int, RandomState or None

    Returns
    -------
    result
        With `centers` (float64, at most `n_clusters` x d), `labels` (m), `inertia`, `converged`,
        `n_iter` and `residual`.

    Notes
    -----
    Dense rows keep Elkan's bounds, which take ``4 m n_clusters`` bytes and spare most distances.

    Examples
    --------
    >>> result = kmeans([[0.0], [1.0], [10.0], [11.0]], 2, random_state=0)
    >>> sorted(result.centers.ravel().tolist()), result.inertia
    ([0.5, 10.5], 1.0)
    """
    rows = as_rows(X, "X")
    n_rows, width = rows.shape
    count = min(check_count(n_clusters, "n_clusters"), n_rows)
    settings = core.KMeansSettings(
        count,
        int(check_random_state(random_state).randint(2**32, dtype=np.int64)),
        check_count(max_iter, "max_iter"),
        check_number(tol, "tol", zero=True, most=1),
        np.empty(0, np.int64),
    )
    per_row = 80 if is_sparse(X) else 4 * (count + width) + 128
    require_memory(
        n_rows * per_row + 32 * (count + 8) * width,
        f"k-means with {count:,} clusters on {n_rows:,} rows",
        "Ask for fewer clusters, or cluster a sample of the rows.",
    )
    found = native(core.kmeans)(core_matrix(rows), settings)
    return KMeansResult(
        centers=found.centers.copy(),
        labels=found.labels.copy(),
        inertia=found.inertia,
        **read_convergence(found.status, "k-means", "Raise max_iter or tol."),
    )


def center_distances(X: Matrix, centers: Floats) -> Floats:
    """Compute the Euclidean distance from each dense or sparse row to each centre, in float64.

    Dense X must be a float array that is known to be finite: LIFT passes the same rows for every
    label, and a check would cost as much as a few dozen centres.
    """
    rows, n_rows = core_matrix(as_rows(X, "X")) if is_sparse(X) else X, X.shape[0]
    centers = as_matrix(centers, "centers", dtype=np.float64)
    require_memory(8 * n_rows * len(centers), "The table of distances", "Pass X in parts.")
    distances = np.empty((n_rows, len(centers)))
    native(core.center_distances)(rows, centers, distances)
    return distances
