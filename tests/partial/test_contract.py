"""What every partial-label estimator promises. New ones are found through `partial.__all__`."""

import pickle
from unittest import SkipTest

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.exceptions import DataConversionWarning, NotFittedError
from sklearn.model_selection import GridSearchCV, KFold, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import estimator_checks_generator
from threadpoolctl import threadpool_limits

import ambilearn
from ambilearn import partial

DEFAULTS = [getattr(partial, name)() for name in partial.__all__]
VARIANTS = [
    partial.CLAPLL(method="knn", similarity="linear"),
    partial.CLAPLL(method="lalo"),
    *(
        clone(model).set_params(mode="approximate")
        for model in DEFAULTS
        if "mode" in model.get_params()
    ),
]
NAMES = ["ant", "bee", "cat"]


@pytest.fixture(params=DEFAULTS + VARIANTS, ids=repr)
def model(request):
    return clone(request.param)


@pytest.fixture(params=DEFAULTS, ids=repr)
def default(request):
    return clone(request.param)


def blobs(rows=45, features=4):
    """Three clear classes; about half the rows have a false candidate."""
    random = np.random.default_rng(0)
    y = np.arange(rows) % 3
    X = random.normal(size=(rows, features)) + 8 * np.eye(3, features)[y]
    Y = np.eye(3, dtype=bool)[y]
    Y[np.arange(rows), (y + random.integers(1, 3, rows)) % 3] = random.random(rows) < 0.5
    return X, Y, y


def assert_valid(model, X, Y):
    model.fit(X, Y)
    confidences = model.label_distributions_
    assert confidences.shape == Y.shape
    assert (confidences >= 0).all()
    assert not confidences[~Y].any()
    np.testing.assert_allclose(confidences.sum(axis=1), 1)
    assert Y[np.arange(len(Y)), model.transduction_].all()
    assert Y[np.arange(len(Y)), model.disambiguate(X, Y)].all()
    new = np.vstack([X, X.mean(axis=0) + 1e3, np.zeros(X.shape[1])])
    assert np.isfinite(model.decision_function(new)).all()
    assert Y.any(axis=0)[model.predict(new)].all()
    if hasattr(model, "predict_proba"):
        probabilities = model.predict_proba(new)
        assert (probabilities >= 0).all()
        np.testing.assert_allclose(probabilities.sum(axis=1), 1)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
def test_scikit_learn_checks(default):
    ran = 0
    for estimator, check in estimator_checks_generator(default):
        try:
            check(estimator)
        except SkipTest:  # such as the array API, which needs an environment variable
            continue
        ran += 1
    assert ran > 40


def test_learns_clear_classes(model):
    X, Y, y = blobs(90)
    assert_valid(model, X[:60], Y[:60])
    assert (model.transduction_ == y[:60]).mean() > 0.95
    assert model.score(X[60:], y[60:]) > 0.95
    assert model.decision_function(X).shape == (90, 3)


def test_raw_scales_do_not_matter(default):
    X, Y, _ = blobs()
    plain = clone(default).fit(X, Y).predict(X)
    raw = X * [1e-6, 1e6, 1, 30] + [0, -1e7, 2000, 0]
    np.testing.assert_array_equal(default.fit(raw, Y).predict(raw), plain)


def awkward_tables():
    X, Y, _ = blobs(24)
    wide, _, _ = blobs(24, 60)
    return {
        "duplicate rows": (np.tile(X[:6], (4, 1)), Y),
        "identical rows": (np.ones((3, 2)), Y[:3]),
        "constant and zero features": (np.column_stack([X, np.full(24, 0.1), np.zeros(24)]), Y),
        "only zeros": (np.zeros((24, 3)), Y),
        "one feature": (X[:, :1], Y),
        "more features than rows": (wide, Y),
        "an outlier": (np.vstack([X[1:], np.full(4, 1e9)]), Y),
        "one class of three": (X, np.tile([False, True, False], (24, 1))),
        "a class that is never a candidate": (X, np.column_stack([np.zeros(24, bool), Y])),
        "every label a candidate": (X, np.ones((24, 3), bool)),
        "fewer rows than neighbours": (X[:4], Y[:4]),
        "two rows": (X[:2], Y[:2]),
        "one row": (X[:1], np.array([[False, True, True]])),
    }


@pytest.mark.parametrize("case", awkward_tables())
def test_awkward_tables_give_a_valid_model(model, case):
    assert_valid(model, *awkward_tables()[case])


@pytest.mark.parametrize("scaling", ["standard", "minmax", "unit", None])
def test_every_scaling(default, scaling):
    X, Y, y = blobs()
    assert_valid(default.set_params(scaling=scaling), X, Y)
    assert default.score(X, y) > 0.9


def test_one_class(default):
    X, _, _ = blobs(9)
    assert default.fit(X, ["cat"] * 9).predict(X).tolist() == ["cat"] * 9
    assert default.decision_function(X).shape == (9, 1)


def test_two_classes_score_as_a_vector(default):
    X, _, y = blobs()
    scores = default.fit(X, y == 1).decision_function(X)
    np.testing.assert_array_equal(scores > 0, default.predict(X))


def test_all_forms_of_input_give_one_model(default):
    X, Y, _ = blobs(24)
    expected = default.fit(X, Y).label_distributions_
    frozen = np.asfortranarray(np.repeat(X, 2, axis=1))[:, ::2]
    frozen.flags.writeable = False
    mixed = pd.DataFrame(Y, columns=NAMES).astype({"bee": int})
    for features, labels in [
        (sparse.csr_array(X), Y.astype(int)),
        (X.tolist(), sparse.csr_matrix(Y)),
        (sparse.csc_matrix(X), sparse.csr_array(Y)),
        (frozen, 2.0 * Y - 1),
        (pd.DataFrame(X, columns=list("abcd")), mixed),
        (X, [{NAMES[label] for label in np.flatnonzero(row)} for row in Y]),
    ]:
        found = default.fit(features, labels).label_distributions_
        np.testing.assert_allclose(found, expected, atol=1e-9)
    assert default.classes_.tolist() == NAMES


