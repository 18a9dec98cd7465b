"""The graph of sparse codes: each row reconstructed from the others."""

from scipy import sparse

from .._utils.memory import require_memory
from .._utils.progress import Report
from .._utils.types import Indices, Matrix, MatrixLike, is_sparse
from ._checks import check_choice, check_count, check_number, read_convergence
from ._narrow import narrow
from ._rows import as_rows, core_rows, without_empty_columns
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
    X : array-like or sparse matrix of shape (m, d)
        The solver holds a few arrays of m x min(m, d) numbers, also for a sparse X.
    sparsity : float, above 0
        In units of squared row length: on unit rows, 0.05 is typical and 1 gives an empty graph.
    solver : {"auto", "admm"}, default="auto"
        "auto" is exact: an active-set method, which starts from a few ADMM iterations where codes
        are long. It searches in float32, then refines and checks each code in float64. Of equal
        rows, the first gets the weight. "admm" is plain ADMM from zero, with rho the mean squared
        row length; it shares the weight among equal rows.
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
    rows = as_rows(X, "X")
    sparsity = check_number(sparsity, "sparsity")
    check_choice(solver, "solver", tuple(_DEFAULTS))
    max_iter = _DEFAULTS[solver][0] if max_iter is None else check_count(max_iter, "max_iter")
    tol = _DEFAULTS[solver][1] if tol is None else check_number(tol, "tol", zero=True)
    return _code_rows(rows, slice(0, rows.shape[0]), solver, sparsity, max_iter, tol, None)


def graph_rows(
    X: Matrix, part: slice, neighbors: Indices | None, sparsity: float, report: Report | None = None
) -> sparse.csr_matrix:
    """Return some rows of the exact graph; with their `neighbors`, each may use only its own."""
    rows = as_rows(X, "X")
    if neighbors is None:
        return _code_rows(rows, part, "auto", sparsity, *_DEFAULTS["auto"], report)
    settings = core.GraphSettings(sparsity, *_DEFAULTS["auto"])
    graph = native(core.neighbor_graph, report)(core_rows(rows), part.start, neighbors, settings)
    return _as_csr(graph, rows.shape[0], warn=True)


def _code_rows(
    rows: Matrix,
    part: slice,
    solver: str,
    sparsity: float,
    max_iter: int,
    tol: float,
    report: Report | None,
) -> sparse.csr_matrix:
    if is_sparse(rows):
        [rows] = without_empty_columns(rows)
    size, depth = rows.shape[0], min(rows.shape)
    # Four working copies of the rows, and at worst a code of `depth` atoms for each, held twice.
    require_memory(
        (32 + 28) * size * depth,
        f"The sparse graph of {size:,} rows",
        'Use fewer features, or PLSRD(mode="approximate").',
    )
    kernel = core.admm_graph if solver == "admm" else core.exact_graph
    # An error in the inner products shifts the optimality conditions by as much.
    rows = narrow(rows, error=sparsity * min(tol, 1e-6) / 10)
    settings = core.GraphSettings(sparsity, max_iter, tol)
    graph = native(kernel, report)(rows, part.start, part.stop - part.start, settings)
    return _as_csr(graph, size, warn=solver == "auto" or tol > 0)


def _as_csr(graph: core.Graph, size: int, *, warn: bool) -> sparse.csr_matrix:
    if warn:
        read_convergence(graph.status, "Sparse coding", "Scale X, or raise max_iter or sparsity.")
    parts = graph.weights, graph.columns, graph.offsets
    return sparse.csr_matrix(parts, shape=(len(graph.offsets) - 1, size), copy=True)
