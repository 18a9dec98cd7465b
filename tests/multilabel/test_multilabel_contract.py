"""What every multi-label estimator promises."""

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.metrics import f1_score, label_ranking_average_precision_score, roc_auc_score
from sklearn.model_selection import GridSearchCV, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

from ambilearn import load_model, multilabel, save_model
from ambilearn._blocks import rows as _base
from ambilearn._utils import memory as _memory


@pytest.fixture(params=multilabel.__all__)
def model(request):
    model = getattr(multilabel, request.param)()
    return model.set_params(random_state=0) if "random_state" in model.get_params() else model


@pytest.fixture
def data(make_problem):
    return make_problem()


def scores_of(model, X, Y):
    return clone(model).fit(X, Y).decision_function(X)


def test_learns_raw_data_and_leaves_it_untouched(model, make_problem):
    X, Y = make_problem(300)
    X.flags.writeable = Y.flags.writeable = False
    model.fit(X[:200], Y[:200])
    scores, predicted = model.decision_function(X[200:]), model.predict(X[200:])
    assert model.task == "multilabel"
    assert (model.n_features_in_, model.classes_.tolist()) == (6, [0, 1, 2, 3])
    np.testing.assert_array_equal(predicted, scores > 0)
    assert roc_auc_score(Y[200:], scores) > 0.9
    assert f1_score(Y[200:], predicted, average="micro") > 0.75
    if hasattr(model, "predict_proba"):
        cut = 1 / (1 + np.exp(-getattr(model, "threshold_", 0)))
        np.testing.assert_array_equal(model.predict_proba(X[200:]) > cut, predicted)


def test_score_is_average_precision_with_labels_matched_by_name(model, data):
    X, Y = data
    frame = pd.DataFrame(Y, columns=list("dcba")).astype({"d": bool})
    model.fit(pd.DataFrame(X, columns=list("uvwxyz")), frame)
    X = pd.DataFrame(X, columns=model.feature_names_in_)
    mixed = (Y.sum(axis=1) > 0) & (Y.sum(axis=1) < 4)
    expected = label_ranking_average_precision_score(Y[mixed], model.decision_function(X)[mixed])
    assert model.classes_.tolist() == list("dcba")
    assert model.score(X, frame[list("abcd")]) == pytest.approx(expected)


def test_survives_pickle_pipeline_and_search(model, make_problem):
    X, Y = make_problem(200)
    expected = scores_of(model, X, Y)
    restored = pickle.loads(pickle.dumps(model.fit(X, Y)))
    np.testing.assert_array_equal(restored.decision_function(X), expected)
    pipeline = make_pipeline(StandardScaler(), model)
    assert cross_validate(pipeline, X, Y, cv=2, error_score="raise")["test_score"].min() > 0.85
    search = GridSearchCV(model, {"scaling": ["standard", "unit"]}, cv=2, error_score="raise")
    assert search.fit(X, Y[:, :2]).best_score_ > 0.85


def test_survives_a_model_file(model, data, tmp_path):
    X, Y = data
    save_model(model.fit(X, Y), tmp_path / "model")
    loaded = load_model(tmp_path / "model")
    np.testing.assert_allclose(loaded.decision_function(X), model.decision_function(X), atol=1e-9)
    if hasattr(model, "complete"):
        pd.testing.assert_frame_equal(loaded.complete(X, Y), model.complete(X, Y))


def test_every_form_of_input_gives_the_same_model(model, data):
    X, Y = data
    expected = scores_of(model, X, Y)
    sets = [set(np.flatnonzero(row)) for row in Y]
    forms = [
        (X, 2 * Y - 1),
        (X.tolist(), Y.astype(bool)),
        (np.asfortranarray(X), sets),
        (sparse.csr_array(X), Y),
        (np.repeat(X, 2, axis=1)[:, ::2], sparse.csr_array(Y)),
        (sparse.coo_matrix(X), sparse.csr_matrix(Y)),
    ]
    for rows, labels in forms:
        np.testing.assert_allclose(scores_of(model, rows, labels), expected, atol=1e-4)
    single = scores_of(model, X.astype(np.float32), Y)
    assert np.mean((single > 0) == (expected > 0)) > 0.98


def test_threads_and_blocks_do_not_change_scores(model, data, monkeypatch):
    with threadpool_limits(1):
        expected = scores_of(model, *data)
    with threadpool_limits(2):
        model.fit(*data)
    monkeypatch.setattr(_base, "BLOCK_ROWS", 7)
    np.testing.assert_allclose(model.decision_function(data[0]), expected, atol=1e-4)


