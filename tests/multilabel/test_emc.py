import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.datasets import make_blobs
from sklearn.exceptions import ConvergenceWarning
from sklearn.gaussian_process.kernels import RBF
from sklearn.linear_model import Ridge
from sklearn.metrics import f1_score, roc_auc_score

from ambilearn._blocks.calibration import best_threshold
from ambilearn.multilabel import EMC
from ambilearn.multilabel._emc.completion import LabelCoupling
from ambilearn.multilabel._emc.experts import Experts, infer
from ambilearn.multilabel._emc.gaussian_process import (
    Basis,
    Layer,
    WidthTrial,
    climb,
    learn_layer,
    regress,
)


def thinned(Y, share):
    return Y * (np.random.default_rng(1).random(Y.shape) >= share)


@pytest.fixture
def layer_problem():
    random = np.random.default_rng(0)
    X = random.normal(size=(80, 2))
    Y = (random.random((80, 3)) < expit(2 * X @ random.normal(size=(2, 3)) - 1)).astype(np.float32)
    Y[random.random(Y.shape) < 0.1] = np.nan
    return Basis(WidthTrial(X, X[:10], 0.3)), Y


@pytest.mark.parametrize("count", [1, 6])
def test_updates_reach_the_fixed_point_of_plain_mean_field(count, layer_problem):
    basis, Y = layer_problem
    found = infer(
        Experts(count), basis.features, basis.spectrum, Y, 2.0, None, max_iter=200, tol=1e-5
    )
    for label, y in enumerate(Y.T):
        design = np.c_[np.ones(80), basis.features][~np.isnan(y)]
        y = y[~np.isnan(y)]
        precision = np.diag(np.r_[0.1, np.full(10, 2.0)])
        values = np.r_[np.log(count * (y.sum() + 0.5) / ((1 - y).sum() + 0.5)), np.zeros(10)]
        prior_pull = precision @ values
        for _ in range(400):
            z = design @ values
            on = np.where(y == 1, count, (count - 1) * expit(z))
            xi = np.abs(z) + 1e-12
            bound = 2 * count * np.tanh(xi / 2) / (4 * xi)
            system = design.T @ (bound[:, None] * design) + precision
            values = np.linalg.solve(system, design.T @ (on - count / 2) + prior_pull)
        ours = np.r_[found.bias[label], found.weights[:, label]]
        np.testing.assert_allclose(ours, values, atol=2e-3)


def test_without_experts_it_is_ridge_regression_on_the_known_entries(layer_problem):
    basis, Y = layer_problem
    found = infer(Experts(0), basis.features, basis.spectrum, Y, 2.0, None, max_iter=99, tol=1e-6)
    known = ~np.isnan(Y[:, 0])
    peer = Ridge(2.0).fit(basis.features[known], Y[known, 0])
    np.testing.assert_allclose(found.weights[:, 0], peer.coef_, atol=1e-3)


def test_with_every_row_a_landmark_a_layer_is_the_exact_process():
    random = np.random.default_rng(0)
    X, new, targets = (random.normal(size=(40, 3)) for _ in range(3))
    targets -= targets.mean(axis=0)
    process, _, _ = regress(Layer(Basis(WidthTrial(X, X, 0.5)), 1.0, 0.3), targets, [slice(0, 40)])
    kernel = RBF(1.0)
    bordered = np.block([[kernel(X) + 0.3 * np.eye(40), np.ones((40, 1))], [np.ones(40), 0]])
    solution = np.linalg.solve(bordered, np.r_[targets, np.zeros((1, 3))])
    expected = np.c_[kernel(new, X), np.ones(40)] @ solution
    np.testing.assert_allclose(process.predict(new), expected, atol=1e-3)


def test_evidence_recovers_the_width_and_noise_that_made_the_data():
    random = np.random.default_rng(0)
    X = random.normal(size=(200, 2))
    covariance = RBF(0.7)(X) + 0.25 * np.eye(200)
    targets = np.linalg.cholesky(covariance) @ random.normal(size=(200, 30))
    layer = learn_layer(X, X, targets - targets.mean(axis=0))
    assert layer.width == pytest.approx(0.7, rel=0.25)
    assert layer.ridge == pytest.approx(0.25, rel=0.4)


@pytest.mark.parametrize("at_once", [1, 2, 8])
def test_widths_tried_ahead_of_need_do_not_change_the_climb(at_once):
    for heights in np.random.default_rng(0).random((50, 13)):
        expected, evidence = 4, {}
        for step in 2, -2, 1, -1:
            while 0 <= expected + step < 13 and heights[expected + step] > heights[expected]:
                expected += step
        while wanted := climb(evidence)[1]:
            evidence |= {index: heights[index] for index in wanted[:at_once]}
        assert climb(evidence)[0] == expected


