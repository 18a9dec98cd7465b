"""The kernels of the automatic learners beside NumPy and the fastest peer, on 1 and 2 threads.

Dense rows are 1,500 x 300 in float32. Sparse rows are TF-IDF, 3,000 x 100,000.
"""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse
from scipy.linalg import lapack
from scipy.spatial.distance import pdist
from sklearn.metrics import pairwise
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import normalize
from threadpoolctl import threadpool_limits

from ambilearn import ops
from ambilearn.ops._cholesky import inverse_factor, invert
from ambilearn.ops._dissimilarity import METRICS, dissimilarities, exponential_kernel
from ambilearn.ops._product import gram, product

from ..isolated import isolated, timed
from ..reference import kernels
from ..timing import Result, race, speedup

# scikit-learn has no chi-square distance for sparse rows.
SPARSE_PEERS = {
    "squared": partial(pairwise.euclidean_distances, squared=True),
    "l1": pairwise.manhattan_distances,
}


def run() -> Iterator[Result]:
    yield from dense_distances()
    yield from sparse_distances("TF-IDF", documents(3000))
    yield from sparse_distances("binary", sparse.random(3000, 1800, 0.05, "csr", "f4", 0).ceil())
    yield from algebra()
    seconds, peak = isolated(wide_text)
    yield Result("20,000 x 100,000 to 2,000", "GB at the peak", peak, None, 2, f"{seconds:.1f} s")


def beside(subject: str, **sides: Callable[[], object]) -> Iterator[Result]:
    for threads in (1, 2):
        with threadpool_limits(threads):
            seconds = race(**sides)
        for rival in list(sides)[1:]:
            yield speedup(f"{subject}, {threads} thread(s)", seconds, rival)


def documents(count: int, words: int = 110, vocabulary: int = 100_000) -> Any:
    """Unit rows, whose words are as unevenly common as those of a language."""
    random, frequencies = np.random.default_rng(0), 1 / np.arange(10, vocabulary + 10)
    columns = random.choice(vocabulary, count * words, p=frequencies / frequencies.sum())
    entries = np.log(columns + 10, dtype="f4"), (np.arange(count).repeat(words), columns)
    return normalize(sparse.csr_matrix(entries, shape=(count, vocabulary)))


def wide_text() -> float:
    X = documents(20_000)
    return timed(lambda: dissimilarities(X, X[:2000], metric="squared"))[1]


def dense_distances() -> Iterator[Result]:
    X = np.random.default_rng(0).random((1500, 300), np.float32)
    peers = {
        "squared": {"scikit-learn": partial(pairwise.euclidean_distances, X, squared=True)},
        "l1": {"SciPy": partial(pdist, X, "cityblock")},
        "chi_square": {"scikit-learn": partial(pairwise.additive_chi2_kernel, X)},
    }
    for metric in METRICS:
        yield from beside(
            metric,
            ours=partial(dissimilarities, X, metric=metric),
            NumPy=partial(kernels.dissimilarities, X, metric),
            **peers[metric],
        )


def sparse_distances(name: str, X: Any) -> Iterator[Result]:
    for metric in METRICS:
        sides = {"SciPy's X @ X.T": lambda: X @ X.T}
        if metric in SPARSE_PEERS:
            sides["scikit-learn"] = partial(SPARSE_PEERS[metric], X)
        ours = partial(dissimilarities, X, metric=metric)
        yield from beside(f"{name} {metric}", ours=ours, **sides)
    peer = {"scikit-learn": lambda: NearestNeighbors(n_neighbors=10).fit(X).kneighbors()}
    ours = partial(ops.nearest_neighbors, X, n_neighbors=10)
    yield from beside(f"{name} neighbours", ours=ours, **peer)
    bags = [X[first : first + 10] for first in range(0, X.shape[0], 10)]

    def reduce_whole_matrix() -> object:
        squares = SPARSE_PEERS["squared"](X).reshape(len(bags), 10, len(bags), 10)
        directed = squares.min(axis=1).max(axis=2)
        return np.sqrt(np.maximum(directed, directed.T))

    ours = partial(ops.hausdorff, bags)
    yield from beside(f"{name} Hausdorff", ours=ours, NumPy=reduce_whole_matrix)


def algebra() -> Iterator[Result]:
    X = np.random.default_rng(0).random((3000, 300), np.float32)
    D = dissimilarities(X, metric="l1")
    K = exponential_kernel(D, 0.01) + np.eye(len(X), dtype="f4") / 10
    yield from beside(
        "exponential kernel",
        ours=lambda: exponential_kernel(D, 0.01),
        NumPy=lambda: np.exp(np.maximum(-0.01 * D, -25)),
    )
    yield from beside(
        "invert",
        ours=lambda: invert(K.copy()),
        NumPy=lambda: np.linalg.inv(K),
        LAPACK=lambda: lapack.spotri(lapack.spotrf(K.T, clean=False)[0], overwrite_c=True),
    )
    yield from beside(
        "inverse factor",
        ours=lambda: inverse_factor(K.copy()),
        LAPACK=lambda: lapack.strtri(lapack.spotrf(K.T)[0], overwrite_c=True),
    )
    yield from beside("product", ours=lambda: product(K, X), NumPy=lambda: K @ X)
    yield from beside("gram", ours=lambda: gram(K), NumPy=lambda: K.T @ K)