def test_constant_labels_keep_their_columns_and_a_constant_score(model, data):
    X, Y = data
    Y = np.c_[np.zeros(len(Y)), Y, np.ones(len(Y))]
    scores = scores_of(model, X, Y)
    assert np.ptp(scores[:, [0, -1]], axis=0).max() < 1e-9
    assert scores[0, 0] < 0 < scores[0, -1]
    assert roc_auc_score(Y[:, 1:-1], scores[:, 1:-1]) > 0.9
    assert not model.fit(X, np.zeros((len(X), 2))).predict(X).any()


def test_a_single_label_and_a_single_feature(model):
    X = np.linspace(0, 1, 60)[:, None]
    predicted = model.fit(X, X > 0.6).predict(X)
    assert predicted.shape == (60, 1)
    assert np.mean(predicted == (X > 0.6)) > 0.9


@pytest.mark.parametrize(
    ("X", "Y"),
    [
        ([[1.0, 2.0]], [[1, 0]]),
        ([[0.0], [1.0]], [[1, 0], [0, 0]]),
        ([[3.0, 3.0]] * 3, [[1, 0], [0, 1], [1, 1]]),
        (np.zeros((12, 2)), np.eye(12)),
        (np.random.default_rng(0).normal(size=(8, 500)), np.eye(8)[:, :3]),
    ],
    ids=["one row", "two rows", "equal rows", "all zero", "wide"],
)
@pytest.mark.parametrize("scaling", ["auto", None])
def test_degenerate_data_gives_finite_scores(model, X, Y, scaling):
    scores = scores_of(model.set_params(scaling=scaling), X, Y)
    assert scores.shape == np.shape(Y)
    assert np.isfinite(scores).all()


def test_rare_labels_are_ranked_and_one_can_be_forced(model):
    random = np.random.default_rng(0)
    Y = np.repeat(np.eye(10), 2, axis=0)
    X, new = (Y + 0.05 * random.normal(size=Y.shape) for _ in range(2))
    if "n_neighbors" in model.get_params():
        model.set_params(n_neighbors=1)
    model.set_params(at_least_one=True).fit(X, Y)
    assert model.score(new, Y) > 0.7
    assert model.predict(np.r_[new, np.zeros((1, 10))]).any(axis=1).all()


def test_unknown_labels_are_used_or_refused_by_name(model, data):
    X, truth = data
    Y = np.c_[truth, np.full(len(X), np.nan)]
    Y[3, 1] = Y[10:30] = np.nan
    if type(model).__name__ not in ("AutoMultiLabel", "EMC", "SLRM"):
        with pytest.raises(ValueError, match="EMC or SLRM"):
            model.fit(X, Y)
        return
    scores = scores_of(model, X, Y)
    assert roc_auc_score(truth[10:30], scores[10:30, :4]) > 0.9
    assert (scores[:, 4] < 0).all()
    with pytest.raises(ValueError, match="NaN throughout"):
        model.fit(X, Y * np.nan)
    with pytest.raises(ValueError, match="only 1 and NaN"):
        model.fit(X, np.where(truth, 1, np.nan))


def test_bad_input_is_named(model, data):
    X, Y = data
    with pytest.raises(NotFittedError):
        model.predict(X)
    with pytest.raises(ValueError, match="transposed"):
        model.fit(X, Y.T)
    with pytest.raises(ValueError, match="both -1"):
        model.fit(X, Y - np.eye(*Y.shape) * (Y == 0))
    with pytest.raises(ValueError, match="NaN in row 5"):
        model.fit(np.where(np.arange(len(X))[:, None] == 5, np.nan, X), Y)
    with pytest.raises(ValueError, match="features"):
        model.fit(X, Y).predict(X[:, :2])
    for name in model.get_params():
        with pytest.raises(ValueError, match=name):
            clone(model).set_params(**{name: "nonsense"}).fit(X, Y)


def test_a_fit_that_cannot_fit_in_memory_is_refused(model, data, monkeypatch):
    monkeypatch.setattr(_memory, "_ALWAYS_FITS", 0)
    monkeypatch.setattr(_memory, "available_memory", lambda: 100)
    with pytest.raises(MemoryError, match="GB"):
        model.fit(*data)


def test_only_verbose_prints(model, data, capsys):
    model.fit(*data)
    assert capsys.readouterr() == ("", "")
    if "verbose" in model.get_params():
        model.set_params(verbose=True).fit(*data)
        printed = capsys.readouterr()
        assert printed.err
        assert not printed.out
