"""IPAL, LALO, PL-AGGD and SURE beside their NumPy versions and the BLAS work that they need.

The target is five times NumPy's speed, or at most twice the time of the Cholesky factorisation.
Our side also checks and scales the rows, while the others are given scaled rows.

Lost has only 1,122 rows. There the 30 rounds of triangular solves in LALO and SURE are 2.5 times
the arithmetic of the factorisation, and the two take over a fifth of NumPy's time in LAPACK.
So their floor includes the solves. In IPAL, checking and scaling are about half of our time, so the
target against NumPy is for the rest, which is the work that both sides do. All three whole fits are
also held against the method built on scikit-learn's estimators: `KernelRidge`, which factors in
every round, or `NearestNeighbors` and a positive `LinearRegression` for each row.
"""

from collections.abc import Iterator

import numpy as np
from scipy import linalg

from ambilearn import datasets, ops, partial
from ambilearn._utils.types import Floats, Mask

from ..data import data_path
from ..reference.partial import FITS, SCIKIT_FITS
from ..timing import Result, over_floor, race, speedup


def run() -> Iterator[Result]:
    for name in ("lost", "BirdSong"):
        data = datasets.load(data_path(f"partial/{name}.mat"))
        for method in FITS:
            yield from whole_fit(method, name, data.X, data.Y > 0)


def whole_fit(method: str, name: str, X: Floats, candidates: Mask) -> Iterator[Result]:
    subject, model = f"{method}.fit, {name}", getattr(partial, method)()
    rows = model.fit(X, candidates).scaler_.transform(X)
    small = name == "lost" and method in SCIKIT_FITS
    theirs: list[Floats] = []
    sides = {
        "ours": lambda: model.fit(X, candidates),
        "NumPy": lambda: theirs.append(FITS[method](rows, candidates)[0]),
    }
    if small:
        sides["scikit-learn"] = lambda: theirs.append(SCIKIT_FITS[method](rows, candidates)[0])
    if method != "IPAL":
        matrix = ops.gaussian_kernel(rows, gamma=model.model_.gamma) + 0.05 * np.eye(len(X))
        n_solves = model.n_iter_ + 1 if small else 0
        sides["floor"] = lambda: factor_and_solve(matrix, model.label_distributions_, n_solves)
    elif small:
        sides["method"] = lambda: model._fit(rows, candidates, lambda share: None)
    seconds = race(**sides)
    held_to_floor = small or seconds["ours"] <= 2 * seconds.get("floor", 0)
    yield speedup(subject, seconds, "NumPy", None if held_to_floor else 5)
    if "floor" in seconds:
        yield over_floor(subject, seconds, 2 if held_to_floor else None)
    if small:
        yield speedup(subject, seconds, "scikit-learn", 5)
    agreement = min(
        np.mean(P[np.arange(len(X)), model.transduction_] >= P.max(axis=1) - 1e-6) for P in theirs
    )
    yield Result(subject, "of labels equal NumPy's", float(agreement), 0.99)
    if "method" in seconds:
        yield speedup(
            f"{subject}, after scaling", seconds | {"ours": seconds["method"]}, "NumPy", 5
        )


def factor_and_solve(matrix: Floats, targets: Floats, n_solves: int) -> None:
    factor = linalg.cho_factor(matrix.T, check_finite=False)
    for _ in range(n_solves):
        linalg.cho_solve(factor, targets, check_finite=False)
