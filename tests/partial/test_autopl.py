from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax
from sklearn.datasets import load_digits, load_wine, make_circles
from sklearn.linear_model import LogisticRegression
from sklearn.tree import ExtraTreeClassifier
from sklearn.utils import shuffle

from ambilearn import datasets
from ambilearn._blocks.ridge import ExactRidge, NystromRidge
from ambilearn.ops._forest import find_leaves
from ambilearn.partial import AutoPL
from ambilearn.partial._autopl import estimator as _autopl
from ambilearn.partial._autopl.blend import fit_weights
from ambilearn.partial._autopl.forest import Forest
from ambilearn.partial._autopl.learners import fit_softmax


def ambiguous(y, **protocol):
    return datasets.make_candidates(y, **{"random_state": 0} | protocol).to_numpy()


@pytest.fixture(scope="module")
def hard_digits():
    """Noisy enough that a fair share of the rows go wrong."""
    X, y = shuffle(*load_digits(return_X_y=True), random_state=0)  # the file is ordered by writer
    X = X + np.random.default_rng(0).normal(0, 6, X.shape)
    Y = ambiguous(y[:500], p=1, r=3)
    return AutoPL().fit(X[:500], Y), X, y


@pytest.mark.parametrize(("p", "r", "seed"), [(0.7, 1, 0), (1, 1, 1), (0.7, 2, 2)])
def test_recovers_wine(p, r, seed):
    X, y = load_wine(return_X_y=True)
    Y = ambiguous(y, p=p, r=r, random_state=seed)
    assert np.mean(AutoPL().fit(X, Y).transduction_ == y) >= 0.93


@pytest.mark.parametrize(
    ("X", "sets", "expected"),
    [
        ([0, 9], ["a", "b"], "ab"),
        ([0, 1, 9], ["a", "ab", "b"], "aab"),
        ([0, 8, 9], ["a", "ab", "b"], "abb"),
        ([0, 1, 8, 9], ["a", "ab", "ab", "b"], "aabb"),
        ([0, 1, 10, 11, 20, 21], ["ab", "ac", "ba", "bc", "ca", "cb"], "aabbcc"),
    ],
)
def test_a_few_rows_are_enough(X, sets, expected):
    X = np.array(X)[:, None]
    model = AutoPL().fit(X, [set(names) for names in sets])
    assert "".join(model.transduction_) == expected
    assert "".join(model.predict(X + 0.1)) == expected


def test_surer_rows_are_right_more_often(hard_digits):
    model, X, y = hard_digits
    for shares, truth in (
        (model.label_distributions_, y[:500]),
        (model.predict_proba(X[500:]), y[500:]),
    ):
        right = (shares.argmax(axis=1) == truth)[np.argsort(shares.max(axis=1))]
        low, middle, high = (third.mean() for third in np.array_split(right, 3))
        assert low + 0.1 < middle < high
        assert abs(shares.max(axis=1).mean() - right.mean()) < 0.1


def test_trials_explain_the_choice(hard_digits):
    model = hard_digits[0]
    trials = pd.DataFrame(model.trials_)
    assert set(trials["model"]) == {"kernel", "trees", "linear", "neighbors"}
    assert sorted(trials["weight"][trials["weight"] > 0]) == sorted(model.model_.weights)
    for _, group in trials[trials["model"] == "kernel"].groupby("scaling"):
        losers = group["approximate_accuracy"] < group["approximate_accuracy"].max()
        assert not group["weight"][losers].any()
    assert trials["model"][trials["influence"].idxmax()] in model.summary_.splitlines()[2]


def test_the_linear_model_gets_no_say_in_rings():
    X, y = make_circles(200, noise=0.05, factor=0.5, random_state=0)
    model = AutoPL().fit(X, ambiguous(y, p=0.5, r=1))
    trials = pd.DataFrame(model.trials_)
    assert trials["influence"][trials["model"] == "linear"].item() < 0.05
    assert model.score(X, y) > 0.98


