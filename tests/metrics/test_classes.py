import numpy as np
import pandas as pd
import pytest
from sklearn import metrics as oracle
from sklearn.datasets import load_iris
from sklearn.exceptions import UndefinedMetricWarning
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier

from ambilearn import metrics

NAMES = np.array(["fox", "cat", "dog", "ant"])


@pytest.mark.parametrize("seed", range(4))
def test_label_sets_equal_scikit_learn_on_the_known_entries(seed):
    random = np.random.default_rng(seed)
    truth, predicted = (random.random((2, 60, 4)) < 0.4).astype(float)
    scores = random.integers(5, size=truth.shape)
    truth[random.random(truth.shape) < 0.3] = np.nan
    known = ~np.isnan(truth)
    expected = [
        [
            *oracle.precision_recall_fscore_support(t[k], p[k], average="binary")[:3],
            t[k].sum(),
            oracle.roc_auc_score(t[k], s[k]),
        ]
        for t, p, s, k in zip(truth.T, predicted.T, scores.T, known.T, strict=True)
    ]
    np.testing.assert_allclose(metrics.per_class(truth, predicted, scores), expected)
    assert metrics.f1_macro(truth, predicted) == pytest.approx(np.mean(expected, axis=0)[2])
    assert metrics.auc_macro(truth, scores) == pytest.approx(np.mean(expected, axis=0)[4])
    assert metrics.f1_micro(truth, predicted) == pytest.approx(
        oracle.f1_score(truth[known], predicted[known])
    )
    frames = [pd.DataFrame(one, columns=NAMES) for one in (truth, predicted, scores)]
    table = metrics.per_class(frames[0], *(frame.iloc[:, ::-1] for frame in frames[1:]))
    assert table.index.tolist() == NAMES.tolist()
    np.testing.assert_allclose(table, expected)


@pytest.mark.parametrize("average", ["micro", "macro"])
def test_one_label_equals_scikit_learn_and_skips_blanks(average):
    random = np.random.default_rng(0)
    truth, predicted = NAMES[random.integers(3, size=50)], NAMES[random.integers(1, 4, size=50)]
    measure = metrics.MEASURES[f"f1_{average}"].function
    assert measure(truth, predicted) == pytest.approx(
        oracle.f1_score(truth, predicted, average=average)
    )
    assert measure([None] * 9 + truth[9:].tolist(), predicted) == pytest.approx(
        oracle.f1_score(truth[9:], predicted[9:], average=average)
    )


def test_what_is_undefined_is_nan_and_what_is_ambiguous_is_refused():
    table = metrics.per_class([[1, 0], [1, 0]], [[0, 0], [0, 0]])
    np.testing.assert_array_equal(table, [[np.nan, 0, 0, 2], [np.nan, np.nan, np.nan, 0]])
    with pytest.warns(UndefinedMetricWarning):
        assert np.isnan(metrics.f1_micro([[0, 0]], [[0, 0]]))
    with pytest.raises(ValueError, match="several labels in row 1"):
        metrics.f1_macro([{"a"}, {"a", "b"}], ["a", "b"])
    with pytest.raises(ValueError, match="in one way"):
        metrics.f1_macro(["a", "b"], [0, 1])
    with pytest.raises(ValueError, match="2 labels, but the output has 3"):
        metrics.f1_macro(np.eye(2), np.eye(3)[:2])


def test_a_search_can_tune_for_one_class():
    X, y = load_iris(return_X_y=True)
    grid = {"n_neighbors": [1, 40]}
    search = GridSearchCV(
        KNeighborsClassifier(), grid, scoring=metrics.scorer("per_class"), refit="recall:dog", cv=2
    ).fit(X, NAMES[y])
    recall = oracle.make_scorer(oracle.recall_score, labels=[2], average="macro")
    expected = GridSearchCV(KNeighborsClassifier(), grid, scoring=recall, cv=2).fit(X, y)
    assert search.best_score_ == pytest.approx(expected.best_score_)


def test_a_row_of_weight_two_counts_twice():
    truth, scores = np.eye(3), np.array([[3, 2, 1]] * 3)
    assert metrics.average_precision(truth, scores, sample_weight=[0, 2, 1]) == pytest.approx(
        metrics.average_precision(truth[[1, 1, 2]], scores)
    )
    with pytest.raises(ValueError, match="sample_weight must be 3 numbers"):
        metrics.average_precision(truth, scores, sample_weight=[1, -1, 1])
