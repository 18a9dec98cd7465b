"""k-means on USPS, and LIFT's other kernels and whole fit on yeast."""

from collections.abc import Iterator

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans
from sklearn.metrics import euclidean_distances
from sklearn.svm import SVC

from ambilearn import datasets, metrics, ops
from ambilearn._utils.types import Floats
from ambilearn.multilabel import LIFT
from ambilearn.ops._kmeans import center_distances
from ambilearn.ops._linear_svm import linear_svms

from ..data import data_path
from ..reference import kernels, multilabel
from ..timing import Result, over_floor, race, speedup, thread_gain


def run() -> Iterator[Result]:
    usps = np.load(data_path("uci/usps.npz"))["X"]
    yield from clustering(usps, "kmeans, USPS, 100 clusters")
    yield from clustering(usps.astype(np.float32), "kmeans, the same in float32")
    yield from distances(usps)
    yeast = datasets.load(data_path("multilabel/mulan/yeast.arff"))
    yield from machines(LIFT(random_state=0).fit(yeast.X, yeast.Y), yeast.X, yeast.Y)
    yield from whole_fit(yeast.X, yeast.Y)


def clustering(X: Floats, subject: str) -> Iterator[Result]:
    def ours(seed: int = 0) -> float:
        return ops.kmeans(X, 100, random_state=seed).inertia

    def theirs(seed: int = 0, algorithm: str = "lloyd") -> float:
        return float(KMeans(100, random_state=seed, algorithm=algorithm).fit(X).inertia_)

    centers = X[:100].copy()
    seconds = race(
        ours=ours,
        NumPy=lambda: multilabel.kmeans(X, 100, 0),
        # The start measures each row against six candidates for each centre.
        floor=lambda: [X @ centers.T for _ in range(6)],
        **{"scikit-learn": theirs, "its Elkan": lambda: theirs(algorithm="elkan")},
    )
    yield speedup(subject, seconds, "scikit-learn", 2)
    yield speedup(subject, seconds, "its Elkan")
    yield speedup(subject, seconds, "NumPy")
    yield over_floor(subject, seconds)
    yield thread_gain(subject, ours)
    ratio = sum(map(ours, range(3))) / sum(map(theirs, range(3)))
    yield Result(subject, "x scikit-learn's inertia", ratio, None, 1.01)


def distances(X: Floats) -> Iterator[Result]:
    subject, centers = "center_distances, USPS, 400", X[:400] + 0.1
    seconds = race(
        ours=lambda: center_distances(X, centers),
        NumPy=lambda: np.sqrt(kernels.squared_distances(X, centers)),
        floor=lambda: X @ centers.T,
        **{"scikit-learn": lambda: euclidean_distances(X, centers)},
    )
    yield speedup(subject, seconds, "scikit-learn")
    yield speedup(subject, seconds, "NumPy")
    yield over_floor(subject, seconds)
    yield thread_gain(subject, lambda: center_distances(X, centers))
    error = np.abs(center_distances(X[:500], centers) - cdist(X[:500], centers)).max()
    yield Result(subject, "off SciPy's", error, None, 1e-9)


def machines(model: LIFT, X: Floats, Y: Floats) -> Iterator[Result]:
    """Six SVMs, each without a sixth of the rows, on the features of the first label."""
    subject, features = "linear_svms, one yeast label", model.label_features(X, model.classes_[0])
    signs = (2 * Y[:, 0] - 1) * (np.arange(len(X)) % 6 != np.arange(6)[:, None])
    parts = [(features[row != 0], row[row != 0]) for row in signs]
    steps = linear_svms(features, signs, C=1).n_iter
    seconds = race(
        ours=lambda: linear_svms(features, signs, C=1),
        LIBSVM=lambda: [SVC(kernel="linear").fit(*part) for part in parts],
        floor=lambda: [rows.T @ rows for rows, _ in parts for _ in range(steps)],
    )
    yield speedup(subject, seconds, "LIBSVM")
    yield over_floor(subject, seconds)
    yield thread_gain(subject, lambda: linear_svms(features, signs, C=1))


def whole_fit(X: Floats, Y: Floats) -> Iterator[Result]:
    subject, new = "LIFT, one yeast fold", np.arange(len(X)) % 10 == 0
    scores = {}

    def ours() -> None:
        scores["ours"] = LIFT(random_state=0).fit(X[~new], Y[~new]).decision_function(X[new])

    def theirs() -> None:
        scores["theirs"] = multilabel.lift_scores(X[~new], Y[~new], X[new])

    yield speedup(subject, race(ours=ours, **{"KMeans + SVC": theirs}), "KMeans + SVC", 5)
    yield thread_gain(subject, ours, None)
    found = {side: metrics.average_precision(Y[new], values) for side, values in scores.items()}
    yield Result(subject, "of their average precision", found["ours"] / found["theirs"], 0.99)
