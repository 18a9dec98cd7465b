import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.model_selection import KFold, cross_val_score

from ambilearn.experiment import IterativeStratifiedKFold, evaluate
from ambilearn.multilabel import MLKNN

RANDOM = np.random.default_rng(0)
X, Y = RANDOM.normal(size=(400, 3)), RANDOM.random((400, 12)) < np.geomspace(0.03, 0.4, 12)


def counts(splitter, labels=Y):
    return np.array([labels[test].sum(axis=0) for _, test in splitter.split(X, labels)])


def test_labels_are_shared_more_evenly_than_by_chance():
    even, chance = (
        counts(IterativeStratifiedKFold()),
        counts(KFold(10, shuffle=True, random_state=0)),
    )
    assert np.ptp(even[:, Y.sum(axis=0).argmin()]) <= 1
    assert even.std(axis=0).mean() < chance.std(axis=0).mean() / 3
    one_each = np.eye(5, dtype=int)[np.arange(400) ** 2 % 5]
    assert np.ptp(counts(IterativeStratifiedKFold(7), one_each), axis=0).max() <= 1


@given(st.integers(0, 999), st.integers(2, 6), st.integers(0, 20), st.booleans())
def test_folds_are_a_partition_with_no_empty_part_and_no_split_group(seed, n_folds, more, grouped):
    random, n_rows = np.random.default_rng(seed), n_folds + more
    labels = random.choice([0, 1, np.nan], (n_rows, 3), p=[0.6, 0.3, 0.1])
    groups = np.arange(n_rows) % (n_folds + more // 3) if grouped else None
    splits = list(
        IterativeStratifiedKFold(n_folds, random_state=seed).split(labels, labels, groups)
    )
    assert sorted(np.concatenate([test for _, test in splits])) == list(range(n_rows))
    for train, test in splits:
        assert 0 < len(test) == n_rows - len(train)
        assert not grouped or not set(groups[train]) & set(groups[test])


def test_the_seed_decides_and_cv_reaches_it():
    first, second = (next(IterativeStratifiedKFold(random_state=n).split(X, Y))[1] for n in (0, 1))
    assert not np.array_equal(first, second)
    np.testing.assert_allclose(
        evaluate(MLKNN(), X, Y, cv="stratified", random_state=3)["average_precision"],
        cross_val_score(MLKNN(), X, Y, cv=IterativeStratifiedKFold(random_state=3)),
    )
    with pytest.raises(ValueError, match="500 folds of 400 rows"):
        evaluate(MLKNN(), X, Y, cv=IterativeStratifiedKFold(500))
