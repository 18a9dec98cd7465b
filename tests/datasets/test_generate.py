import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.model_selection import KFold

from ambilearn.datasets import drop_labels, make_candidates

y = np.arange(6000) % 5


def test_counts_and_evenness():
    Y = make_candidates(y, p=0.7, r=2, random_state=0).to_numpy()
    assert Y[np.arange(len(y)), y].all()
    assert np.bincount(Y.sum(axis=1)).tolist() == [0, 1800, 0, 4200]
    shares = np.array([Y[y == label].mean(axis=0) for label in range(5)])
    assert_allclose(shares[~np.eye(5, dtype=bool)], 0.7 * 2 / 4, atol=0.05)
    assert_array_equal(Y, make_candidates(y, p=0.7, r=2, random_state=0))


@pytest.mark.parametrize("epsilon", [0.1, 0.7])
def test_partner_has_probability_epsilon(epsilon):
    Y = make_candidates(y, p=1, r=1, epsilon=epsilon, random_state=0).to_numpy()
    for label in range(5):
        expected = sorted([1, epsilon, *[(1 - epsilon) / 3] * 3])
        assert_allclose(sorted(Y[y == label].mean(axis=0)), expected, atol=0.05)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"p": 70, "r": 1}, "p must be a share"),
        ({"p": 1, "r": 5}, "at most 4"),
        ({"p": 1, "r": 4, "epsilon": 0.5}, "partner"),
    ],
)
def test_impossible_settings(options, message):
    with pytest.raises(ValueError, match=message):
        make_candidates(y, **options)


@pytest.mark.parametrize("form", [np.array, pd.DataFrame, sparse.csr_array])
def test_drop_labels(form):
    Y = np.tril(np.ones((4, 4)))
    Y[0, 3] = np.nan
    given = form(Y)
    dropped = drop_labels(given, 0.3, random_state=0)
    assert type(dropped) is type(given)
    before, after = (m.toarray() if sparse.issparse(m) else np.asarray(m) for m in (given, dropped))
    assert (np.nansum(before), np.nansum(after)) == (10, 7)
    assert np.isnan(after[0, 3])
    assert not (after > Y).any()


def test_ambiguous_rows_do_not_follow_the_folds_of_the_same_seed():
    Y = make_candidates(np.arange(2000) % 5, p=0.3, r=1, random_state=0).to_numpy()
    folds = KFold(10, shuffle=True, random_state=0).split(Y)
    np.testing.assert_allclose(
        [np.mean(Y[test].sum(axis=1) > 1) for _, test in folds], 0.3, atol=0.1
    )


def test_dropped_labels_do_not_follow_the_folds_of_the_same_seed():
    Y = drop_labels(np.eye(5)[y], 0.3, random_state=0)
    folds = KFold(10, shuffle=True, random_state=0).split(Y)
    assert_allclose([Y[test].sum(axis=1).mean() for _, test in folds], 0.7, atol=0.1)


def test_a_seed_gives_the_draws_of_the_first_release():
    drawn = [make_candidates(y[:10], p=0.8, r=2, epsilon=e, random_state=3) for e in (None, 0.6)]
    as_bits = [(Y.to_numpy() @ 2 ** np.arange(5)).tolist() for Y in drawn]
    assert as_bits == [
        [13, 14, 14, 25, 16, 1, 26, 13, 11, 26],
        [25, 26, 14, 25, 16, 1, 14, 13, 14, 26],
    ]


def test_instance_dependent_candidates_follow_each_row_s_probabilities():
    labels = y % 3
    X = np.random.default_rng(0).normal(size=(6000, 3)) + 1.5 * np.eye(3)[labels]
    Y = make_candidates(labels, p=1, r=1, X=X, random_state=0).to_numpy()
    assert Y[np.arange(6000), labels].all()
    assert (Y.sum(axis=1) == 2).all()
    # For these normal classes, Bayes' rule gives the odds of one false class against the other.
    rows, first, second = np.arange(6000), (labels + 1) % 3, (labels + 2) % 3
    chance = 1 / (1 + np.exp(1.5 * (X[rows, second] - X[rows, first])))
    shares = pd.DataFrame({"drawn": Y[rows, first], "chance": chance}).groupby(chance // 0.2).mean()
    assert_allclose(shares["drawn"], shares["chance"], atol=0.04)
    for same in (sparse.csr_array(X), pd.DataFrame(X), [np.stack([2 * x, 0 * x]) for x in X]):
        again = make_candidates(labels, p=1, r=1, X=same, random_state=0)
        assert np.mean(again.to_numpy() == Y) > 0.995


def test_instance_dependent_candidates_with_an_empty_class_and_bad_features():
    labels, X = np.eye(3)[[0, 1, 0, 1]], np.arange(4.0)[:, None]
    assert not make_candidates(labels, p=1, r=1, X=X)[2].any()
    assert make_candidates(labels, p=1, r=2, X=X).to_numpy().all()
    for options, message in [
        ({"X": X[:3]}, "X has 3 rows"),
        ({"X": X * np.nan}, "X contains NaN"),
        ({"X": X, "epsilon": 0.5}, "not both"),
    ]:
        with pytest.raises(ValueError, match=message):
            make_candidates(labels, p=1, r=1, **options)


def test_bags_in_a_series_are_read_by_position():
    bags, y = list(np.random.default_rng(0).normal(size=(12, 3, 2))), np.arange(12) % 3
    options = {"p": 1, "r": 1, "random_state": 0}
    found = make_candidates(y, X=pd.Series(bags, index=range(5, 17)), **options)
    assert found.equals(make_candidates(y, X=bags, **options))


def test_a_share_must_be_a_number():
    with pytest.raises(ValueError, match="p must be a share from 0 to 1, not 'half'"):
        make_candidates([0, 1, 2], p="half", r=1)


@pytest.mark.parametrize("second", [["a"], ["a", "b"]])
@pytest.mark.parametrize(
    "form",
    [
        list,
        lambda rows: [set(row) for row in rows],
        lambda rows: pa.table({name: [int(name in row) for row in rows] for name in "ab"}),
    ],
)
def test_dropping_keeps_the_names_of_the_labels(form, second):
    dropped = drop_labels(form([["a", "b"], second]), 0)
    assert dropped.to_dict("list") == {"a": [1, 1], "b": [1, "b" in second]}
