import tracemalloc

import numpy as np
import pytest
from joblib import parallel_config
from scipy import sparse
from scipy.spatial.distance import cdist
from scipy.special import expit
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, minmax_scale
from sklearn.svm import SVC

from ambilearn._blocks.calibration import platt
from ambilearn._blocks.scaling import fit_scaler
from ambilearn.multilabel import LIFT
from ambilearn.multilabel._lift import sizes


class NearestRow(ClassifierMixin, BaseEstimator):
    """Has neither probabilities nor margins."""

    def fit(self, X, y):
        self.rows_, self.targets_ = X, y
        return self

    def predict(self, X):
        return self.targets_[cdist(X, self.rows_).argmin(axis=1)]


@pytest.mark.parametrize(
    ("positives", "rows", "count"), [(0, 9, 0), (9, 9, 0), (1, 9, 1), (30, 99, 3), (68, 99, 4)]
)
def test_cluster_count(positives, rows, count):
    assert sizes.label_sizes(positives, rows, 0.1, "exact") == (count, positives, rows - positives)


@pytest.mark.parametrize(
    ("positives", "rows", "expected"),
    [
        (2000, 4000, (200, 2000, 2000)),
        (2000, 4001, (200, 2000, 2001)),
        (10_000, 40_000, (100, 10_000, 30_000)),
        (1500, 40_000, (50, 1500, 6000)),
        (39_970, 40_000, (3, 4000, 30)),
        (500_000, 10**6, (200, 50_000, 50_000)),
        (0, 10**6, (0, 0, 4000)),
    ],
)
def test_the_approximate_mode_bounds_centres_and_rows(positives, rows, expected):
    assert sizes.label_sizes(positives, rows, 0.1, "approximate") == expected


def test_the_modes_agree_on_few_rows(make_problem):
    X, Y = make_problem()
    auto, forced = (LIFT(mode=mode).fit(X, Y) for mode in ("auto", "approximate"))
    assert (auto.mode_, forced.mode_) == ("exact", "approximate")
    np.testing.assert_array_equal(auto.decision_function(X), forced.decision_function(X))


@pytest.mark.parametrize(
    "estimator", [None, LogisticRegression(solver="newton-cholesky")], ids=["default", "own"]
)
@pytest.mark.parametrize("width", [0, 30], ids=["dense", "sparse"])
def test_sampled_classes_keep_their_true_probabilities(estimator, width):
    random = np.random.default_rng(0)
    X = random.normal(size=(20_000, 2))
    probabilities = expit(1.5 * X + [-4, 4])  # one label is rare, and the other nearly always there
    Y = random.random(X.shape) < probabilities
    X = sparse.hstack([sparse.csr_array(X), sparse.csr_array((len(X), width))], format="csr")
    model = LIFT(0.01, estimator=estimator, scaling=None).fit(X, Y)
    assert (model.mode_, model.scaler_.sparse) == ("approximate", width > 0)
    assert [len(label.centers) for label in model.clusters_] == [10, 10]
    found = model.predict_proba(X)
    np.testing.assert_allclose(found.mean(axis=0), Y.mean(axis=0), atol=0.006)
    exact = model.set_params(mode="exact").fit(X, Y).predict_proba(X)
    assert np.abs(found - probabilities).mean() < np.abs(exact - probabilities).mean() + 0.002


def test_label_features_are_distances_to_the_means_of_each_class(make_problem):
    X, Y = make_problem()
    model = LIFT(cluster_ratio=1e-12, random_state=0).fit(X, Y)
    rows = minmax_scale(X)
    means = [rows[Y[:, 2] == value].mean(axis=0) for value in (1, 0)]
    np.testing.assert_allclose(model.label_features(X, 2), cdist(rows, means))
    with pytest.raises(ValueError, match="one of classes_"):
        model.label_features(X, "cat")


