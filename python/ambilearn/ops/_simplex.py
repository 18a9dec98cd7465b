"""Quadratic programs and projections over rows that lie on the simplex."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from .._utils.types import Csr, Floats, Mask, Matrix, MatrixLike, is_sparse
from ._checks import (
    Convergence,
    as_matrix,
    as_unchecked_matrix,
    check_count,
    check_finite,
    check_number,
    read_convergence,
)
from ._rows import sparse_rows
from ._runtime import core, native

_MAX_ITER = 1000
# The approximate mode may leave this share of a round's move undone. The next makes up for it.
_ROUGH_REDUCTION = 0.05


@dataclass(frozen=True, kw_only=True)
class SimplexSolution(Convergence):
    """The minimiser `solution`, with `converged`, `n_iter` and `residual`."""

    solution: Floats


def simplex_qp(
    H: MatrixLike,
    C: MatrixLike,
    mask: MatrixLike,
    *,
    start: MatrixLike | None = None,
    max_iter: int = _MAX_ITER,
    tol: float = 1e-9,
) -> SimplexSolution:
    """Minimise ``tr(P'HP)/2 - tr(C'P)`` with each row of P on the simplex and zero outside `mask`.

    An active-set method over the entries in `mask`: projection steps find the entries that are
    zero, and conjugate gradients solve for the rest. It only multiplies by H. Of many minimisers
    it returns the one that it reaches from `start`, on any number of threads.

    Parameters
    ----------
    H : array-like or sparse matrix of shape (m, m)
        Symmetric and positive semidefinite.
    C : array-like of shape (m, q)
    mask : array-like of shape (m, q)
        Boolean or 0/1, with at least one entry in each row.
    start : array-like of shape (m, q), default: uniform over `mask`
        A warm start, such as the solution of a similar problem. It need not be feasible.
    max_iter : int, default=1000
    tol : float, default=1e-9
        Stop when no entry would move by more than this if its row were minimised alone.

    Returns
    -------
    result
        With `solution` of shape (m, q), `converged`, `n_iter` and `residual`.

    Examples
    --------
    >>> simplex_qp([[1.0]], [[0.5, 0.0, 9.0]], [[1, 1, 0]]).solution
    array([[0.75, 0.25, 0.  ]])
    """
    linear = as_matrix(C, "C", dtype=np.float64)
    matrix: Matrix
    if is_sparse(H):
        matrix = sparse.csr_array(H)
        matrix.check_format()
        matrix = matrix.astype(np.float64, copy=False)
    else:
        matrix = as_unchecked_matrix(H, "H", np.float64)
    _check_shape(matrix, "H", (len(linear), len(linear)))
    _check_symmetric(matrix)
    hessian = (
        core.SparseHessian(sparse_rows(matrix)) if is_sparse(matrix) else core.DenseHessian(matrix)
    )
    if start is not None:
        start = as_matrix(start, "start", dtype=np.float64)
        _check_shape(start, "start", linear.shape)
    max_iter, tol = check_count(max_iter, "max_iter"), check_number(tol, "tol", zero=True)
    return _solve(hessian, linear, _as_mask(mask, linear.shape), start, max_iter, tol)


class GraphSmoother:
    """Minimises ``|P - target|^2 + weight * |(I - graph) P|^2`` over the simplices of `mask`."""

    def __init__(self, graph: Csr | sparse.csr_matrix, mask: Mask, mode: str = "exact") -> None:
        # The approximate mode's targets come from float32, so they have no more digits than this.
        self._mask, self._tol = mask, 1e-7 if mode == "exact" else 1e-5
        self._reduction = 0.0 if mode == "exact" else _ROUGH_REDUCTION
        difference = sparse.csr_array(sparse.identity(len(mask), format="csr") - graph)
        self._transposed = sparse_rows(difference.T.tocsr())

    def solve(self, target: Floats, weight: float, *, start: Floats | None = None) -> Floats:
        """Return the minimiser, searching from `start`."""
        hessian = core.FactoredHessian(self._transposed, weight, 1.0)
        limits = _MAX_ITER, self._tol, self._reduction
        return _solve(hessian, target, self._mask, start, *limits).solution

    def roughness(self, confidences: Floats) -> float:
        """Return ``|(I - graph) P|^2``."""
        return native(core.squared_product)(self._transposed, confidences)


def project_rows(values: Floats, mask: Mask) -> Floats:
    """Project each row of finite values onto the simplex over its entries in `mask`."""
    return project_runs(
        np.array(values, np.float64, order="C"), mask, np.zeros((len(mask), 1), bool)
    )


def project_runs(values: Floats, mask: Mask, whole: Mask) -> Floats:
    """The same in place, for runs side by side. `whole` (rows x runs) marks rows with no mask."""
    native(core.project_rows, brief=values.size < 30_000)(mask, whole, values)
    return values


def _solve(
    hessian: core.Hessian,
    linear: Floats,
    mask: Mask,
    start: Floats | None,
    max_iter: int,
    tol: float,
    reduction: float = 0.0,
) -> SimplexSolution:
    solution = np.zeros(mask.shape) if start is None else np.array(start, np.float64, order="C")
    status = native(core.simplex_qp)(hessian, linear, mask, max_iter, tol, reduction, solution)
    remedy = "The problem is badly conditioned; the result is feasible but may not be optimal."
    return SimplexSolution(solution=solution, **read_convergence(status, "The simplex QP", remedy))


def _as_mask(values: MatrixLike, shape: tuple[int, ...]) -> Mask:
    matrix = as_matrix(values, "mask")
    _check_shape(matrix, "mask", shape)
    mask: Mask = matrix == 1
    if (wrong := (matrix != mask).any(axis=1)).any():
        raise ValueError(f"mask must be boolean or 0/1, but row {wrong.argmax()} is not.")
    if not (filled := mask.any(axis=1)).all():
        raise ValueError(
            f"mask is empty in row {filled.argmin()}. Allow at least one entry per row."
        )
    return mask


def _check_shape(matrix: Matrix, name: str, shape: tuple[int, ...]) -> None:
    if matrix.shape != shape:
        raise ValueError(f"{name} must have shape {shape} to match C, but has {matrix.shape}.")


def _check_symmetric(matrix: Matrix) -> None:
    # Two products with one generic vector cost far less than a transpose, and also reveal NaN.
    probe = np.cos(np.arange(matrix.shape[0], dtype=np.float64) ** 2)
    if is_sparse(matrix):
        check_finite(matrix, "H")
        asymmetry = matrix @ probe - probe @ matrix
    else:
        asymmetry = native(core.asymmetry)(matrix, probe)
    scale = np.abs(matrix.diagonal()).max() * np.sqrt(len(probe))
    wrong = ~(np.abs(asymmetry) <= 1e-6 * scale)
    if wrong.any() or scale > 1e100:
        check_finite(matrix, "H")
    if wrong.any():
        raise ValueError(
            f"H must be symmetric, but row {wrong.argmax()} differs from its column. "
            "Pass (H + H.T) / 2."
        )
