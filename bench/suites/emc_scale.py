"""EMC's time and memory on generated data of NUS-WIDE's shape, and its time on delicious."""

import resource
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np

from ambilearn import metrics
from ambilearn._typing import Floats
from ambilearn.multilabel import EMC, FaIE

from ..multilabel_data import splits
from ..reference.multilabel import LabelFrequency
from ..timing import Result

SLOW = True
ROWS, TEST_ROWS = 270_000, 5000


def run() -> Iterator[Result]:
    # A fresh process for each size, so that its peak memory is its own.
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        third, whole = pool.map(fit_generated, [ROWS // 3, ROWS])
    subject = f"EMC, {ROWS:,} x 128, 81 labels"
    yield Result(subject, "seconds", whole[0], None, 120, whole[2])
    yield Result(subject, "GB at the peak", whole[1], None, 4)
    yield Result(subject, "x the time of a third of the rows", whole[0] / third[0], None, 3.3)
    X, Y, _, _ = next(splits("delicious", stored=True))
    start = time.perf_counter()
    EMC(random_state=0).fit(X, Y)
    yield Result("EMC, delicious", "seconds", time.perf_counter() - start, None, 60)


def generate(n_rows: int) -> tuple[Floats, Floats]:
    """Features and labels, about two a row and with a long tail, from 16 shared hidden factors."""
    random = np.random.default_rng(0)
    to_features, to_labels = random.normal(size=(16, 128)) / 4, random.normal(size=(16, 81)) / 4
    factors = random.normal(size=(n_rows, 16))
    X = np.tanh(factors @ to_features) + 0.5 * random.normal(size=(n_rows, 128))
    affinity = factors @ to_labels + 0.5 * random.normal(size=(n_rows, 81))
    return X, affinity / affinity.std(axis=0) > np.linspace(1.1, 3.3, 81)


def fit_generated(n_rows: int) -> tuple[float, float, str]:
    """Return the seconds, the process's peak gigabytes, and each method's precision at 1 and 3."""
    X, Y = generate(n_rows + TEST_ROWS)
    start = time.perf_counter()
    model = EMC(random_state=0).fit(X[:n_rows], Y[:n_rows])
    seconds = time.perf_counter() - start
    unit = 1 if sys.platform == "darwin" else 1024
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e9
    notes = []
    for fitted in (model, *(kind().fit(X[:n_rows], Y[:n_rows]) for kind in (FaIE, LabelFrequency))):
        scores = fitted.decision_function(X[n_rows:])
        one, three = (metrics.precision_at_k(Y[n_rows:], scores, k) for k in (1, 3))
        notes.append(f"{type(fitted).__name__} P@1 {one:.3f} P@3 {three:.3f}")
    return seconds, peak, "; ".join(notes)