def test_single_precision(model):
    X, Y, y = blobs()
    assert_valid(model, X.astype(np.float32), Y)
    assert model.score(X, y) > 0.95


def test_a_single_column_is_one_candidate_a_row(default):
    X, _, y = blobs(12)
    with pytest.warns(DataConversionWarning):
        default.fit(X, y[:, None])
    np.testing.assert_array_equal(default.transduction_, y)


def test_labels_align_by_name(default):
    X, Y, y = blobs()
    frame = pd.DataFrame(Y, columns=NAMES)
    default.fit(X, frame)
    assert default.score(X, frame[NAMES[::-1]]) == default.score(X, frame) > 0.95
    assert default.score(X, ["emu"] * len(y)) == 0
    assert default.disambiguate(X[:2], [{"cat", "emu"}, {"ant", "bee"}]).tolist() == ["cat", "bee"]
    with pytest.raises(ValueError, match="row 1 of Y"):
        default.disambiguate(X[:2], [{"cat"}, {"emu"}])


def test_fit_neither_changes_nor_keeps_its_arguments(default):
    X, Y, _ = blobs()
    rows, labels = X.copy(), Y.copy()
    before = default.set_params(scaling=None).fit(rows, labels).decision_function(X)
    np.testing.assert_array_equal(rows, X)
    np.testing.assert_array_equal(labels, Y)
    rows[:], labels[:] = 0, True
    np.testing.assert_array_equal(default.decision_function(X), before)


def test_ties_fall_the_same_way_on_any_thread_count(model):
    random = np.random.default_rng(1)
    X = random.integers(0, 3, (300, 3)).astype(float)
    Y = (random.random((300, 4)) < 0.3) | np.eye(4, dtype=bool)[X[:, 0].astype(int)]
    results = []
    for threads in (1, 2):
        with threadpool_limits(threads, user_api="openmp"):
            results.append((model.fit(X, Y).transduction_, model.decision_function(X)))
    np.testing.assert_array_equal(results[0][0], results[1][0])
    np.testing.assert_allclose(results[0][1], results[1][1], atol=1e-9)


def test_survives_pickle_and_model_files(model, tmp_path):
    X, Y, _ = blobs()
    model.fit(X, pd.DataFrame(Y, columns=NAMES))
    ambilearn.save_model(model, tmp_path / "model")
    for copy in pickle.loads(pickle.dumps(model)), ambilearn.load_model(tmp_path / "model"):
        np.testing.assert_array_equal(copy.decision_function(X), model.decision_function(X))
        np.testing.assert_array_equal(copy.predict(X), model.predict(X))


def test_works_in_pipelines_and_searches(default):
    X, Y, _ = blobs(90)
    frame, folds = pd.DataFrame(Y, columns=NAMES), KFold(2, shuffle=True, random_state=0)
    pipeline = make_pipeline(StandardScaler(), default)
    assert (
        cross_validate(pipeline, X, frame, cv=folds, error_score="raise")["test_score"].min() > 0.8
    )
    search = GridSearchCV(default, {"scaling": ["auto", None]}, cv=folds, error_score="raise")
    assert set(search.fit(X, frame).predict(X)) == set(NAMES)


def spoilt(matrix, row, value):
    copy = matrix.astype(float)
    copy[row] = value
    return copy


def bad_inputs():
    X, Y, _ = blobs(12)
    return {
        "X contains NaN in row 5.*Impute": (spoilt(X, 5, np.nan), Y),
        "X contains infinity in row 7.*Replace": (spoilt(X, 7, -np.inf), Y),
        "Y has an empty candidate set in row 4.*Drop": (X, spoilt(Y, 4, 0)),
        "Y has NaN in row 3": (X, spoilt(Y, (3, 1), np.nan)),
        "Y has NaN in row 0": (X, spoilt(Y, (slice(None), 1), np.nan)),
        "Y .*-1": (X, spoilt(Y, (2, 0), -1)),
        "Y .*11.*12": (X, Y[:11]),
        "transposed": (X, Y.T),
        "empty candidate set in row 2.*transposed": (X[:3], np.eye(3)[[0, 1, 1]].T),
    }


@pytest.mark.parametrize("message", bad_inputs())
def test_bad_input_names_its_cause(default, message):
    with pytest.raises(ValueError, match=message):
        default.fit(*bad_inputs()[message])


def test_bad_parameters_are_named(default):
    X, Y, _ = blobs(12)
    for name in default.get_params():
        with pytest.raises(ValueError, match=f"^{name} must"):
            clone(default).set_params(**{name: -0.5}).fit(X, Y)


def test_prediction_checks_its_input(default):
    X, Y, _ = blobs(12)
    with pytest.raises(NotFittedError):
        default.predict(X)
    default.fit(X, Y)
    with pytest.raises(ValueError, match="3 features"):
        default.predict(X[:, :3])
    with pytest.raises(ValueError, match="NaN in row 2"):
        default.predict(spoilt(X, 2, np.nan))


def test_progress_goes_to_standard_error(default, capsys):
    X, Y, _ = blobs(12)
    default.fit(X, Y)
    assert capsys.readouterr() == ("", "")
    default.set_params(verbose=True).fit(X, Y)
    printed = capsys.readouterr()
    assert not printed.out
    assert type(default).__name__ in printed.err
