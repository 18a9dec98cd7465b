"""AutoMultiLabel's memory on a wide sparse matrix, and its speed beside extra trees."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse
from sklearn.ensemble import ExtraTreesClassifier

from ambilearn.multilabel import AutoMultiLabel
from ambilearn.ops._runtime import thread_count

from ..isolated import isolated
from ..multilabel_data import splits
from ..timing import Result, race, speedup

SLOW = True


def fit_wide(n_rows: int, width: int, n_labels: int = 20) -> float:
    """Texts of 100 words, of which 10 come from the 500 words of each of a row's two labels."""
    random, total = np.random.default_rng(0), n_rows + 2000
    topics = random.integers(n_labels, size=(total, 2))
    words = (width ** random.random((total, 100))).astype(int)
    words[:, :20] = 5000 + 500 * topics.repeat(10, axis=1) + random.integers(500, size=(total, 20))
    places = np.arange(total).repeat(100), words.ravel()
    X = sparse.csr_array((np.ones(words.size), places), shape=(total, width))
    Y = np.eye(n_labels)[topics].max(axis=1)
    return AutoMultiLabel().fit(X[:n_rows], Y[:n_rows]).score(X[n_rows:], Y[n_rows:])


def run() -> Iterator[Result]:
    precision, peak = isolated(fit_wide, 20_000, 100_000)
    detail = f"average precision {precision:.3f}"
    yield Result("sparse 20,000 x 100,000", "GB at the peak", peak, at_most=2, detail=detail)

    X, Y, _, _ = next(splits("bibtex", stored=True))
    forest = ExtraTreesClassifier(100, n_jobs=thread_count(), random_state=0)
    seconds = race(ours=lambda: AutoMultiLabel().fit(X, Y), trees=lambda: forest.fit(X, Y))
    yield speedup("fitting bibtex", seconds, "trees", 1)
