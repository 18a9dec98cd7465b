"""AutoVote from a long table: 1,000 sources, and three votes on each row.

First come 20,000 and 200,000 rows with 64 features. Then 2 and 20 million votes with no features
are read from a Parquet file by `datasets.load`, and fitted. Each case has a process of its own, and
another one writes the file.
"""

import time
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from ambilearn import datasets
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
    (tenth, detail), peak = _from_parquet(2_000_000)
    yield Result("2 million votes from Parquet", "GB at the peak", peak, detail=detail)
    (whole, detail), peak = _from_parquet(20_000_000)
    subject = "20 million votes from Parquet"
    yield Result(subject, "GB at the peak", peak, at_most=3, detail=detail)
    yield Result(subject, "x the time of 2 million", whole / tenth, at_most=11)


def _from_parquet(n_votes: int) -> tuple[tuple[float, str], float]:
    with TemporaryDirectory() as folder:
        isolated(write_votes, Path(folder), -(-n_votes // 3))
        return isolated(fit_file, Path(folder))


def write_votes(folder: Path, n_rows: int) -> None:
    table, truth = long_table(n_rows)
    table.to_parquet(folder / "votes.parquet")
    np.save(folder / "truth.npy", truth.astype(bytes))


def fit_file(folder: Path) -> tuple[float, str]:
    """Return the seconds for `load` and `fit`, and a line of details."""
    data, reading = timed(lambda: datasets.load(folder / "votes.parquet"))
    model, fitting = timed(lambda: AutoVote().fit(None, data.annotations))
    truth = np.load(folder / "truth.npy")
    right = np.mean(model.transduction_.astype(truth.dtype) == truth)
    return reading + fitting, f"load {reading:.1f} s, fit {fitting:.1f} s, {right:.3f} right"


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
