"""Groups, verified rows and noise, beside rows in parts."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.metrics import roc_auc_score

import ambilearn
from ambilearn.datasets import Annotations
from ambilearn.multilabel import AutoMultiLabel
from ambilearn.partial import AutoPL
from ambilearn.votes import AutoVote
from tests.auto.rows.problems import CLASSES, SMALL, blobs, candidates_of, in_parts, votes_of

pytestmark = pytest.mark.usefixtures("in_turn")

X, TRUTH, _ = blobs(6000)


def near_copies(n_groups=100, size=40):
    """Groups of rows that are nearly equal, with labels that are noise."""
    random = np.random.default_rng(0)
    groups = random.permutation(n_groups * size) % n_groups
    rows = random.normal(size=(n_groups, 8))[groups] + random.normal(0, 0.01, (len(groups), 8))
    return rows, random.integers(3, size=n_groups)[groups], groups


@pytest.mark.parametrize("kind", [AutoPL, AutoVote])
def test_a_group_does_not_vouch_for_its_own_rows(kind):
    rows, labels, groups = near_copies()
    names = dd.from_pandas(pd.Series([f"shot {group}" for group in groups]), npartitions=3)
    cases = (in_parts(rows, 1000), None), (in_parts(rows, 1000), names), (rows, groups)
    models = (kind(**SMALL, mode="approximate").fit(own, labels, groups=by) for own, by in cases)
    alone, together, local = (model.predict_proba(rows).max(axis=1).mean() for model in models)
    assert together < alone - 0.15
    assert together == pytest.approx(local, abs=0.1)


def test_a_saved_model_of_tags_still_scores_each_row_without_its_group():
    rows, labels, groups = near_copies()
    tags = np.c_[labels == 0, labels == 1].astype(float)
    model = AutoMultiLabel(**SMALL).fit(in_parts(rows, 1000), tags, groups=groups)
    ambilearn.save_model(model, "model")
    found = ambilearn.load_model("model").complete(rows, np.full(tags.shape, np.nan))
    assert roc_auc_score(tags[found["row"], found["label"]], found["score"]) < 0.65


def test_three_groups_get_a_fold_each():
    model = AutoMultiLabel(**SMALL).fit(in_parts(X, 1000), TRUTH, groups=np.arange(6000) % 3)
    assert np.bincount(model.held_out_.folds.folds).tolist() == [2000] * 3


def test_a_missing_group_is_named_with_its_part():
    groups = np.where(np.arange(6000) == 2007, None, TRUTH)
    with pytest.raises(ValueError, match=r"Part 2 .*groups is missing in row 7"):
        AutoPL(**SMALL).fit(in_parts(X, 1000), TRUTH, groups=groups)


def test_verified_rows_keep_their_label_even_if_it_is_nobodys_candidate():
    candidates = np.c_[candidates_of(TRUTH, 0.3), np.zeros(6000, bool)]
    verified = np.full(6000, None)
    verified[:50], verified[5000] = TRUTH[:50], 6
    model = AutoPL(**SMALL).fit(in_parts(X, 1000), candidates, verified=verified)
    rows = [*range(50), 5000]
    assert model.transduction_.compute()[rows].tolist() == verified[rows].tolist()
    assert model.doubts_.compute()[rows].tolist() == [0] * 50 + [1]


@pytest.mark.parametrize("kind", [AutoPL, AutoVote])
def test_a_misspelt_verified_label_is_named_with_its_part_and_row(kind):
    verified = np.where(np.arange(6000) == 4321, "bb", None)
    with pytest.raises(ValueError, match=r"Part 4 .*Row 321 of verified has 'bb'"):
        kind(**SMALL).fit(in_parts(X, 1000), CLASSES[TRUTH], verified=verified)


def test_a_random_sample_in_one_part_corrects_a_mistake_that_all_sources_share():
    votes = votes_of(np.where(TRUTH == 1, 0, np.where(TRUTH == 0, 1, TRUTH)), [0.9] * 3)
    verified = np.where(np.arange(6000) < 200, TRUTH, None)
    found = [
        AutoVote(**SMALL).fit(None, in_parts(votes, 1000), None, verified, drawn).transduction_
        for drawn in (False, True, np.arange(6000) < 1500)
    ]
    chosen, drawn, marked = (np.mean(one.compute() == TRUTH) for one in found)
    assert chosen < 0.7
    assert drawn == marked > 0.95


def test_wrong_labels_are_repaired_in_every_part():
    random = np.random.default_rng(0)
    labels = (TRUTH + (random.random(6000) < 0.2) * random.integers(1, 6, 6000)) % 6
    model = AutoPL(**SMALL, noise="auto").fit(in_parts(X, 1000), labels)
    assert "They were set aside" in model.summary_
    right = model.transduction_.compute() == TRUTH
    assert right.reshape(6, -1).mean(axis=1).min() > 0.9
    assert right.mean() > np.mean(model.fit(X, labels).transduction_ == TRUTH) - 0.01


@pytest.mark.parametrize("kind", [AutoPL, AutoVote, AutoMultiLabel])
def test_annotations_give_the_model_that_their_labels_give(kind):
    labels = Annotations.of_labels(TRUTH, range(6))
    read, plain = (kind(**SMALL).fit(in_parts(X, 1000), own) for own in (labels, TRUTH))
    np.testing.assert_array_equal(read.predict_proba(X[:50]), plain.predict_proba(X[:50]))


def test_a_rare_label_stays_a_class_if_other_rows_with_it_are_verified_otherwise():
    labels, verified = CLASSES[TRUTH].astype(object), np.full(6000, None)
    verified[:300], labels[:300], labels[5500] = CLASSES[TRUTH[:300]], "z", "z"
    for seed in range(3):
        model = AutoPL(**SMALL, random_state=seed)
        model.fit(in_parts(X, 1000), labels, verified=verified)
        assert model.transduction_[5500].compute() == "z"


def test_verified_labels_without_their_blanks_are_refused():
    table = dd.from_pandas(pd.DataFrame({"v": np.where(TRUTH == 0, 0, np.nan)}), npartitions=6)
    with pytest.raises(ValueError, match=r"Part \d .*verified has shape .* 1000 rows"):
        AutoPL(**SMALL).fit(in_parts(X, 1000), TRUTH, verified=table["v"].dropna())


def test_masked_rows_are_not_verified():
    verified = np.ma.array(np.zeros(200, int), mask=np.arange(200) > 0)
    model = AutoPL(**SMALL).fit(X[:200], TRUTH[:200], verified=verified)
    assert model.transduction_.tolist() == [0, *TRUTH[1:200]]


def test_the_columns_of_a_polars_frame_keep_their_names():
    votes = pl.DataFrame(votes_of(TRUTH, [0.9, 0.5, 0.7]), schema=["p", "q", "r"])
    assert AutoVote(**SMALL).fit(in_parts(X), votes).sources_.index.tolist() == ["p", "q", "r"]


def test_equal_rows_of_other_groups_are_each_scored_without_their_own_group():
    rows, groups = np.tile(X[:1500], (2, 1)), np.repeat([0, 1, 2], 1000)
    tags = np.repeat([[1.0, 0], [0, 1]], 1500, axis=0)
    held_out = AutoMultiLabel(**SMALL).fit(in_parts(rows, 1000), tags, groups=groups).held_out_
    found = held_out.log_odds(rows, rows, tags)
    by_fold = np.array([tagger.log_odds(rows) for tagger in held_out.taggers])
    # One fold's model gives all of a group's scores, and each group has its own.
    same = np.isclose(found, by_fold, atol=1e-6).reshape(3, 3, -1).all(axis=2)
    assert same.sum(axis=0).tolist() == same.sum(axis=1).tolist() == [1, 1, 1]


def test_tags_that_are_too_faint_for_the_search_are_found_in_all_rows():
    random = np.random.default_rng(1)
    rows = random.normal(size=(64_000, 4))
    a, b, c, d = rows.T
    likely = np.c_[np.sin(2 * a) * b > 0, np.cos(2 * c) > 0.3, a * d > 0]
    tags = random.random(likely.shape) < 0.01 + 0.02 * likely
    model = AutoMultiLabel(**SMALL).fit(in_parts(rows[:60_000], 30_000), tags[:60_000])
    # The search's own ridge gives 0.775.
    assert roc_auc_score(likely[60_000:], model.predict_proba(rows[60_000:])) > 0.8
