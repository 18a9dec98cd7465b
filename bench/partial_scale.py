"""Large generated partial-label problems, and one timed fit on them."""

from functools import cache
from typing import NamedTuple

import numpy as np

from ambilearn import partial
from ambilearn._utils.types import Floats, Indices, Mask

from .isolated import isolated, timed

TEST_ROWS = 5000


class Fit(NamedTuple):
    seconds: float
    mode: str
    accuracy: float

    def __str__(self) -> str:
        return f"{self.seconds:.1f} s, {self.mode}, test accuracy {self.accuracy:.3f}"


def generate(
    rows: int, features: int, classes: int, part: int | None = None
) -> tuple[Floats, Mask, Indices]:
    """Overlapping round Gaussian classes, with one false candidate a row.

    Each `part` has other rows of the same classes.
    """
    random = np.random.default_rng(0)
    centres = random.normal(size=(classes, features)) * 4 / np.sqrt(features)
    random = random if part is None else np.random.default_rng([1, part])
    truth = random.integers(0, classes, rows)
    X = random.normal(size=(rows, features))
    X += centres[truth]
    candidates = np.zeros((rows, classes), bool)
    for labels in truth, (truth + random.integers(1, classes, rows)) % classes:
        candidates[np.arange(rows), labels] = True
    return X, candidates, truth


def fit_generated(method: str, rows: int, features: int, classes: int, mode: str = "auto") -> Fit:
    """Fit the method with its defaults, and score it on further rows."""
    X, candidates, truth = generate(rows + TEST_ROWS, features, classes)
    model, seconds = timed(
        lambda: getattr(partial, method)(mode=mode).fit(X[:rows], candidates[:rows])
    )
    return Fit(seconds, model.mode_, model.score(X[rows:], truth[rows:]))


@cache
def fit_apart(method: str, rows: int) -> tuple[Fit, float]:
    """A fit to 64 features and 20 classes, and its peak GB. Suites of one run share it."""
    return isolated(fit_generated, method, rows, 64, 20)
