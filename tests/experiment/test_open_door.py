"""Scorers, pipelines, classifiers and back ends from elsewhere."""

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn import config_context
from sklearn import metrics as oracle
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.compose import make_column_transformer
from sklearn.datasets import make_multilabel_classification
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler

from ambilearn import datasets, metrics
from ambilearn.experiment import compare, evaluate
from ambilearn.multilabel import LIFT, MLKNN
from ambilearn.partial import PLECOC, PLKNN
from tests.experiment.learners import Centroids, labelled_wine, wine

NAMES = ["merlot", "barolo", "shiraz"]
WINE = wine(label_names=NAMES)
X, Y, y = WINE.X, WINE.Y, WINE.y_true
SPLIT = [(TRAIN := np.arange(0, 178, 2), TEST := np.arange(1, 178, 2))]


def errors(estimator, X, y):
    return np.sum(estimator.predict(X) != y)


def test_scoring_adds_columns_that_are_scored_on_the_truth():
    scoring = ["balanced_accuracy", errors, metrics.scorer("precision_at_k", k=2), "per_class"]
    [(_, found)] = evaluate(PLKNN(), WINE, cv=SPLIT, scoring=scoring).iterrows()
    model = PLKNN().fit(X[TRAIN], Y[TRAIN])
    truth, predicted, scores = y[TEST], model.predict(X[TEST]), model.decision_function(X[TEST])
    assert list(found.index[:6]) == list(evaluate(PLKNN(), WINE, cv=SPLIT))
    assert found["balanced_accuracy"] == oracle.balanced_accuracy_score(truth, predicted)
    assert found["errors"] == np.sum(predicted != truth) > 0
    assert found["precision_at_k(k=2)"] == metrics.precision_at_k(truth, scores, k=2)
    assert found["recall:barolo"] == pytest.approx(np.mean(predicted[truth == 1] == 1))
    assert found["auc:shiraz"] == pytest.approx(oracle.roc_auc_score(truth == 2, scores[:, 2]))
    assert found["support:merlot"] == np.sum(truth == 0)


def test_a_scorer_gets_the_names_that_the_model_was_fitted_on_and_only_known_rows():
    truth = np.where(np.arange(178) % 3, np.array(NAMES)[y], None)
    frame = pd.DataFrame(Y, columns=NAMES)
    found = evaluate(PLKNN(), X, frame, y_true=truth, cv=SPLIT, scoring={"wrong": errors})
    rows = TEST[TEST % 3 > 0]
    assert found["wrong"][0] == errors(PLKNN().fit(X[TRAIN], Y[TRAIN]), X[rows], y[rows])


def test_without_truth_a_function_gets_the_candidates():
    found = evaluate(PLKNN(), X, Y, cv=SPLIT, scoring=lambda model, X, Y: model.score(X, Y))
    assert found["score"][0] == found["candidate_coverage"][0]


@pytest.mark.parametrize(
    ("scoring", "message"),
    [
        ("balanced_accuracy", "no true labels for balanced_accuracy"),
        ("f1_macro", "no true labels"),
        ("f1_makro", "Did you mean 'f1_macro'"),
        ([lambda *_: 1, lambda *_: 2], "same name"),
        (3, "not int"),
        (lambda model, X, y: model.absent, "The scorer score failed"),
        (lambda *_: [1, 2], "must return one number"),
    ],
)
@pytest.mark.parametrize("model", [PLKNN(), Centroids()])
def test_bad_scoring_is_named(model, scoring, message):
    with pytest.raises(ValueError, match=message):
        evaluate(model, X, Y, cv=SPLIT, scoring=scoring)


def test_label_sets_are_scored_on_the_truth_beside_false_tags():
    rows, full = make_multilabel_classification(178, allow_unlabeled=False, random_state=0)
    noisy = np.maximum(full, np.random.default_rng(0).random(full.shape) < 0.3)
    data = datasets.Dataset(rows, noisy, task="multilabel", y_true=full)
    predicted = MLKNN().fit(rows[TRAIN], noisy[TRAIN]).predict(rows[TEST])
    result = compare(
        {"a": MLKNN(), "b": MLKNN(n_neighbors=1)},
        [data],
        cv=SPLIT,
        drop=0,
        scoring={"loss": "hamming_loss", "rows": "f1_samples"},
    )
    found = result.scores.iloc[0]
    assert found["loss"] == pytest.approx(oracle.hamming_loss(full[TEST], predicted))
    for name, average in ("rows", "samples"), ("f1_micro", "micro"), ("f1_macro", "macro"):
        assert found[name] == pytest.approx(oracle.f1_score(full[TEST], predicted, average=average))
    assert "loss, mean" in (caption := result.tables()["Scores"].attrs["caption"])
    assert "lower is better" in caption
    with pytest.raises(ValueError, match="not for label sets"):
        evaluate(MLKNN(), data, scoring="accuracy")


