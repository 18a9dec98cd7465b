"""One round's QP beside OSQP and NumPy, the Cholesky factor, and the whole fit, on Lost.

`simplex_qp` is over in about 10 ms, and runs only its products in parallel. So its gain from a
second thread is held against OSQP's, and shown beside that of one product in BLAS.
"""

from collections.abc import Iterator

import numpy as np
import osqp
from scipy import linalg, sparse

from ambilearn import datasets, ops
from ambilearn._utils.types import Floats, Mask
from ambilearn.ops._cholesky import Cholesky
from ambilearn.partial import PLSRD

from ..data import data_path, unit_z_scores
from ..reference import kernels
from ..reference.plsrd import fit_plsrd
from ..timing import Result, over_floor, race, speedup, thread_gain, thread_gain_beside


def run() -> Iterator[Result]:
    lost = datasets.load(data_path("partial/lost.mat"))
    X, candidates = lost.X, lost.Y > 0
    yield from one_round(X, candidates)
    yield from factorisation(unit_z_scores(datasets.load(data_path("partial/BirdSong.mat")).X))

    subject = "PLSRD.fit, lost"
    seconds = race(ours=lambda: PLSRD().fit(X, candidates), NumPy=lambda: fit_plsrd(X, candidates))
    yield speedup(subject, seconds, "NumPy", 10)
    yield thread_gain(subject, lambda: PLSRD().fit(X, candidates), None)
    theirs = fit_plsrd(X, candidates)[1](X).argmax(axis=1)
    agreement = np.mean(PLSRD().fit(X, candidates).predict(X) == theirs)
    yield Result(subject, "of predictions equal NumPy's", float(agreement), 0.99)


def one_round(X: Floats, mask: Mask) -> Iterator[Result]:
    """The QP of PL-SRD's second round, with every solver starting cold."""
    model = PLSRD(max_iter=1).fit(X, mask)
    difference = np.eye(len(X)) - model.graph_.toarray()
    H, C = np.eye(len(X)) + difference.T @ difference, model.decision_function(X)
    uniform, curvature = mask / mask.sum(axis=1, keepdims=True), kernels.largest_eigenvalue(H)

    # OSQP gets the same reduction to candidate entries, and building it is not timed.
    labels, rows = np.nonzero(mask.T)
    blocks = sparse.block_diag([H[np.ix_(column, column)] for column in mask.T])
    hessian = sparse.csc_matrix(sparse.triu(blocks))
    sums = sparse.csc_matrix((np.ones(len(rows)), (rows, np.arange(len(rows)))))
    constraints = sparse.csc_matrix(sparse.vstack([sums, sparse.identity(len(rows))]))
    lower = np.r_[np.ones(len(X)), np.zeros(len(rows))]
    upper = np.r_[np.ones(len(X)), np.full(len(rows), np.inf)]

    def general() -> Floats:
        solver = osqp.OSQP()
        settings = {"eps_abs": 1e-6, "eps_rel": 1e-6, "verbose": False}
        solver.setup(hessian, -C[rows, labels], constraints, lower, upper, **settings)
        solution = np.zeros(mask.shape)
        solution[rows, labels] = solver.solve(raise_error=True).x
        return solution

    def ours() -> Floats:
        return ops.simplex_qp(H, C, mask).solution

    subject = "simplex_qp, one lost round"
    seconds = race(
        ours=ours,
        OSQP=general,
        NumPy=lambda: kernels.simplex_qp(H, C, mask, uniform, curvature=curvature, tol=1e-9),
        floor=lambda: H @ uniform,
    )
    yield speedup(subject, seconds, "OSQP", 10)
    yield speedup(subject, seconds, "NumPy")
    yield over_floor(subject, seconds)
    yield from thread_gain_beside(subject, ours, "OSQP", general, lambda: H @ uniform)
    gap = abs(kernels.qp_objective(H, C, ours()) / kernels.qp_objective(H, C, general()) - 1)
    yield Result(subject, "off OSQP's objective", gap, None, 1e-6)


def factorisation(X: Floats) -> Iterator[Result]:
    matrix = ops.gaussian_kernel(X, gamma=0.5) + 0.05 * np.eye(len(X))
    subject, sides = "Cholesky, BirdSong", X[:, :13].copy()
    seconds = race(
        ours=lambda: Cholesky(matrix.copy()),
        floor=lambda: linalg.cho_factor(matrix.copy().T, overwrite_a=True, check_finite=False),
    )
    yield over_floor(subject, seconds)
    yield thread_gain(subject, lambda: Cholesky(matrix.copy()))
    ours, theirs = Cholesky(matrix.copy()), linalg.cho_factor(matrix)
    seconds = race(
        ours=lambda: ours.solve(sides),
        SciPy=lambda: linalg.cho_solve(theirs, sides, check_finite=False),
    )
    yield speedup("Cholesky solve, BirdSong", seconds, "SciPy")