@pytest.mark.parametrize("mode", ["exact", "approximate"])
def test_a_large_table_is_searched_on_a_sample(mode, monkeypatch):
    monkeypatch.setattr(_autopl, "_SEARCH_ROWS", 100)
    X, y = load_digits(return_X_y=True)
    model = AutoPL(mode=mode, n_landmarks=150).fit(X[:400], ambiguous(y[:400], p=0.7, r=2))
    kernel_rows = model.trials_["rows"][model.trials_["model"] == "kernel"]
    assert kernel_rows.tolist() == [100] * (len(kernel_rows) - 1) + [400]
    assert np.mean(model.transduction_ == y[:400]) > 0.97


@pytest.mark.parametrize("landmarks", [None, 6])
def test_leave_one_out_equals_refitting(landmarks):
    random = np.random.default_rng(0)
    X, targets = random.normal(size=(20, 3)), random.random((20, 2))

    def ridge(rows):
        if landmarks is None:
            return ExactRidge(rows, gamma=0.3, ridge=0.1)
        return NystromRidge(rows, X[:landmarks], gamma=0.3, ridge=0.1)

    held_out = targets - (targets - ridge(X).fit(targets)[0]) / ridge(X).leverage_gaps()[:, None]
    for row in 0, 19:
        model = ridge(np.delete(X, row, axis=0)).model(np.delete(targets, row, axis=0))
        np.testing.assert_allclose(model.predict(X[[row]])[0], held_out[row], atol=1e-8)


def test_blend_finds_the_weights_that_made_the_labels():
    random = np.random.default_rng(0)
    scores = random.random((3, 8000, 5))
    chances = softmax(5 * scores[0] + 2 * scores[1], axis=1)
    y = (chances.cumsum(axis=1) > random.random((8000, 1))).argmax(axis=1)
    np.testing.assert_allclose(fit_weights(scores, ambiguous(y, p=1, r=1)), [5, 2, 0], atol=0.3)


def test_softmax_model_is_logistic_regression():
    X, y = load_wine(return_X_y=True)
    X = (X - X.mean(axis=0)) / X.std(axis=0)
    lifted = np.column_stack([X, np.ones(len(X))])
    expected = (
        LogisticRegression(fit_intercept=False, tol=1e-8).fit(lifted, y).predict_proba(lifted)
    )
    np.testing.assert_allclose(fit_softmax(X, np.eye(3)[y], 0).predict(X), expected, atol=1e-3)


@pytest.fixture(scope="module")
def grown():
    random = np.random.default_rng(0)
    # Duplicate rows leave mixed leaves, and the classes 0 and 2 of five never occur.
    X, y = random.integers(0, 4, (200, 3)).astype(float), random.choice([1, 3, 4], 200)
    trees = [ExtraTreeClassifier(random_state=seed).fit(X, y) for seed in range(3)]
    return trees, Forest._join([Forest._export(tree, 5) for tree in trees])


def test_exported_trees_equal_scikit_learns(grown):
    trees, forest = grown
    new = np.random.default_rng(1).uniform(-1, 4, (300, 3))
    expected = np.zeros((300, 5))
    expected[:, [1, 3, 4]] = np.mean([tree.predict_proba(new) for tree in trees], axis=0)
    np.testing.assert_allclose(forest.predict(new), expected)


@pytest.mark.parametrize(
    ("field", "value"), [("roots", -1), ("roots", 10**6), ("children", 0), ("children", 10**6)]
)
def test_tree_indices_are_checked_on_loading_and_in_the_core(grown, field, value):
    forest = grown[1]
    spoilt = {field: np.full_like(getattr(forest, field), value)}
    with pytest.raises(ValueError, match="out of place"):
        replace(forest, **spoilt)
    arrays = {
        name: getattr(forest, name) for name in ("roots", "features", "thresholds", "children")
    }
    with pytest.raises(ValueError, match="tree"):
        find_leaves(np.zeros((1, 3), np.float32), **arrays | spoilt)


def test_a_split_on_a_missing_feature_is_refused(grown):
    with pytest.raises(ValueError, match="does not exist"):
        grown[1].predict(np.zeros((1, 1)))
