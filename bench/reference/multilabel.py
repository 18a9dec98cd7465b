"""k-means in NumPy, LIFT assembled from scikit-learn, and the two baselines for EMC."""

from math import ceil
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.calibration import CalibratedClassifierCV
from sklearn.cluster import KMeans
from sklearn.metrics import euclidean_distances
from sklearn.preprocessing import MinMaxScaler
from sklearn.svm import SVC

from ambilearn._utils.types import Floats
from ambilearn.ops._kernel_ridge import ExactRidge, kernel_gamma


def kmeans(X: Floats, count: int, seed: int) -> float:
    """Run greedy k-means++ and Lloyd's rounds until no row moves, and return the inertia."""
    random, norms = np.random.default_rng(seed), np.square(X).sum(axis=1)

    def squares(centers: Floats) -> Floats:
        return (-2 * centers) @ X.T + norms + np.square(centers).sum(axis=1)[:, None]

    chosen = [int(random.integers(len(X)))]
    nearest = squares(X[chosen])[0].clip(0)
    while len(chosen) < count:
        trials = np.searchsorted(nearest.cumsum(), random.random(6) * nearest.sum())
        offers = squares(X[trials]).clip(0, nearest)
        best = offers.sum(axis=1).argmin()
        chosen.append(trials[best])
        nearest = offers[best]
    centers, labels = X[chosen], np.full(len(X), -1)
    while True:
        partial = X @ (-2 * centers).T + np.square(centers).sum(axis=1)
        previous, labels = labels, partial.argmin(axis=1)
        if np.array_equal(previous, labels):
            return float(partial.min(axis=1).sum() + norms.sum())
        members = sparse.csr_array((np.ones(len(X)), (labels, np.arange(len(X)))), (count, len(X)))
        centers = members @ X / np.maximum(members.sum(axis=1), 1)[:, None]


def lift_scores(X: Floats, Y: Floats, new: Floats) -> Floats:
    """Fit LIFT from `KMeans`, `SVC` and five-fold Platt scaling, and score the new rows."""
    scaler = MinMaxScaler().fit(X)
    X, new = scaler.transform(X), scaler.transform(new)
    columns = []
    for present in Y.T == 1:
        clusters = KMeans(ceil(0.1 * min(present.sum(), (~present).sum())), random_state=0)
        centers = np.vstack(
            [clusters.fit(X[side]).cluster_centers_ for side in (present, ~present)]
        )
        machine = CalibratedClassifierCV(SVC(kernel="linear"), ensemble=False)
        machine.fit(euclidean_distances(X, centers), present)
        columns.append(machine.predict_proba(euclidean_distances(new, centers))[:, 1])
    return np.column_stack(columns)


class LabelFrequency:
    """Ranks the labels by how common they are, whatever the row."""

    def fit(self, X: Floats, Y: Floats) -> Self:
        self.rates = np.nanmean(Y, axis=0)
        return self

    def decision_function(self, X: Floats) -> Floats:
        return np.tile(self.rates, (len(X), 1))


class KernelRidge:
    """Exact Gaussian kernel ridge on the labelled rows, with a ridge chosen by leave-one-out."""

    def fit(self, X: Floats, Y: Floats) -> Self:
        self.scaler = MinMaxScaler().fit(X)
        labelled = ~np.isnan(Y).all(axis=1)
        X, Y = self.scaler.transform(X[labelled]), Y[labelled].astype(np.float64)
        gamma = kernel_gamma(X, 1.0)
        sample = np.random.default_rng(0).permutation(len(X))[:2000]

        def error(ridge: float) -> Any:
            solver = ExactRidge(X[sample], gamma=gamma, ridge=ridge)
            errors = Y[sample] - solver.fit(Y[sample])[0]
            return np.square(errors / solver.leverage_gaps()[:, None]).sum()

        ridge = min([0.3, 1.0, 3.0, 10.0, 30.0], key=error)
        self.model = ExactRidge(X, gamma=gamma, ridge=ridge).model(Y)
        return self

    def decision_function(self, X: Floats) -> Floats:
        return self.model.predict(self.scaler.transform(X))
