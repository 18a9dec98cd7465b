"""PLWrapper around other people's classifiers."""

import joblib
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import config_context
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.ensemble import StackingClassifier
from sklearn.feature_extraction.text import TfidfTransformer, TfidfVectorizer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.mixture import GaussianMixture
from sklearn.model_selection import GroupKFold, cross_validate
from sklearn.naive_bayes import GaussianNB, MultinomialNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC, LinearSVC
from sklearn.tree import DecisionTreeClassifier, ExtraTreeClassifier

from ambilearn import datasets, load_model, save_model, testing
from ambilearn.partial import LSBCMM, PLWrapper

RANDOM = np.random.default_rng(0)
TRUTH = np.arange(90) % 3
X = RANDOM.normal(size=(90, 4)) + 6 * np.eye(3, 4)[TRUTH]
Y = datasets.make_candidates(TRUTH, p=0.6, r=1, random_state=0).to_numpy()
QUICK = {"max_iter": 2, "n_folds": 3}


class Spy(ClassifierMixin, BaseEstimator):
    """Records what it was fitted on and asked about. Its probabilities are fixed."""

    calls = []  # noqa: RUF012

    def fit(self, X, y, sample_weight=None):
        self.classes_, self.seen_ = np.unique(y), (X, y, sample_weight)
        return self

    def predict_proba(self, X):
        self.calls.append((self.seen_, X))
        shares = 1.0 + self.classes_
        return np.tile(shares / shares.sum(), (X.shape[0], 1))


@pytest.fixture
def calls():
    Spy.calls.clear()
    return Spy.calls


