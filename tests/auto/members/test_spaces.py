"""Views and spaces on the tables that people really have."""

import numpy as np
import pytest
from scipy import sparse, stats

from ambilearn._auto.members.member import Member, Plan, Setting
from ambilearn._auto.members.spaces import bag_spaces, table_spaces
from ambilearn._auto.members.views import RankView, TextView, WeightedView
from ambilearn._auto.rows.samples import count
from ambilearn._utils.types import take
from ambilearn.ops._bags import as_bags
from tests.auto.members.criteria import squared_error

RANDOM = np.random.default_rng(0)
NUMBERS = RANDOM.normal(size=(80, 4)) * [1, 10, 1000, 0] + [0, 50, 0, 7]
WORDS = RANDOM.random((80, 60)) * (RANDOM.random((80, 60)) < 0.1)
TABLES = {
    "numbers": NUMBERS,
    "words": WORDS,
    "mixed": np.c_[WORDS, NUMBERS],
    "categories": np.c_[np.eye(50)[RANDOM.integers(0, 50, 80)], NUMBERS],
    "one row": NUMBERS[:1],
    "two rows": NUMBERS[:2],
    "one text": WORDS[:1],
    "equal rows": np.ones((5, 3)),
    "zeros": np.zeros((5, 30)),
}


def fit(space, samples, mode="exact"):
    targets = np.random.default_rng(1).random((count(samples), 2))
    member = Member(space, samples, Plan.make(len(targets), seed=0, mode=mode, n_landmarks=30))
    ridge = member.factor(member.search(squared_error(targets))[0].setting)
    return ridge.held_out(targets), ridge.model(targets)


@pytest.mark.parametrize("mode", ["exact", "approximate"])
@pytest.mark.parametrize("name", TABLES)
def test_sparse_and_dense_rows_give_one_model(name, mode):
    X = TABLES[name]
    csr = sparse.csr_matrix(X)
    for one, other in zip(table_spaces(X), table_spaces(csr), strict=True):
        (scores, model), (same_scores, same_model) = fit(one, X, mode), fit(other, csr, mode)
        assert np.abs(scores).max() < 2
        np.testing.assert_array_equal(scores, same_scores)
        np.testing.assert_array_equal(model.predict(csr), same_model.predict(X))
        np.testing.assert_allclose(model.predict(X[-1:]), model.predict(X)[-1:], atol=1e-5)


def test_numbers_are_told_from_words():
    names = {name: [space.name for space in table_spaces(X)] for name, X in TABLES.items()}
    assert names["numbers"] == ["sphere", "rank", "chi-square"]
    assert names["words"] == ["text"]
    assert names["mixed"] == names["categories"] == ["text", "mixed", "sphere", "rank"]
    assert table_spaces(TABLES["mixed"])[-1].view.columns.tolist() == [60, 61, 62, 63]


def test_ranks_count_ties_half():
    X = RANDOM.integers(0, 5, (30, 3)).astype(float)
    ranks = RankView.fit(X, np.arange(3)).transform(X)
    np.testing.assert_allclose(ranks, (stats.rankdata(X, axis=0) - 0.5) / 30, rtol=1e-6)


@pytest.mark.parametrize("mode", ["exact", "approximate"])
def test_bag_kernels_factor_even_when_indefinite(mode):
    random = np.random.default_rng(2)
    bags = as_bags([random.normal(size=(random.integers(1, 4), 1)) for _ in range(120)], "X")
    targets = bags.reduce(np.maximum, bags.instances)
    spaces = bag_spaces(bags)
    table = spaces[0].compare(spaces[0].view.transform(bags))
    assert np.linalg.eigvalsh(np.exp(-table / table.mean()))[0] < -(3.0**-5)
    for space in spaces:
        member = Member(space, bags, Plan.make(120, seed=0, mode=mode, n_landmarks=60))
        ridge = member.factor(Setting(0, -5))
        assert np.mean((ridge.held_out(targets) - targets) ** 2) < 0.3 * targets.var()
        model = ridge.model(targets)
        alone = model.predict(take(bags, slice(5, 6)))
        np.testing.assert_allclose(alone, model.predict(bags)[5:6], atol=1e-3)


@pytest.mark.parametrize("widths", [(3, 3), (4, 3)])
def test_views_that_do_not_fit_their_rows_are_refused(widths):
    view = WeightedView(TextView(np.ones(widths[0]), 1.0), np.ones(widths[1]))
    with pytest.raises(ValueError, match="damaged: one part has 3 columns"):
        view.transform(np.ones((2, 4)))
    with pytest.raises(ValueError, match="damaged: it names columns"):
        RankView(np.array([4]), np.ones((1, 2))).transform(np.ones((2, 4)))
