"""Default PL-SRD and AutoPL on a million generated rows, in Gram floors.

A Gram floor is NumPy's float32 ``F.T @ F`` for rows x 2,000: what 2,000 landmarks must cost.
Rounds on all rows that run to their end reach an accuracy of 0.952; the bound is 0.3 points less.
"""

from collections.abc import Iterator

import numpy as np

from ..isolated import isolated, timed
from ..partial_scale import fit_apart
from ..timing import Result

SLOW = True
ROWS = 1_000_000
_LEAST_ACCURACY = 0.949


def run() -> Iterator[Result]:
    floor, _ = isolated(gram_seconds, ROWS)
    tenth, peak = fit_apart("PLSRD", ROWS // 10)
    yield Result("PLSRD, 100,000 x 64", "GB at the peak", peak, detail=str(tenth))
    for method, floors, gigabytes in ("PLSRD", 5.5, 8), ("AutoPL", 4, 6):
        fit, peak = fit_apart(method, ROWS)
        subject, detail = f"{method}, 1,000,000 x 64", f"{fit}; the floor is {floor:.1f} s"
        yield Result(subject, "Gram floors", fit.seconds / floor, at_most=floors, detail=detail)
        yield Result(subject, "GB at the peak", peak, at_most=gigabytes)
        yield Result(subject, "accuracy", fit.accuracy, at_least=_LEAST_ACCURACY)
        if method == "PLSRD":
            yield Result(subject, "x the time of 100,000", fit.seconds / tenth.seconds, at_most=11)


def gram_seconds(rows: int) -> float:
    """The time is linear in the rows, so it is taken from the best of three blocks."""
    block = np.random.default_rng(0).random((50_000, 2000), np.float32)
    return min(timed(lambda: block.T @ block)[1] for _ in range(3)) * rows / len(block)