def test_useless_features_give_the_label_frequencies():
    random = np.random.default_rng(0)
    X, Y = random.normal(size=(400, 20)), random.random((200, 40)) < np.linspace(0.05, 0.6, 40)
    model = EMC(random_state=0).fit(X[:200], Y)
    probability = expit(
        model.decision_function(X[200:]) + model.threshold_ - np.log(model.n_experts_)
    )
    assert np.abs(probability - Y.mean(axis=0)).mean() < 0.02


def test_predicts_the_full_label_sets_from_half_of_the_assignments(make_problem):
    X, Y = make_problem(900, n_labels=12)
    model = EMC(100, random_state=0).fit(X[:600], thinned(Y[:600], 0.5))
    assert model.n_experts_ == 4
    assert f1_score(Y[600:], model.predict(X[600:]), average="micro") > 0.85


def test_unlabelled_rows_supply_pseudo_instances_but_no_zeros(make_problem):
    X, Y = make_problem(200)
    partly = np.where(np.arange(200)[:, None] < 60, Y, np.nan)
    model = EMC(10**6, random_state=0).fit(X, partly)
    assert len(model.encoder_.centers) == 200
    assert f1_score(Y[60:], model.predict(X[60:]), average="micro") > 0.8


def test_complete_ranks_the_removed_assignments_first(make_problem):
    X, truth = make_problem(300, n_labels=8)
    Y = pd.DataFrame(thinned(truth, 0.2), columns=list("abcdefgh"), dtype=float)
    Y.iloc[0] = np.nan
    model = EMC(60, random_state=0).fit(X, Y)
    table = model.complete(X, Y[Y.columns[::-1]])
    assert list(table) == ["row", "label", "score"]
    assert len(table) == (Y != 1).sum().sum()
    assert table.score.is_monotonic_decreasing
    assert table.score.between(0, 1).all()
    was_removed = truth[table.row, Y.columns.get_indexer(table.label)]
    assert was_removed[:50].mean() > 0.95
    assert roc_auc_score(was_removed, table.score) > 0.95
    pd.testing.assert_frame_equal(model.complete(X, Y, top=7), table[:7])
    assert model.complete(X, np.ones_like(truth)).empty
    with pytest.raises(ValueError, match="top"):
        model.complete(X, Y, top=0)


@pytest.mark.parametrize("seed", range(4))
def test_complete_finds_the_one_gap_in_clean_labels(seed):
    X, blob = make_blobs(90, 4, centers=3, random_state=seed)
    Y = np.array([[1, 1, 0, 0, 0], [0, 0, 1, 1, 0], [0, 0, 0, 0, 1]])[blob]
    label = Y[0].argmax()
    Y[0, label] = 0
    model = EMC(random_state=0).fit(X, Y)
    best, runner_up = model.complete(X[::-1], Y[::-1], top=2).itertuples()
    assert (best.row, best.label) == (89, label)
    assert best.score > 3 * runner_up.score
    assert model.complete(X[:1] + 1e-3, np.zeros((1, 5))).score.notna().all()


def test_complete_uses_a_rows_other_labels_when_the_features_say_nothing():
    random = np.random.default_rng(0)
    X, truth = random.normal(size=(300, 3)), np.repeat(random.random((300, 4)) < 0.3, 3, axis=1)
    Y = thinned(truth, 0.15)
    table = EMC(30, random_state=0).fit(X, Y).complete(X, Y, top=100)
    assert truth[table.row, table.label].mean() > 0.95


def test_coupling_is_the_conditional_mean_of_its_gaussian():
    random = np.random.default_rng(0)
    loadings, residuals = 0.2 * random.normal(size=(5, 2)), random.normal(size=(3, 5))
    covariance = np.linalg.inv(np.eye(5) - loadings @ loadings.T)
    expected = residuals[:, 1:] @ np.linalg.solve(covariance[1:, 1:], covariance[1:, 0])
    np.testing.assert_allclose(LabelCoupling(loadings)(residuals)[:, 0], expected)


def test_the_threshold_has_the_best_f1_of_any_cut():
    random = np.random.default_rng(0)
    scores = random.normal(size=(40, 3)).round(1)
    labels = (scores + random.normal(size=scores.shape) > 0.8).astype(float)
    labels[::7] = np.nan
    known = ~np.isnan(labels)
    best = max(f1_score(labels[known], scores[known] >= cut) for cut in np.unique(scores))
    assert f1_score(labels[known], scores[known] > best_threshold(scores, labels)) == best


def test_too_few_iterations_warn(make_problem):
    with pytest.warns(ConvergenceWarning, match="Raise max_iter"):
        assert EMC(max_iter=1, tol=1e-6, random_state=0).fit(*make_problem()).n_iter_ == 1
