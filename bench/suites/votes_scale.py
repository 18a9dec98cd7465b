"""AutoVote from a long table: 1,000 sources, and three votes on each of 20,000 or 200,000 rows."""

import time
from collections.abc import Iterator

import numpy as np
import pandas as pd

from ambilearn.votes import AutoVote, from_long

from ..isolated import isolated, timed
from ..timing import Result

SLOW = True
_SOURCES, _CLASSES, _WIDTH = 1000, 10, 64


def run() -> Iterator[Result]:
    (tenth, detail), peak = isolated(fit_long_table, 20_000)
    yield Result("AutoVote, 20,000 rows", "GB at the peak", peak, detail=detail)
    (whole, detail), peak = isolated(fit_long_table, 200_000)
    yield Result("AutoVote, 200,000 rows", "GB at the peak", peak, at_most=2, detail=detail)
    yield Result("AutoVote, 200,000 rows", "x the time of 20,000", whole / tenth, at_most=12)


def fit_long_table(n_rows: int) -> tuple[float, str]:
    """Return the seconds for `from_long` and `fit`, and a line of details."""
    random = np.random.default_rng(0)
    truth = random.integers(_CLASSES, size=n_rows)
    X = 0.3 * random.normal(size=(_CLASSES, _WIDTH))[truth] + random.normal(size=(n_rows, _WIDTH))
    # Three steps that add up to less than a full turn give three different sources.
    steps = random.integers(1, _SOURCES // 3, size=(n_rows, 3)).cumsum(axis=1)
    sources = (random.integers(_SOURCES, size=(n_rows, 1)) + steps) % _SOURCES
    wrong = random.random(sources.shape) > random.uniform(0.4, 0.9, _SOURCES)[sources]
    labels = (truth[:, None] + wrong * random.integers(1, _CLASSES, sources.shape)) % _CLASSES
    ids = np.array([f"row{row}" for row in range(n_rows)], object)
    names = np.array(list("abcdefghij"), object)
    table = pd.DataFrame(
        {"id": ids.repeat(3), "source": sources.ravel(), "label": names[labels.ravel()]}
    )
    start = time.process_time()
    votes, reading = timed(lambda: from_long(table, ids))
    model, fitting = timed(lambda: AutoVote().fit(X, votes))
    busy = time.process_time() - start
    fold = np.flatnonzero(random.random(n_rows) < 0.9)
    slicing = timed(lambda: votes.iloc[fold])[1]
    return reading + fitting, (
        f"from_long {reading:.1f} s, fit {fitting:.1f} s ({busy:.0f} s of processor time), "
        f"a fold's votes {slicing:.1f} s, {np.mean(model.transduction_ == names[truth]):.3f} right"
    )
