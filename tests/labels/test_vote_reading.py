"""Votes in every form, and the refusal of tables that are not votes."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from ambilearn import datasets
from ambilearn._labels import vote_cells
from ambilearn._labels.verified import read_verified
from ambilearn._labels.votes import read_votes
from ambilearn.datasets import Annotations, DataWarning, encode_labels
from ambilearn.votes import from_long
from ambilearn.workflow import Workflow

NAN = np.nan
LONG = pd.DataFrame({"id": list("xxzw"), "source": list("pqqp"), "label": ["a", "b", "a|b", "c"]})


def listed(table, **options):
    """Each vote as (row, source, labels)."""
    votes = read_votes(table, **options)
    labels = [tuple(votes.classes[members].tolist()) for members in votes.members[votes.choices]]
    return sorted(zip(votes.rows.tolist(), votes.sources.tolist(), labels, strict=True))


@pytest.mark.parametrize(
    "table",
    [
        np.array([[0, 2], [-1, -1], [-1, 1]]),
        np.array([[0, 2], [-1, -1], [-1, 1]], float),
        np.array([[0, 2], [NAN, NAN], [NAN, 1]]),
        np.ma.masked_equal([[0, 2], [9, 9], [9, 1]], 9),
        [[0, 2], [None, ""], [NAN, 1]],
        [[{0}, [2]], [set(), []], [None, "1"]],
        {"p": [0, None, None], "q": [2, -1, 1]},
        pd.DataFrame([[0, 2], [None, None], [None, 1]], index=[5, 3, 5], dtype="Int64"),
        pd.DataFrame([[0, 2], [NAN, NAN], [NAN, 1]]).astype("category"),
        pd.DataFrame([[0, 2], [NAN, NAN], [NAN, 1]]).astype(pd.SparseDtype(float)),
    ],
)
def test_every_way_to_be_missing(table):
    assert listed(table, minus_one="blank") == [(0, 0, (0,)), (0, 1, (2,)), (2, 1, (1,))]
    assert read_votes(table, minus_one="blank").classes.dtype.kind == "i"


@pytest.mark.parametrize("cell", ["a|b", " b | a ", {"a", "b"}, ["b", "a"], "['a', 'b']"])
def test_a_set_is_one_vote(cell):
    table = pd.DataFrame({"p": [cell, " "], "q": ["a", "c"]})
    assert listed(table) == [(0, 0, ("a", "b")), (0, 1, ("a",)), (1, 1, ("c",))]
    np.testing.assert_array_equal(read_votes(table).tallies(), [[1.5, 0.5, 0], [0, 0, 1]])


def test_a_source_that_repeats_a_label_holds_tallies():
    table = pd.DataFrame({"crowd": ["a|a|b", "a|b"], "rule": ["a|b", None]})
    assert read_votes(table).counts.tolist() == [4, 2]
    assert read_votes(table).tallies().tolist() == [[2.5, 1.5], [1, 1]]
    lists = pd.Series([[0, 1, 1], [1, 0], [0, 0, 0]])
    assert read_votes(lists).tallies().tolist() == [[1, 2], [1, 1], [3, 0]]


def test_minus_one_is_a_class_where_it_cannot_be_missing():
    assert read_votes(np.array([-1, 1, 1])).classes.tolist() == [-1, 1]
    assert read_votes(np.array([-2, -1, 2])).classes.tolist() == [-2, -1, 2]
    with pytest.warns(DataWarning, match="-1 is read as a class.*minus_one='blank'"):
        assert read_votes([-1, 0, 1, None]).classes.tolist() == [-1, 0, 1]
    assert listed(np.array([-1, 0]), known=np.array([-1, 0, 1])) == [(0, 0, (-1,)), (1, 0, (0,))]
    assert listed(np.array([-1, 1]), known=np.array([0, 1])) == [(1, 0, (1,))]


@pytest.mark.parametrize("one", [1, 1.0, "1", True])
def test_minus_one_beside_any_spelling_of_one_is_unclear(one):
    with pytest.raises(ValueError, match="may be a class or mean no vote"):
        listed([[-1, one]])
    assert listed([[-1, one]], minus_one="class") == [(0, 0, (-1,)), (0, 1, (1,))]


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ([["a", "b"], ["a", 1]], "Row 0, column '0', of votes has the text 'a', but row 1, col"),
        ([0, 1, 0.5], "continuous. Row 2 of votes has 0.5"),
        ([0, np.inf], "continuous. Row 1"),
        (np.full((3, 2), -1), "no vote in any row"),
        ([None, ""], "no vote in any row"),
        (np.zeros((2, 2, 2)), "3 dimensions"),
        (["a", {"a": 1}], "Row 1 of votes has the mapping"),
        (sparse.eye(3), "from_long"),
        (LONG, "from_long"),
        (pd.DataFrame([["a", "b"]], columns=["p", "p"]), "two columns for the source 'p'"),
        ({"p": ["a", "b"] * 15, "key": [f"k{row}" for row in range(30)]}, "Column 'key'"),
        (encode_labels(["a|b", "b", "c"]), "AutoPL"),
        (np.eye(3)[np.arange(30) % 3], "AutoPL"),
        (np.array([[2, 1, 0], [0, 0, 3]] * 10), r"cat\|cat\|dog"),
    ],
)
def test_bad_votes_are_refused(table, message):
    with pytest.raises(ValueError, match=message):
        read_votes(table)


def test_candidates_as_numbers_are_doubted_but_votes_on_two_classes_are_not():
    random = np.random.default_rng(0)
    candidates = np.eye(5, dtype=int)[random.integers(5, size=200)] | (
        random.random((200, 5)) < 0.2
    )
    with pytest.warns(DataWarning, match="AutoPL"):
        read_votes(candidates)
    assert read_votes(pd.DataFrame(candidates).astype("category")).classes.tolist() == [0, 1]
    for n_sources in 3, 40:
        votes = (random.random((200, 1)) < 0.5) ^ (random.random((200, n_sources)) < 0.3)
        assert read_votes(votes).classes.tolist() == [False, True]
        assert read_votes(votes.astype(int)).counts.min() == n_sources


@pytest.mark.parametrize("dense_cells", [0, 2**28])
def test_a_long_table_keeps_its_votes_in_any_slice(monkeypatch, dense_cells):
    monkeypatch.setattr(vote_cells, "_DENSE_CELLS", dense_cells)
    random = np.random.default_rng(0)
    rows, sources = np.divmod(random.permutation(400 * 50)[:600], 50)
    labels = random.integers(200, size=600)
    frame = from_long(pd.DataFrame({"id": rows, "source": sources, "label": labels}), range(400))
    assert isinstance(frame.dtypes[0], pd.SparseDtype) == (not dense_cells)
    chosen = random.permutation(400)[:300].tolist()
    expected = Counter(
        (chosen.index(row), source, (label,))
        for row, source, label in zip(rows, sources, labels, strict=True)
        if row in chosen
    )
    assert Counter(listed(frame.iloc[chosen])) == expected


@pytest.mark.parametrize("dense_cells", [0, 2**28])
def test_a_data_set_notices_changed_votes_without_filling_in_the_blanks(monkeypatch, dense_cells):
    monkeypatch.setattr(vote_cells, "_DENSE_CELLS", dense_cells)
    monkeypatch.delattr(pd.arrays.SparseArray, "_cmp_method")
    table = pd.DataFrame({"id": list("xxyyzz"), "source": list("pqprqr"), "label": list("aabbab")})
    data = datasets.load(table)
    read, frame = data.annotations, data.votes
    assert data.annotations is read
    other = from_long(table.assign(label=list("aabbba")))
    moved = from_long(table.assign(source=list("pqqrpr")))
    for changed in other, moved, frame[["p", "q"]], frame.rename(columns={"p": "s"}):
        data.votes = changed
        assert data.annotations is not read
        assert listed(data.annotations) == listed(changed)


def test_the_frame_of_votes_is_made_only_for_those_who_ask(monkeypatch):
    table = pd.DataFrame({"id": list("xxyyzz"), "source": list("pqprqr"), "label": list("aabbab")})
    with monkeypatch.context() as patch:
        patch.delattr(Annotations, "to_frame")
        data, emptied = datasets.load(table), datasets.load(table)
        assert Workflow(data).disambiguate().answers["label"][:2].tolist() == ["a", "b"]
        read, emptied.votes = data.annotations, None
        assert (emptied.votes, emptied.annotations.kind) == (None, "candidates")
        other = replace(data, votes=pd.DataFrame({"s": list("bbb")}))
        assert other.annotations.source_names.tolist() == ["s"]
    data.ids = data.ids[:1]  # the frame has the ids that were read
    expected = table.pivot(index="id", columns="source", values="label")
    assert data.votes.astype(object).fillna("").to_dict() == expected.fillna("").to_dict()
    assert data.votes is data.votes
    assert data.annotations is read


def test_the_last_of_many_repeated_votes_counts():
    random = np.random.default_rng(0)
    sizes = {"id": 40, "source": 5, "label": 3}
    table = pd.DataFrame({name: random.integers(size, size=600) for name, size in sizes.items()})
    table = "x" + table.astype(str)
    final = table.groupby(["id", "source"])["label"].transform("last")
    is_changed = (table["label"] != final).to_numpy()
    with pytest.warns(datasets.DataWarning, match=rf"Row {is_changed.argmax() + 1} of") as caught:
        data = datasets.load(table)
    assert f"({is_changed.sum()} such votes" in str(caught[0].message)
    votes, last = data.annotations, table.drop_duplicates(["id", "source"], keep="last")
    assert any(f"{len(table) - len(last) - is_changed.sum()} left out" in one for one in data.notes)
    found = data.ids[votes.rows], votes.source_names[votes.sources], votes.classes[votes.choices]
    assert sorted(zip(*found, strict=True)) == sorted(last.itertuples(index=False, name=None))


def test_a_long_table_may_hold_sets_and_blanks():
    table = LONG.assign(label=[["a", "b"], " ", {"b"}, None])
    assert listed(from_long(table, list("zyx"))) == [
        (0, 1, ("b",)),
        (2, 0, ("a", "b")),
    ]


@pytest.mark.parametrize(
    ("table", "ids", "message"),
    [
        (LONG, [1, 2], "No id matches"),
        (LONG, "xyz", "Row 3 of table has the id 'w'.*isin"),
        (LONG, "xzwx", "ids has 'x' in row 3"),
        (LONG.assign(source=["p", None, "q", "p"]), "xzw", "Row 1 of table has no source"),
        (LONG.rename(columns={"source": "worker"}), "xzw", "'worker'.*Rename"),
    ],
)
def test_bad_long_tables_are_refused(table, ids, message):
    with pytest.raises(ValueError, match=message):
        from_long(table, list(ids))


def test_equal_repeats_count_once_and_of_unequal_ones_the_last():
    table = pd.DataFrame({"id": list("zzzyz"), "source": list("pqppq"), "label": list("aaabb")})
    assert from_long(table[:4]).to_dict("index")["z"] == {"p": "a", "q": "a"}
    with pytest.warns(DataWarning, match=r"Row 1 is a vote that its source changed later \(1 such"):
        votes = from_long(table)
    assert votes.index.tolist() == ["z", "y"]
    assert votes.loc["z"].tolist() == ["a", "b"]
    with pytest.raises(ValueError, match="Row 3 of table has no id"):
        from_long(table.replace({"y": None}))


def test_votes_that_have_been_read_do_not_warn_again():
    frame = pd.DataFrame({"p": ["a", "b", "NA"]})
    with pytest.warns(DataWarning, match="'NA' is read as a label"):
        votes = read_votes(frame)
    assert read_votes(votes[1:]).classes.tolist() == ["NA", "b"]


def test_verified_labels():
    names, numbers = np.array(["cat", "dog"]), np.array([0, 3])
    assert read_verified(["dog", None, "", NAN, " Cat"], 5, names).tolist() == [1, -1, -1, -1, 0]
    assert read_verified([3.0, NAN, -1, "0"], 4, numbers).tolist() == [1, -1, -1, 0]
    assert read_verified([None, None], 2, names).tolist() == [-1, -1]
    for verified, message in [
        ([None, "dogg"], "Row 1 of verified has 'dogg'.*Did you mean 'dog'"),
        ([None, "cat|dog"], "Row 1 .* the one true label"),
        (["cat"], "there are 2 rows"),
    ]:
        with pytest.raises(ValueError, match=message):
            read_verified(verified, 2, names)
