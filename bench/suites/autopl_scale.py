"""What AutoPL costs: on BirdSong, on 100,000 rows, and on a wide sparse matrix."""

from collections.abc import Iterator

import numpy as np
from scipy import linalg, sparse
from sklearn.ensemble import HistGradientBoostingClassifier

from ambilearn.partial import AutoPL

from ..isolated import isolated, timed
from ..partial_data import real, uniform
from ..partial_scale import TEST_ROWS, Fit, generate
from ..timing import Result, over_floor, race, speedup

SLOW = True


def run() -> Iterator[Result]:
    yield birdsong()
    yield from beside_boosting()
    fit, peak = isolated(fit_text, 20_000, 100_000)
    yield Result("AutoPL, sparse 20,000 x 100,000", "GB at the peak", peak, None, 2, str(fit))


def birdsong() -> Result:
    """The floor is one float64 Cholesky factorisation of the same order."""
    X, Y, _ = real("BirdSong")
    matrix = np.eye(len(X), order="F") + 0.5
    seconds = race(
        ours=lambda: AutoPL().fit(X, Y),
        floor=lambda: linalg.cholesky(matrix, lower=True, check_finite=False),
    )
    return over_floor("AutoPL.fit, BirdSong", seconds, 16)


def beside_boosting(rows: int = 100_000) -> Iterator[Result]:
    """The boosted trees get the true labels."""
    X, Y, truth = generate(rows + TEST_ROWS, 64, 20)
    ours, trees = AutoPL(), HistGradientBoostingClassifier(random_state=0)
    seconds = race(
        ours=lambda: ours.fit(X[:rows], Y[:rows]),
        boosting=lambda: trees.fit(X[:rows], truth[:rows]),
    )
    subject = f"AutoPL.fit, {rows:,} x 64"
    yield speedup(subject, seconds, "boosting", 1)
    found, least = (model.score(X[rows:], truth[rows:]) for model in (ours, trees))
    yield Result(subject, "accuracy", found, least)


def fit_text(rows: int, width: int, classes: int = 10, length: int = 100) -> Fit:
    """Counts of words with Zipf's frequencies; a twentieth of each text is on its topic."""
    random, total = np.random.default_rng(0), rows + TEST_ROWS
    truth = random.integers(classes, size=total)
    words = (width ** random.random((total, length))).astype(np.intp)
    topical = random.random(words.shape) < 0.05
    words = np.where(topical, 1000 + 200 * truth[:, None] + words % 200, words)
    places = np.arange(total).repeat(length), words.ravel()
    X = sparse.csr_array((np.ones(words.size), places), shape=(total, width))
    model, seconds = timed(lambda: AutoPL().fit(X[:rows], uniform(truth[:rows])))
    return Fit(seconds, model.mode_, model.score(X[rows:], truth[rows:]))
