import tracemalloc

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.datasets import load_digits, load_wine, make_circles
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.utils import shuffle

from ambilearn import datasets
from ambilearn._auto.single_label import candidate_search, disambiguation
from ambilearn._utils import memory
from ambilearn.partial import AutoPL


def ambiguous(y, **protocol):
    return datasets.make_candidates(y, **{"random_state": 0} | protocol).to_numpy()


@pytest.fixture(scope="module")
def hard_digits():
    """Noisy enough that a fair share of the rows go wrong."""
    X, y = shuffle(*load_digits(return_X_y=True), random_state=0)  # the file is ordered by writer
    X = X + np.random.default_rng(0).normal(0, 6, X.shape)
    Y = ambiguous(y[:400], p=1, r=3)
    return AutoPL().fit(X[:400], Y), X, y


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
        (model.label_distributions_, y[:400]),
        (model.predict_proba(X[400:]), y[400:]),
    ):
        right = (shares.argmax(axis=1) == truth)[np.argsort(shares.max(axis=1))]
        low, middle, high = (third.mean() for third in np.array_split(right, 3))
        assert low + 0.1 < middle < high
        assert abs(shares.max(axis=1).mean() - right.mean()) < 0.1


def blobs(shares, rows, spread=1.3, seed=0):
    random = np.random.default_rng(seed)
    y = random.choice(len(shares), rows, p=shares)
    return spread * random.normal(size=(len(shares), 10))[y] + random.normal(size=(rows, 10)), y


def test_trials_explain_the_choice(hard_digits):
    model = hard_digits[0]
    trials = pd.DataFrame(model.trials_)
    assert list(trials) == [
        *["model", "scaling", "bandwidth", "ridge", "rows"],
        *["candidate_coverage", "approximate_accuracy", "weight", "influence"],
    ]
    assert set(trials["scaling"]) == {"sphere", "rank", "chi-square", "standard"}
    assert trials["weight"][trials["weight"] > 0].tolist() == model.model_.weights.tolist()
    assert trials["influence"].sum() == pytest.approx(1)
    assert (trials["approximate_accuracy"] <= trials["candidate_coverage"]).all()
    assert trials["scaling"][trials["influence"].idxmax()] in model.summary_.splitlines()[2]


@pytest.mark.parametrize("scaling", ["standard", None])
def test_an_explicit_scaling_is_the_only_one(scaling):
    X, y = blobs([0.5, 0.5], 100, spread=2)
    X = np.c_[X, np.random.default_rng(1).normal(0, 1e3, 100)]  # it drowns the rest, unless scaled
    model = AutoPL(scaling=scaling).fit(X[:60], y[:60])
    assert set(model.trials_["scaling"]) == {"given"}
    assert (model.score(X[60:], y[60:]) > 0.9) == (scaling is not None)


def test_rings():
    X, y = make_circles(200, noise=0.05, factor=0.5, random_state=0)
    assert AutoPL().fit(X, ambiguous(y, p=0.5, r=1)).score(X, y) > 0.98


def test_a_frequent_label_does_not_swallow_its_companions(monkeypatch):
    """Each object is photographed on a background, and both get both labels."""
    random = np.random.default_rng(0)
    objects = random.integers(1, 6, 300)
    y = np.where(random.random(300) < 0.5, 0, objects)
    X = 0.7 * random.normal(size=(6, 10))[y] + random.normal(size=(300, 10))
    Y = np.eye(6, dtype=bool)[objects] | (np.arange(6) == 0)
    corrected = AutoPL().fit(X, Y)
    assert "was corrected" in corrected.summary_
    monkeypatch.setattr(disambiguation, "_DEPENDENCE", np.inf)
    plain = np.mean(AutoPL().fit(X, Y).transduction_ == y)
    assert np.mean(corrected.transduction_ == y) > plain + 0.15


def test_random_false_labels_leave_unequal_classes_unequal():
    X, y = blobs([0.6, 0.25, 0.05, 0.04, 0.03, 0.03], 300, spread=0.8)
    model = AutoPL().fit(X, ambiguous(y, p=1, r=2))
    assert "not corrected" in model.summary_
    assert abs(np.mean(model.transduction_ == 0) - np.mean(y == 0)) < 0.06


