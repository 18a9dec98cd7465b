"""Noisy problems that a sample of 2,000 rows does not settle."""

from itertools import pairwise
from pathlib import Path

import dask.array as da
import numpy as np
import pandas as pd

from tests.cli.running import read_answers

CLASSES = np.array(list("abcdef"))
# With so few landmarks the sample has 2,000 rows.
SMALL = {"n_landmarks": 120, "scaling": "standard"}


def blobs(n_rows, seed=0, spread=1.2):
    """Rows, their classes, and the chance of each class by Bayes' rule."""
    centres = spread * np.random.default_rng(99).normal(size=(len(CLASSES), 8))
    random = np.random.default_rng(seed)
    truth = random.integers(len(CLASSES), size=n_rows)
    X = centres[truth] + random.normal(size=(n_rows, 8))
    chances = np.exp(-0.5 * ((X[:, None] - centres) ** 2).sum(axis=2))
    return X, truth, chances / chances.sum(axis=1, keepdims=True)


def candidates_of(truth, rate, seed=0):
    """Each false label is a candidate at this rate."""
    mask = np.random.default_rng(seed).random((len(truth), len(CLASSES))) < rate
    mask[np.arange(len(truth)), truth] = True
    return mask


def votes_of(truth, rights, rate=1.0, seed=0):
    """Source k knows the class at the rate `rights[k]`, and guesses otherwise."""
    random, shape = np.random.default_rng(seed), (len(truth), len(rights))
    guesses = random.integers(len(CLASSES), size=shape)
    votes = np.where(random.random(shape) < rights, truth[:, None], guesses)
    return np.where(random.random(shape) < rate, votes, -1)


def tags_of(chances, rate, seed=0):
    """Each tag is given at `rate` times its chance."""
    return (np.random.default_rng(seed).random(chances.shape) < rate * chances).astype(float)


def table_of(X, **columns):
    return pd.DataFrame(X, columns=[f"f{n}" for n in range(X.shape[1])]).assign(**columns)


def in_parts(values, sizes=5000):
    """A Dask array whose parts have these sizes."""
    return da.from_array(values, chunks=(sizes, *values.shape[1:]))


def names_of(candidates):
    return np.array(["|".join(CLASSES[row]) for row in candidates], dtype=object)


def write_parts(table, folder, edges):
    """Cut a table at these rows, as a user would: each part keeps its piece of the index."""
    Path(folder).mkdir()
    for number, (start, stop) in enumerate(pairwise([0, *edges, len(table)])):
        table[start:stop].to_parquet(Path(folder, f"part.{number + 8}.parquet"))


def read_parts(folder):
    files = sorted(Path(folder).iterdir(), key=lambda path: (len(path.name), path.name))
    return pd.concat(map(read_answers, files), ignore_index=True)
