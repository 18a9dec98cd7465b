"""What our multi-label estimators promise beyond `testing.check_estimator`."""

import numpy as np
import pytest
from sklearn.metrics import f1_score, roc_auc_score

from ambilearn._utils import memory as _memory
from tests.estimators import TRIALS, name_of

pytestmark = pytest.mark.parametrize(
    "trial", [trial for trial in TRIALS if trial.task == "multilabel"], ids=name_of
)


def test_learns_raw_data_with_no_gap_between_the_labels(trial, make_problem):
    X, Y = make_problem(300)
    model = trial.fit(X[:200], Y[:200])
    scores, predicted = model.decision_function(X[200:]), model.predict(X[200:])
    np.testing.assert_array_equal(predicted, scores > 0)
    assert roc_auc_score(Y[200:], scores) > 0.9
    assert f1_score(Y[200:], predicted, average="micro") > 0.75
    if hasattr(model, "predict_proba"):
        cut = 1 / (1 + np.exp(-getattr(model, "threshold_", 0)))
        np.testing.assert_array_equal(model.predict_proba(X[200:]) > cut, predicted)


def test_single_precision_changes_few_answers(trial):
    single = trial.scores(trial.fit(trial.X.astype(np.float32)))
    assert np.mean((single > 0) == (trial.expected > 0)) > 0.98


def test_constant_labels_get_a_constant_score(trial):
    ones = np.ones(len(trial.Y))
    scores = trial.scores(trial.fit(y=np.c_[0 * ones, trial.Y, ones]), trial.X)
    assert np.ptp(scores[:, [0, -1]], axis=0).max() < 1e-9
    assert scores[0, 0] < 0 < scores[0, -1]


def test_a_single_label_and_a_single_feature(trial):
    X = np.linspace(0, 1, 60)[:, None]
    predicted = trial.fit(X, X > 0.6).predict(X)
    assert predicted.shape == (60, 1)
    assert np.mean(predicted == (X > 0.6)) > 0.9


def test_degenerate_data_needs_no_scaling(trial):
    for X, Y in [
        ([[1.0, 2.0]], [[1, 0]]),
        ([[0.0], [1.0]], [[1, 0], [0, 0]]),
        ([[3.0, 3.0]] * 3, [[1, 0], [0, 1], [1, 1]]),
        (np.zeros((12, 2)), np.eye(12)),
        (np.random.default_rng(0).normal(size=(8, 500)), np.eye(8)[:, :3]),
    ]:
        trial.require_valid(trial.fit(X, Y, scaling=None), X, np.array(Y) > 0)


def test_rare_labels_are_ranked_and_one_can_be_forced(trial):
    random = np.random.default_rng(0)
    Y = np.repeat(np.eye(10), 2, axis=0)
    X, new = (Y + 0.05 * random.normal(size=Y.shape) for _ in range(2))
    model = trial.fit(X, Y, n_neighbors=1, at_least_one=True)
    assert model.score(new, Y) > 0.7
    assert model.predict(np.r_[new, np.zeros((1, 10))]).any(axis=1).all()


def test_the_methods_for_missing_labels_take_unknown_ones(trial):
    takers = ("EMC", "SLRM", "AutoMultiLabel")
    assert trial.estimator.accepts_unknown == (type(trial.estimator).__name__ in takers)
    if trial.estimator.accepts_unknown:
        model = trial.fit(y=np.c_[trial.Y, np.full(len(trial.Y), np.nan)])
        assert (trial.scores(model, trial.X)[:, -1] < 0).all()


def test_a_fit_that_cannot_fit_in_memory_is_refused(trial, monkeypatch):
    monkeypatch.setattr(_memory, "ALWAYS_FITS", 0)
    monkeypatch.setattr(_memory, "available_memory", lambda: 100)
    with pytest.raises(MemoryError, match="GB"):
        trial.fit()
