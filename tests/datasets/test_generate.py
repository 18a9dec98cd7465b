import numpy as np
import pandas as pd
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
