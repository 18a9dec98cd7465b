"""EMC's time and memory on generated data of NUS-WIDE's shape, and its time on delicious."""

from collections.abc import Iterator

import numpy as np

from ambilearn import metrics
from ambilearn._utils.types import Floats
from ambilearn.multilabel import EMC, FaIE

from ..isolated import isolated, timed
from ..multilabel_data import splits
from ..reference.multilabel import LabelFrequency
from ..timing import Result

SLOW = True
ROWS, TEST_ROWS = 270_000, 5000


def run() -> Iterator[Result]:
    (third, _), _ = isolated(fit_generated, ROWS // 3)
    (seconds, precisions), peak = isolated(fit_generated, ROWS)
    subject = f"EMC, {ROWS:,} x 128, 81 labels"
    yield Result(subject, "seconds", seconds, None, 120, precisions)
    yield Result(subject, "GB at the peak", peak, None, 4)
    yield Result(subject, "x the time of 90,000 rows", seconds / third, None, 3.3)
    X, Y, _, _ = next(splits("delicious", stored=True))
    _, seconds = timed(lambda: EMC(random_state=0).fit(X, Y))
    yield Result("EMC, delicious", "seconds", seconds, None, 60)


def generate(n_rows: int) -> tuple[Floats, Floats]:
    """Features and labels, two or three a row and with a long tail, from 16 hidden factors."""
    random = np.random.default_rng(0)
    to_features, to_labels = random.normal(size=(16, 128)) / 4, random.normal(size=(16, 81)) / 4
    factors = random.normal(size=(n_rows, 16))
    X = np.tanh(factors @ to_features) + 0.5 * random.normal(size=(n_rows, 128))
    affinity = factors @ to_labels + 0.5 * random.normal(size=(n_rows, 81))
    return X, affinity / affinity.std(axis=0) > np.linspace(1.1, 3.3, 81)


def fit_generated(n_rows: int) -> tuple[float, str]:
    """Return the seconds, and each method's precision at 1 and 3."""
    X, Y = generate(n_rows + TEST_ROWS)
    model, seconds = timed(lambda: EMC(random_state=0).fit(X[:n_rows], Y[:n_rows]))
    notes = []
    for fitted in (model, *(kind().fit(X[:n_rows], Y[:n_rows]) for kind in (FaIE, LabelFrequency))):
        scores = fitted.decision_function(X[n_rows:])
        one, three = (metrics.precision_at_k(Y[n_rows:], scores, k) for k in (1, 3))
        notes.append(f"{type(fitted).__name__} P@1 {one:.3f} P@3 {three:.3f}")
    return seconds, "; ".join(notes)
