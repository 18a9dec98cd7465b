"""The graph of sparse codes: each row reconstructed from the others."""

import numpy as np
from scipy import linalg, sparse

from .._utils.memory import require_memory
from .._utils.progress import Report
from .._utils.types import Floats, Indices, MatrixLike
from ._checks import as_matrix, check_choice, check_count, check_number, read_convergence
from ._runtime import core, native

# max_iter and tol, by solver.
_DEFAULTS = {"auto": (10_000, 1e-6), "admm": (5_000, 1e-4)}


def sparse_graph(
    X: MatrixLike,
    sparsity: float,
    *,
    solver: str = "auto",
    max_iter: int | None = None,
    tol: float | None = None,
) -> sparse.csr_matrix:
    """Reconstruct each row of X from the others, with an L1 penalty on the weights.

    Row i of the result minimises ``|x_i - sum_{j != i} r_j x_j|^2 / 2 + sparsity |r|_1``.

    Parameters
    ----------
    X : array-like of shape (m, d)
    sparsity : float, above 0
        In units of squared row length: on unit rows, 0.05 is typical and 1 gives an empty graph.
    solver : {"auto", "admm"}, default="auto"
        "auto" is exact: an active-set method, which starts from a few ADMM iterations where codes
        are long. Of equal rows, the first gets the weight. "admm" is plain ADMM from zero, with
        rho the mean squared row length; it shares the weight among equal rows.
    max_iter : int, default: 10,000 active-set rounds for "auto", 5,000 iterations for "admm"
    tol : float, default: 1e-6 for "auto", 1e-4 for "admm"
        As a share of `sparsity`: the largest miss of the optimality conditions ("auto"), or rho
        times the largest change of an iterate ("admm"). A miss gives a `ConvergenceWarning`,
        except that ``tol=0`` asks "admm" for exactly `max_iter` iterations.

    Returns
    -------
    CSR matrix of shape (m, m)
        float64, with a zero diagonal.

    Examples
    --------
    >>> sparse_graph([[1.0, 0.0], [0.0, 1.0], [-2.0, 0.0]], 0.2).toarray()
    array([[ 0.  ,  0.  , -0.45],
           [ 0.  ,  0.  ,  0.  ],
           [-1.8 ,  0.  ,  0.  ]])
    """
    rows = as_matrix(X, "X", dtype=np.float64)
    sparsity = check_number(sparsity, "sparsity")
    check_choice(solver, "solver", tuple(_DEFAULTS))
    max_iter = _DEFAULTS[solver][0] if max_iter is None else check_count(max_iter, "max_iter")
    tol = _DEFAULTS[solver][1] if tol is None else check_number(tol, "tol", zero=True)
    return _code_rows(rows, slice(0, len(rows)), solver, sparsity, max_iter, tol, None)


def graph_rows(
    X: Floats, part: slice, neighbors: Indices | None, sparsity: float, report: Report | None = None
) -> sparse.csr_matrix:
    """Return some rows of the exact graph; with their `neighbors`, each may use only its own."""
    if neighbors is None:
        rows = as_matrix(X, "X", dtype=np.float64)
        return _code_rows(rows, part, "auto", sparsity, *_DEFAULTS["auto"], report)
    settings = core.GraphSettings(sparsity, *_DEFAULTS["auto"])
    with native(report) as context:
        graph = core.neighbor_graph(context, as_matrix(X, "X"), part.start, neighbors, settings)
    return _as_csr(graph, len(X), warn=True)


def _code_rows(
    rows: Floats,
    part: slice,
    solver: str,
    sparsity: float,
    max_iter: int,
    tol: float,
    report: Report | None,
) -> sparse.csr_matrix:
    size, depth = len(rows), min(rows.shape)
    # Four working copies of the rows, and at worst a code of `depth` atoms for each, held twice.
    require_memory(
        (32 + 28) * size * depth,
        f"The sparse graph of {size:,} rows",
        'Use fewer features, or PLSRD(mode="approximate").',
    )
    kernel = core.admm_graph if solver == "admm" else core.exact_graph
    rows, settings = _narrow(rows), core.GraphSettings(sparsity, max_iter, tol)
    with native(report) as context:
        graph = kernel(context, rows, part.start, part.stop - part.start, settings)
    return _as_csr(graph, size, warn=solver == "auto" or tol > 0)


def _narrow(rows: Floats) -> Floats:
    """Rotate rows into at most m coordinates. Codes depend on inner products only."""
    if rows.shape[1] <= len(rows):
        return rows
    # Equal rows are rotated once, so that they stay exactly equal.
    as_bytes = (rows + 0.0).view(f"V{rows[0].nbytes}")[:, 0]
    _, first, copies = np.unique(as_bytes, return_index=True, return_inverse=True)
    triangle = linalg.qr(rows[first].T, mode="r", overwrite_a=True, check_finite=False)[0]
    return np.ascontiguousarray(triangle[: len(first)].T[copies])


def _as_csr(graph: core.Graph, size: int, *, warn: bool) -> sparse.csr_matrix:
    if warn:
        read_convergence(graph.status, "Sparse coding", "Scale X, or raise max_iter or sparsity.")
    parts = graph.weights, graph.columns, graph.offsets
    return sparse.csr_matrix(parts, shape=(len(graph.offsets) - 1, size), copy=True)
