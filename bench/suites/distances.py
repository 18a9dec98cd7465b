"""The kernels on the distance engine beside NumPy and scikit-learn, on BirdSong.

`gaussian_kernel` spends much of its time on filling 200 MB of new memory. So its gain from a second
thread is held against scikit-learn's, and shown beside what BLAS gains in filling as much.
"""

from collections.abc import Callable, Iterator

import numpy as np
from scipy.spatial.distance import pdist
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.neighbors import NearestNeighbors

from ambilearn import datasets, ops
from ambilearn.ops._gaussian import mean_distance
from ambilearn.ops._neighbors import nearest_neighbors

from ..data import data_path, unit_z_scores
from ..reference import kernels
from ..timing import Result, over_floor, race, speedup, thread_gain, thread_gain_beside


def run() -> Iterator[Result]:
    X = unit_z_scores(datasets.load(data_path("partial/BirdSong.mat")).X)
    other = X.copy()

    def floor() -> object:
        return X @ other.T

    def compare(
        subject: str, peer: str, at_least: float | None, **sides: Callable[[], object]
    ) -> Iterator[Result]:
        sides[peer] = sides.pop("theirs")
        seconds = race(**sides, floor=floor)
        yield speedup(subject, seconds, "NumPy")
        yield speedup(subject, seconds, peer, at_least)
        yield over_floor(subject, seconds)
        if subject == "gaussian_kernel":
            yield from thread_gain_beside(subject, sides["ours"], peer, sides[peer], floor)
        else:
            yield thread_gain(subject, sides["ours"])

    error = np.abs(ops.gaussian_kernel(X, gamma=0.5) - rbf_kernel(X, gamma=0.5)).max()
    yield Result("gaussian_kernel", "off scikit-learn's", error, None, 1e-12)
    yield from compare(
        "gaussian_kernel",
        "scikit-learn",
        4,
        ours=lambda: ops.gaussian_kernel(X, gamma=0.5),
        NumPy=lambda: kernels.gaussian_kernel(X, X, 0.5),
        theirs=lambda: rbf_kernel(X, gamma=0.5),
    )
    yield from compare(
        "mean distance",
        "SciPy",
        None,
        ours=lambda: mean_distance(X),
        NumPy=lambda: kernels.mean_distance(X),
        theirs=lambda: pdist(X).mean(),
    )
    yield from compare(
        "10 nearest neighbours",
        "scikit-learn",
        None,
        ours=lambda: nearest_neighbors(X, n_neighbors=10),
        NumPy=lambda: kernels.nearest_neighbors(X, 10),
        theirs=lambda: NearestNeighbors(n_neighbors=10).fit(X).kneighbors(),
    )