def test_a_comparison_can_be_about_one_class():
    result = compare([Centroids()], [WINE], cv=SPLIT, measure="recall:barolo")
    predicted = Centroids().fit(X[TRAIN], Y[TRAIN]).predict(X[TEST])
    assert result.summary["mean"][0] == pytest.approx(np.mean(predicted[y[TEST] == 1] == 1))
    with pytest.raises(ValueError, match="as in 'recall:merlot'"):
        compare([Centroids()], [WINE], measure="recall:port")


TABLE = pd.DataFrame({"a": X[:, 0], "b": X[:, 6], "cask": np.where(X[:, 12] > 0, "007", "1")})
BLANKS = TABLE[["a", "b"]].mask(np.arange(356).reshape(-1, 2) % 5 == 0)


@pytest.mark.parametrize(
    ("step", "given", "seen"),
    [
        (
            make_column_transformer((OneHotEncoder(), ["cask"]), ("passthrough", ["a"])),
            TABLE,
            TABLE,
        ),
        (FunctionTransformer(lambda table: table[["b"]]), TABLE, TABLE),
        (SimpleImputer(strategy="constant", fill_value=9), BLANKS, BLANKS),
        (make_column_transformer(("passthrough", ["x2"])), X, WINE.feature_frame),
        # These were written for numbers, and still get them.
        (StandardScaler(), TABLE, datasets.TableEncoder().fit_transform(TABLE)),
        (FunctionTransformer(np.tanh), TABLE, datasets.TableEncoder().fit_transform(TABLE)),
    ],
)
def test_a_pipeline_gets_the_table_if_it_brings_its_own_encoder(step, given, seen):
    model = make_pipeline(step, PLKNN())
    pd.testing.assert_frame_equal(
        evaluate(model, wine(X=given), cv=SPLIT), evaluate(model, seen, Y, y_true=y, cv=SPLIT)
    )


class Wrapped(ClassifierMixin, BaseEstimator):
    """Stands for a classifier of another library."""

    def __init__(self, inner):
        self.inner = inner

    def fit(self, X, Y):
        self.inner_ = self.inner.fit(X, Y)
        return self

    def predict(self, X):
        return self.inner_.predict(X)


@pytest.mark.parametrize(
    "model",
    [ExtraTreesClassifier(), Wrapped(KNeighborsClassifier()), Wrapped(LogisticRegression())],
)
def test_a_plain_classifier_is_refused_on_candidate_sets(model):
    for arguments, truth in ((WINE,), None), ((X, Y), y):
        with pytest.raises(ValueError, match=r"partial\.PLWrapper"):
            evaluate(model, *arguments, y_true=truth, cv=2)


def test_a_plain_classifier_is_refused_on_generated_candidates():
    with pytest.raises(ValueError, match=r"partial\.PLWrapper"):
        compare([ExtraTreesClassifier()], [labelled_wine()], candidates={"p": 1, "r": 1})


def test_an_error_in_predict_costs_no_other_fit(tmp_path):
    class Mute(Centroids):
        def predict(self, X):
            raise ValueError("no answer")

    with pytest.raises(ValueError, match="no answer"):
        evaluate(Mute(log=tmp_path), WINE)
    assert len(list(tmp_path.iterdir())) == 1


def test_a_bad_test_row_is_named_by_its_place_in_the_data():
    with pytest.raises(ValueError, match="row 151"):
        evaluate(PLKNN(), np.where(np.arange(178)[:, None] == 151, np.nan, X), Y, cv=SPLIT)


@pytest.mark.parametrize("routing", [False, True])
def test_groups_reach_a_method_that_takes_them(routing):
    seen = []

    class Grouped(Centroids):
        def fit(self, X, Y, groups=None):
            seen.append(groups)
            return super().fit(X, Y)

    data = wine(X=TABLE, groups=np.arange(178) // 10)
    with config_context(enable_metadata_routing=routing):
        evaluate(Grouped(), data, cv=SPLIT)
        compare([Grouped()], [data], cv=SPLIT)
    np.testing.assert_array_equal(seen, [TRAIN // 10] * 2)


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_the_multiprocessing_back_end_gives_the_same_results():
    def results(n_jobs):
        models = PLECOC(n_jobs=n_jobs, random_state=0), LIFT(n_jobs=n_jobs, random_state=0)
        scores = compare([PLKNN()], [WINE], cv=9, n_jobs=n_jobs).scores["accuracy"]
        return [*(model.fit(X, Y).decision_function(X) for model in models), scores]

    with joblib.parallel_config(backend="multiprocessing"):
        forked = results(2)
    for found, expected in zip(forked, results(1), strict=True):
        np.testing.assert_allclose(found, expected, atol=1e-9)


def test_a_search_with_folds_of_groups_gets_the_groups():
    search = GridSearchCV(PLKNN(), {"n_neighbors": [5]}, cv=GroupKFold(2))
    data = wine(groups=np.arange(178) // 10)
    pd.testing.assert_frame_equal(
        evaluate(search, data, cv=SPLIT), evaluate(PLKNN(n_neighbors=5), data, cv=SPLIT)
    )
