"""Exact PL-SRD on generated data of Yahoo! News's shape, beside one Cholesky of that order."""

from collections.abc import Iterator

import numpy as np

from ambilearn.ops._cholesky import Cholesky

from ..isolated import isolated, timed
from ..partial_scale import fit_generated
from ..timing import Result

SLOW = True
ROWS = 22_991


def run() -> Iterator[Result]:
    fit, peak = isolated(fit_generated, "PLSRD", ROWS, 163, 219, "exact")
    subject = "PLSRD, 22,991 x 163, 219 classes"
    yield Result(subject, "GB at the peak", peak, at_most=6.5, detail=str(fit))
    floor, _ = isolated(cholesky_seconds, ROWS)
    detail = f"{fit.seconds:.1f} s against {floor:.1f} s"
    yield Result(subject, "x one Cholesky", fit.seconds / floor, at_most=2, detail=detail)
    default, _ = isolated(fit_generated, "PLSRD", ROWS, 163, 219)
    lost = 100 * (fit.accuracy - default.accuracy)
    yield Result(subject, "points lost by default", lost, at_most=0.5, detail=str(default))


def cholesky_seconds(order: int) -> float:
    matrix = np.full((order, order), 0.5)
    np.fill_diagonal(matrix, 1)
    # Ours, which is as fast as LAPACK's: SciPy 1.17's threaded one crashes at this order.
    return timed(lambda: Cholesky(matrix))[1]