def test_the_default_is_libsvms_machine_on_a_calibrated_scale(make_problem):
    X, Y = make_problem(300)
    model = LIFT(random_state=0).fit(X, Y)
    for label in range(4):
        features = model.label_features(X, label)
        peer = SVC(kernel="linear").fit(features, Y[:, label]).decision_function(features)
        assert np.corrcoef(peer, model.decision_function(X)[:, label])[0, 1] > 0.9999
    np.testing.assert_allclose(model.predict_proba(X).mean(axis=0), Y.mean(axis=0), atol=0.02)


def test_platt_recovers_a_sigmoid_and_does_not_magnify_noise():
    random = np.random.default_rng(0)
    margins = random.normal(size=20_000)
    present = random.random(20_000) < expit(2 * margins - 1)
    assert platt(margins, present) == pytest.approx((2, -1), abs=0.08)
    assert platt(-margins, present)[0] == 0
    slope, bias = platt(1e-5 * margins - 1, present)
    assert expit(slope * (5e-5 - 1) + bias) == pytest.approx(present.mean(), abs=0.01)


@pytest.mark.parametrize(
    "estimator",
    [
        LogisticRegression(),
        SVC(),
        NearestRow(),
        make_pipeline(StandardScaler(), RandomForestClassifier(5)),
    ],
    ids=["probabilities", "margins", "predictions", "random"],
)
def test_any_classifier_gives_repeatable_probabilities(estimator, make_problem):
    X, Y = make_problem()
    Y = np.c_[Y, np.arange(len(Y)) == 0, np.zeros(len(Y))]
    first, second = (
        LIFT(estimator=estimator, random_state=0).fit(X, Y).predict_proba(X) for _ in range(2)
    )
    np.testing.assert_array_equal(first, second)
    assert roc_auc_score(Y[:, :4], first[:, :4]) > 0.8
    np.testing.assert_allclose(first[:, :4].mean(axis=0), Y[:, :4].mean(axis=0), atol=0.05)


def test_a_regressor_is_refused(make_problem):
    with pytest.raises(ValueError, match="must be a classifier"):
        LIFT(estimator=LinearRegression()).fit(*make_problem())


@pytest.mark.parametrize("backend", ["threading", "loky"])
def test_n_jobs_does_not_change_the_model(backend, make_problem):
    X, Y = make_problem()
    with parallel_config(backend):
        shared = LIFT(n_jobs=2, random_state=0).fit(X, Y).decision_function(X)
    np.testing.assert_array_equal(shared, LIFT(random_state=0).fit(X, Y).decision_function(X))


@pytest.mark.parametrize("scaling", ["minmax", "standard", "unit", None])
def test_mostly_zero_rows_have_the_distances_of_dense_ones(scaling):
    random = np.random.default_rng(0)
    X = random.normal(size=(80, 60)) * (random.random((80, 60)) < 0.05)
    X[:, 0], X[:, 1] = 0.1, 0
    Y = random.random((80, 2)) < 0.4
    model = LIFT(cluster_ratio=1e-6, scaling=scaling, random_state=0)
    rows = fit_scaler(X, scaling).transform(X)
    expected = cdist(rows, [rows[Y[:, 0]].mean(axis=0), rows[~Y[:, 0]].mean(axis=0)])
    for form in (np.asarray, sparse.csr_array):
        assert model.fit(form(X), Y).scaler_.sparse
        np.testing.assert_allclose(model.label_features(form(X), 0), expected)


def test_sparse_rows_are_never_dense_whole():
    random = np.random.default_rng(0)
    Y = random.random((2000, 2)) < 0.05
    words = sparse.csr_array((np.ones(20_000), random.integers((2000, 20_000), size=(20_000, 2)).T))
    X = sparse.hstack([words, sparse.csr_array(Y * 1.0)], format="csr")
    tracemalloc.start()
    predicted = LIFT(random_state=0).fit(X, Y).predict(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 0.1 * 8 * X.shape[0] * X.shape[1]
    assert np.mean(predicted == Y) > 0.97