@pytest.mark.parametrize("routing", [False, True])
def test_rounds_are_cross_fitted_and_weighted_through_nested_pipelines(calls, routing):
    numbered, groups = np.arange(90.0)[:, None], [f"site {row // 10}" for row in range(90)]
    learner = make_pipeline("passthrough", make_pipeline("passthrough", Spy()))
    with config_context(enable_metadata_routing=routing):
        model = PLWrapper(learner, **QUICK).fit(numbered, Y, groups=groups)
    assert len(calls) == 6
    for (rows, _, _), held_out in calls:
        assert set(rows[:, 0] // 10).isdisjoint(held_out[:, 0] // 10)
        assert len({*rows[:, 0], *held_out[:, 0]}) == 90
    expected = Y * (np.array([1, 2, 3]) / 6 + 1 / 63)
    expected /= expected.sum(axis=1, keepdims=True)
    assert_allclose(model.label_distributions_, expected)
    rows, labels, weights = model.estimator_[-1][-1].seen_
    assert_array_equal([rows[:, 0], labels], np.nonzero(Y))
    assert_allclose(weights, expected[Y])


@pytest.mark.parametrize(
    "samples",
    [pd.DataFrame({"a": [np.nan, 1.0] * 45, "b": pd.Categorical(TRUTH)}), sparse.csr_array(X)],
)
def test_the_input_arrives_untouched(calls, samples):
    PLWrapper(Spy()).fit(samples, TRUTH).predict(samples)
    (((trained, _, weights), asked),) = calls  # plain labels need one fit, with no weights
    assert weights is None
    for found in (trained, asked):
        assert type(found) is type(samples)
        assert (found != samples).nnz == 0 if sparse.issparse(found) else found.equals(samples)


def real_inputs():
    table = pd.DataFrame(X, columns=list("abcd"), index=np.arange(90)[::-1] // 2)
    table = table.assign(d=np.where(X[:, 3] > 1, np.nan, X[:, 3]), site=list("xy" * 45))
    numbers = make_pipeline(SimpleImputer(), StandardScaler())
    columns = make_column_transformer((OneHotEncoder(), ["site"]), (numbers, list("abcd")))
    texts = [f"it {['purrs', 'barks', 'sings'][c]} at {row % 7}0" for row, c in enumerate(TRUTH)]
    reader = make_pipeline(TfidfVectorizer(), MultinomialNB())
    return {
        "table": (make_pipeline(columns, LogisticRegression()), table),
        "texts": (reader, texts),
        "series of texts": (reader, pd.Series(texts, index=table.index)),
        "coo": (LogisticRegression(), sparse.coo_matrix(X)),
        "no weights": (KNeighborsClassifier(9), X),
        "calibrated": (CalibratedClassifierCV(LinearSVC(), cv=2), X),
        "no weights inside": (CalibratedClassifierCV(make_pipeline(LinearSVC()), cv=2), X),
        "stack": (StackingClassifier([("bayes", GaussianNB())], cv=2), X),
    }


@pytest.mark.parametrize("name", real_inputs())
def test_learns_with_real_classifiers(name):
    learner, samples = real_inputs()[name]
    model = PLWrapper(learner, **QUICK).fit(samples, Y)
    assert np.mean(model.transduction_ == TRUTH) > 0.95
    assert model.score(samples, TRUTH) > 0.95


def test_lightgbm():
    lightgbm = pytest.importorskip("lightgbm")
    table = pd.DataFrame(X, columns=list("abcd")).assign(site=pd.Categorical(list("xy" * 45)))
    table.loc[::4, "d"] = np.nan
    learner = lightgbm.LGBMClassifier(n_estimators=15, min_child_samples=8, n_jobs=1, verbose=-1)
    assert PLWrapper(learner, **QUICK).fit(table, Y).score(table, TRUTH) > 0.95


def test_a_classifier_that_memorises_does_not_confirm_itself():
    noise = RANDOM.normal(size=X.shape)
    for samples, least, most in [(X, 0.85, 1), (noise, 0, 0.7)]:
        found = PLWrapper(DecisionTreeClassifier()).fit(samples, Y).transduction_
        assert least <= np.mean((found == TRUTH)[Y.sum(axis=1) > 1]) <= most


def test_a_class_that_the_other_folds_lack_is_not_ruled_out():
    rare = np.c_[np.arange(90) == 0, Y]
    rare[0] = [True, False, True, False]  # it lies among the class that is no candidate
    model = PLWrapper(GaussianNB()).fit(X, rare)
    assert 0.3 < model.label_distributions_[0, 0] < 0.7


def test_a_fold_that_is_too_small_for_the_classifier_is_reported():
    with pytest.warns(UserWarning, match="failed on .* folds.*n_neighbors"):
        model = PLWrapper(KNeighborsClassifier(6)).fit(X[:6], Y[:6])
    assert_allclose(model.label_distributions_, Y[:6] / Y[:6].sum(axis=1, keepdims=True))


def test_the_contract_holds_around_a_classifier():
    learner = DecisionTreeClassifier(min_samples_leaf=5)
    testing.check_estimator(PLWrapper(learner, max_iter=2, n_folds=2, scaling="standard"))


@pytest.mark.parametrize("learner", [ExtraTreeClassifier(), KNeighborsClassifier()])
def test_one_seed_gives_one_model_with_any_number_of_jobs(learner):
    def fit(**options):
        return PLWrapper(learner, **QUICK, **options).fit(X / 6 + X[::-1], Y).label_distributions_

    with joblib.parallel_config("threading"):
        assert_array_equal(fit(n_jobs=2), fit())
    assert not np.array_equal(fit(random_state=1), fit())


def test_groups_can_be_routed():
    with config_context(enable_metadata_routing=True):
        model = PLWrapper(GaussianNB(), **QUICK).set_fit_request(groups=True)
        found = cross_validate(model, X, Y, cv=GroupKFold(2), params={"groups": np.arange(90) // 9})
    assert found["test_score"].min() > 0.9


def test_class_weights_keep_their_meaning():
    learner = LogisticRegression(class_weight={1: 1e-6, 2: 1, 3: 1})
    assert 1 not in PLWrapper(learner).fit(X, TRUTH + 1).predict(X)


@pytest.mark.parametrize("n_classes", [2, 3])
def test_the_default_is_a_scaled_logistic_regression(n_classes):
    y = TRUTH % n_classes
    plain = make_pipeline(StandardScaler(), LogisticRegression())
    plain.fit(X, y, logisticregression__sample_weight=np.full(len(y), 0.1))  # as C = 0.1
    assert_allclose(PLWrapper().fit(X, y).predict_proba(X), plain.predict_proba(X), atol=1e-6)


def test_the_default_finds_a_small_class_in_text():
    y = np.arange(90) % 6 == 0
    words = RANDOM.random((90, 300)) < 0.03
    words[:, :3] = y[:, None]
    rows = TfidfTransformer().fit_transform(sparse.csr_array(words))
    assert PLWrapper().fit(rows[:60], y[:60]).score(rows[60:], y[60:]) > 0.95


def test_a_model_file_takes_our_classifiers_and_points_others_to_joblib(tmp_path):
    model = PLWrapper(LSBCMM()).fit(X, TRUTH)
    save_model(model, tmp_path / "model")
    assert_array_equal(load_model(tmp_path / "model").predict_proba(X), model.predict_proba(X))
    with pytest.raises(ValueError, match="joblib"):
        save_model(PLWrapper(GaussianNB()).fit(X, TRUTH), tmp_path / "model")


@pytest.mark.parametrize(
    ("learner", "groups", "message"),
    [
        (SVC(), None, "SVC has none.*CalibratedClassifierCV"),
        (make_pipeline(StandardScaler(), LinearSVC()), None, "LinearSVC has none"),
        (GaussianMixture(3), None, "must be a classifier"),
        (None, [1, 2], "one group for each"),
        (None, [1] * 90, "one group only"),
        (None, ["a", "b", None] * 30, "row 2"),
    ],
)
def test_mistakes_are_named(learner, groups, message):
    with pytest.raises(ValueError, match=message):
        PLWrapper(learner).fit(X, Y, groups=groups)
