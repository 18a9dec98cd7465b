"""IPAL, LALO, PL-AGGD and SURE beside their NumPy versions and their Cholesky factorisation.

On Lost's 1,122 rows, the 30 rounds of triangular solves in LALO and SURE are 2.5 times the
arithmetic of the factorisation, and NumPy does both in BLAS too. Inverting the matrix would cost as
much as those solves. Our side also checks the rows for far values and scales them, while NumPy is
given scaled rows. On Lost that is about half of IPAL's time.
"""

from collections.abc import Iterator

import numpy as np
from scipy import linalg

from ambilearn import datasets, ops, partial
from ambilearn._utils.types import Floats, Mask

from ..data import data_path
from ..reference.partial import FITS
from ..timing import Result, over_floor, race, speedup


def run() -> Iterator[Result]:
    for name in ("lost", "BirdSong"):
        data = datasets.load(data_path(f"partial/{name}.mat"))
        for method in FITS:
            yield from whole_fit(method, name, data.X, data.Y > 0)


def whole_fit(method: str, name: str, X: Floats, candidates: Mask) -> Iterator[Result]:
    """The target is 5x NumPy, or else at most twice the factorisation."""
    subject, model = f"{method}.fit, {name}", getattr(partial, method)()
    rows = model.fit(X, candidates).scaler_.transform(X)
    theirs: list[Floats] = []
    sides = {
        "ours": lambda: model.fit(X, candidates),
        "NumPy": lambda: theirs.append(FITS[method](rows, candidates)[0]),
    }
    if method != "IPAL":
        matrix = ops.gaussian_kernel(rows, gamma=model.model_.gamma) + 0.05 * np.eye(len(X))
        sides["floor"] = lambda: linalg.cho_factor(matrix.T, check_finite=False)
    seconds = race(**sides)
    near_floor = seconds["ours"] <= 2 * seconds.get("floor", 0)
    yield speedup(subject, seconds, "NumPy", None if near_floor else 5)
    if "floor" in seconds:
        yield over_floor(subject, seconds, 2 if near_floor else None)
    chosen = theirs[0][np.arange(len(X)), model.transduction_]
    agreement = float(np.mean(chosen >= theirs[0].max(axis=1) - 1e-6))
    yield Result(subject, "of labels equal NumPy's", agreement, 0.99)
