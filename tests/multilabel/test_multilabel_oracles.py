"""FaIE, SLRM and ML-kNN against their definitions, written out plainly."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.exceptions import ConvergenceWarning

from ambilearn.multilabel import MLKNN, SLRM, FaIE


@pytest.mark.parametrize("n_features", [5, 60])
def test_faie_is_the_eigenproblem_on_the_rows(n_features):
    random = np.random.default_rng(0)
    X, Y = random.normal(size=(40, n_features)), random.random((40, 7)) < 0.4
    rows, signs = X - X.mean(axis=0), 2.0 * (Y - Y.mean(axis=0))
    regression = np.linalg.solve(rows.T @ rows + 0.7 * np.eye(n_features), rows.T)
    codes = np.linalg.eigh(signs @ signs.T + 30 * rows @ regression)[1][:, -3:]
    model = FaIE(3, feature_weight=30, ridge=0.7, scaling=None).fit(X, Y)
    np.testing.assert_allclose(model.map_.weights, regression @ codes @ codes.T @ signs, atol=1e-9)


@pytest.mark.parametrize(("n_features", "unknown"), [(5, False), (5, True), (50, True)])
def test_slrm_agrees_with_proximal_gradient(n_features, unknown):
    random = np.random.default_rng(0)
    X = random.normal(size=(40, n_features))
    Y = (X[:, :2] @ random.normal(size=(2, 6)) > 0).astype(float)
    if unknown:
        Y[random.random(Y.shape) < 0.2] = Y[30:] = np.nan
    model = SLRM(0.4, graph_weight=0.5, n_neighbors=3, tol=1e-7, scaling=None).fit(X, Y)

    distances = cdist(X, X) + np.diag(np.full(40, np.inf))
    near = distances <= np.sort(distances)[:, [2]]
    graph = (near | near.T) * np.exp(-0.5 * (distances / distances[near].mean()) ** 2)
    labelled = ~np.isnan(Y).all(axis=1)
    graph *= 0.5 * labelled.sum() / graph.sum()
    smooth = X.T @ (np.diag(graph.sum(axis=1)) - graph) @ X
    rows, targets = X[labelled] - X[labelled].mean(axis=0), Y[labelled] - np.nanmean(Y, axis=0)
    x, y, norm = rows, np.nan_to_num(targets), np.linalg.norm
    weight = 0.4 * 2 * (norm(x) * norm(y, 2) + norm(x, 2) * norm(y)) / np.sqrt(len(x))
    step, U = 0.5 / norm(rows.T @ rows + smooth, 2), np.zeros((n_features, 6))
    for _ in range(1500):
        gradient = 2 * (rows.T @ np.nan_to_num(rows @ U - targets) + smooth @ U)
        left, values, right = np.linalg.svd(U - step * gradient, full_matrices=False)
        U = left * (values - step * weight).clip(0) @ right
    assert 0 < np.linalg.matrix_rank(U) < 5
    np.testing.assert_allclose(model.map_.weights, U, atol=1e-5)


@pytest.mark.parametrize("rank_weight", [0, 100])
def test_slrm_converges_with_no_penalty_and_with_an_overwhelming_one(rank_weight, make_problem):
    model = SLRM(rank_weight, graph_weight=0).fit(*make_problem())
    assert model.map_.weights.any() == (rank_weight == 0)


def test_slrm_warns_when_it_stops_early(make_problem):
    with pytest.warns(ConvergenceWarning, match="Raise max_iter"):
        SLRM(max_iter=1).fit(*make_problem())


def test_mlknn_is_bayes_rule_on_the_votes_with_duplicates_and_ties():
    random = np.random.default_rng(0)
    X, new = random.integers(3, size=(50, 2)), random.integers(3, size=(9, 2))
    Y, k, s = random.random((50, 3)) < 0.4, 4, 0.5
    others = cdist(X, X) + np.diag(np.full(50, np.inf))
    votes, new_votes = (
        Y[np.argsort(distances, kind="stable")[:, :k]].sum(axis=1)
        for distances in (others, cdist(new, X))
    )
    expected = np.empty((9, 3))
    for (row, label), count in np.ndenumerate(new_votes):
        joint = [
            (s + side.sum())
            * (s + np.sum(votes[side, label] == count))
            / (s * (k + 1) + side.sum())
            for side in (Y[:, label], ~Y[:, label])
        ]
        expected[row, label] = joint[0] / sum(joint)
    model = MLKNN(k, smoothing=s, scaling=None).fit(X, Y)
    np.testing.assert_allclose(model.predict_proba(new), expected)