@pytest.mark.parametrize("mode", ["exact", "approximate"])
def test_groups_stop_copies_from_vouching_for_each_other(mode):
    random = np.random.default_rng(0)
    groups = np.arange(200) // 5
    X = random.normal(size=(40, 8))[groups] + random.normal(0, 0.01, (200, 8))
    y = random.integers(0, 4, 40)[groups]  # nothing to learn
    new, model = random.normal(size=(200, 8)), AutoPL(mode=mode, n_landmarks=100)
    assert model.fit(X, y).trials_["candidate_coverage"][-1] > 0.95
    model.fit(X, y, groups=[f"shot {group}" for group in groups])
    assert model.trials_["candidate_coverage"][-1] < 0.6
    assert model.predict_proba(new).max(axis=1).mean() < 0.5


@pytest.mark.parametrize(
    ("groups", "message"),
    [([0, 1], "X has 4 rows"), ([7] * 4, "at least two groups"), ([0, 1, None, 1], "row 2")],
)
def test_bad_groups_are_refused(groups, message):
    with pytest.raises(ValueError, match=message):
        AutoPL().fit([[0], [1], [8], [9]], list("aabb"), groups=groups)


@pytest.mark.parametrize("mode", ["exact", "approximate"])
def test_a_large_table_is_searched_on_a_sample(mode, monkeypatch):
    monkeypatch.setattr(candidate_search, "SEARCH_ROWS", 150)
    X, y = load_digits(return_X_y=True)
    model = AutoPL(mode=mode, n_landmarks=150).fit(X[:400], ambiguous(y[:400], p=0.7, r=2))
    assert model.mode_ == mode
    assert set(model.trials_["rows"]) == {150, 400}
    assert set(model.trials_["rows"][model.trials_["weight"] > 0]) == {400}
    assert np.mean(model.transduction_ == y[:400]) > 0.97


def test_many_rows_get_landmarks_and_few_kernels(monkeypatch):
    monkeypatch.setattr(candidate_search, "SEARCH_ROWS", 150)
    X, y = blobs([0.25] * 4, 9000)
    model = AutoPL(n_landmarks=50).fit(X[:8500], ambiguous(y[:8500], p=1, r=1))
    assert model.mode_ == "approximate"
    assert len(model.model_.models) <= 2
    assert model.score(X[8500:], y[8500:]) > 0.95


def test_too_many_rows_and_classes_are_refused_at_once(monkeypatch):
    monkeypatch.setattr(memory, "available_memory", lambda: 10**8)
    monkeypatch.setattr(candidate_search, "Member", None)
    with pytest.raises(MemoryError, match="2,000 rows of 500 classes"):
        AutoPL().fit(np.arange(2000.0)[:, None], np.arange(2000) % 500)


@pytest.mark.parametrize("spoil", ["sentinel", "category"])
def test_untidy_tables(spoil):
    X, y = blobs([0.25] * 4, 500)
    Y = ambiguous(y[:200], p=0.7, r=1)
    tidy = AutoPL().fit(X[:200], Y).score(X[200:], y[200:])
    if spoil == "sentinel":
        X[7] = -9999
    else:
        X = np.c_[X, np.eye(500)[np.random.default_rng(1).integers(500, size=500)]]
    assert AutoPL().fit(X[:200], Y).score(X[200:], y[200:]) > tidy - 0.03 > 0.9


def test_copies_of_rows_do_not_make_it_sure():
    random = np.random.default_rng(0)
    X, y = random.normal(size=(60, 8)).repeat(3, axis=0), random.integers(0, 4, 60).repeat(3)
    assert AutoPL().fit(X, y).predict_proba(random.normal(size=(99, 8))).max(axis=1).mean() < 0.5


@pytest.mark.parametrize("scaling", ["auto", "unit"])
def test_text_stays_sparse(scaling):
    random, rows, width = np.random.default_rng(0), 500, 100_000
    y = random.integers(4, size=rows)
    words = (width ** random.random((rows, 40))).astype(int)
    words[:, :8] = 100 + 30 * y[:, None] + random.integers(30, size=(rows, 8))
    counts = sparse.csr_array((np.ones(words.size), (np.arange(rows).repeat(40), words.ravel())))
    X = TfidfTransformer().fit_transform(counts)
    tracemalloc.start()
    model = AutoPL(scaling=scaling).fit(X[:300], ambiguous(y[:300], p=0.7, r=1))
    accuracy, peak = model.score(X[300:], y[300:]), tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert accuracy > 0.95
    assert peak < 300 * width  # a quarter of the dense rows in float32
