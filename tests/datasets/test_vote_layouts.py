"""Which column of a table of votes is which, when their names do not settle it."""

import numpy as np
import pandas as pd
import pytest

from ambilearn.datasets import load

ITEMS = pd.DataFrame({"id": range(1, 61), "size": np.linspace(0, 1, 60)})
NAMES = np.random.default_rng(0).choice(["cat", "dog", "owl"], 40)
LONG = pd.DataFrame(
    {"id": np.repeat(range(1, 21), 2), "source": ["ann", "bob"] * 20, "label": NAMES}
)


def test_a_second_column_of_labels_holds_votes_and_not_sources():
    votes = ITEMS[["id"]].assign(label=["cat", "dog"] * 30, label2="dog", note="seen")
    for table in votes, votes.drop(columns="note"):
        with pytest.warns(UserWarning, match="'label', 'label2' is read as a source"):
            assert list(load(ITEMS, votes=table).votes) == ["label", "label2"]


def test_a_column_of_scores_is_not_taken_for_the_sources():
    votes = LONG.drop(columns="source").assign(confidence=np.linspace(0.5, 1, 40))
    with pytest.warns(UserWarning, match="all sources count alike"):
        assert load(ITEMS, votes=votes).votes.shape == (60, 1)


def test_the_source_may_come_before_ids_of_any_name():
    votes = LONG.rename(columns={"id": "photo"})[["source", "photo", "label"]]
    pd.testing.assert_frame_equal(load(ITEMS, votes=votes).votes, load(ITEMS, votes=LONG).votes)


@pytest.mark.parametrize(("numbers", "ids"), [("id", "image_id"), ("row", "id")])
def test_votes_that_are_joined_by_their_own_numbers_draw_a_warning(numbers, ids):
    votes = LONG.rename(columns={"id": ids}).assign(**{numbers: range(1, 41)})
    with pytest.warns(UserWarning, match=f"joined by its column '{numbers}', but '{ids}'"):
        load(ITEMS, votes=votes)
    mended = votes.drop(columns=numbers).rename(columns={ids: "id"})
    assert np.isnan(load(ITEMS, votes=mended).Y[20:]).all()
