"""AutoVote from a long table: 1,000 sources, and three votes on each of 20,000 or 200,000 rows."""

import time
from collections.abc import Iterator

import numpy as np
import pandas as pd

from ambilearn.votes import AutoVote, from_long

from ..isolated import isolated, timed
from ..timing import Result
from ..vote_crowds import long_table

SLOW = True
_WIDTH = 64


def run() -> Iterator[Result]:
    (tenth, detail), peak = isolated(fit_long_table, 20_000)
    yield Result("AutoVote, 20,000 rows", "GB at the peak", peak, detail=detail)
    (whole, detail), peak = isolated(fit_long_table, 200_000)
    yield Result("AutoVote, 200,000 rows", "GB at the peak", peak, at_most=2, detail=detail)
    yield Result("AutoVote, 200,000 rows", "x the time of 20,000", whole / tenth, at_most=12)


def fit_long_table(n_rows: int) -> tuple[float, str]:
    """Return the seconds for `from_long` and `fit`, and a line of details."""
    random = np.random.default_rng(0)
    table, truth = long_table(n_rows)
    codes = pd.factorize(truth)[0]
    X = 0.3 * random.normal(size=(codes.max() + 1, _WIDTH))[codes] + random.normal(
        size=(n_rows, _WIDTH)
    )
    start = time.process_time()
    votes, reading = timed(lambda: from_long(table))
    model, fitting = timed(lambda: AutoVote().fit(X, votes))
    busy = time.process_time() - start
    fold = np.flatnonzero(random.random(n_rows) < 0.9)
    slicing = timed(lambda: votes.iloc[fold])[1]
    return reading + fitting, (
        f"from_long {reading:.1f} s, fit {fitting:.1f} s ({busy:.0f} s of processor time), "
        f"a fold's votes {slicing:.1f} s, {np.mean(model.transduction_ == truth):.3f} right"
    )
