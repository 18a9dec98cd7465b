"""Folders in which one part alone does not show what the whole table means."""

import warnings
from pathlib import Path

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest

from ambilearn.datasets import DataWarning, ParquetFolder, _reading_parts, _survey
from tests.auto.rows.problems import read_parts
from tests.cli.running import run

pytestmark = pytest.mark.usefixtures("in_turn")


def folder(*parts):
    Path("parts").mkdir()
    random = np.random.default_rng(0)
    for number, part in enumerate(map(pd.DataFrame, parts)):
        part.assign(x=random.normal(size=len(part))).to_parquet(f"parts/{number}.parquet")
    return ParquetFolder("parts")


def ids_of(parts, **options):
    data = parts.load(**options)
    return [str(one) for ids in parts.map(lambda _, own: own.ids, data.parts) for one in ids]


def test_a_part_of_empty_lists_has_no_tags_and_a_blank_one_has_unknown_tags():
    parts = folder({"labels": [["a"], ["b"]]}, {"labels": [[], []]}, {"labels": [None]})
    found = parts.load(task="multilabel").Y.compute()
    np.testing.assert_array_equal(found, [[1, 0], [0, 1], [0, 0], [0, 0], [np.nan, np.nan]])


@pytest.mark.parametrize(
    ("first", "second", "names", "row"),
    [([1, 0], [0, 1], ["0", "1"], [0, 1]), ("[a, b]", "[a]", ["a", "b"], [1, 0])],
)
def test_a_part_reads_its_cells_as_the_whole_table_does(monkeypatch, first, second, names, row):
    monkeypatch.setattr(_reading_parts, "_SAMPLE_ROWS", 3)
    data = folder({"labels": [first] * 500}, {"labels": [second]}).load(task="multilabel")
    assert (data.label_names, data.Y.compute().iloc[-1].tolist()) == (names, row)


def test_a_notation_that_only_one_part_shows_holds_for_all(monkeypatch):
    monkeypatch.setattr(_reading_parts, "_SAMPLE_ROWS", 2)
    data = folder(*({"labels": ["a", "b"] * 200 + [last]} for last in ("[a, b]", "[a]"))).load()
    assert data.label_names == ["a", "b"]


@pytest.mark.parametrize(("last", "blank"), [(0, np.nan), (None, 0)])
def test_a_zero_in_one_part_makes_the_blanks_of_all_unknown(monkeypatch, last, blank):
    monkeypatch.setattr(_reading_parts, "_SAMPLE_ROWS", 2)
    parts = folder(*({"p": [1] * 200, "q": [1, None] * 99 + [1, end]} for end in (1, last)))
    found = parts.load(label_columns="p,q", task="multilabel").Y.compute()
    np.testing.assert_array_equal(found["q"].iloc[[1, 201]], [blank, blank])


def test_a_source_that_holds_tallies_in_one_part_does_so_in_all():
    parts = folder({"rp": ["a|a|b", "b"], "rq": ["a", "a|b"]}, {"rp": ["a|b"]})
    tallies = parts.load(vote_columns="r*").map(lambda part: part.annotations.tallies())
    assert np.vstack(tallies).tolist() == [[3, 1], [0.5, 1.5], [1, 1]]


@pytest.mark.parametrize(
    ("columns", "options"),
    [
        (["ta", "tb"], {"label_columns": "t*"}),
        (["ta", "tc", "tb"], {"label_columns": "ta:tc"}),
        (["ta", "tc", "tb"], {"vote_columns": "ta:tc"}),
    ],
)
def test_a_pattern_or_a_range_must_find_the_same_columns_in_each_part(columns, options):
    table = pd.DataFrame(np.eye(3, dtype=int), columns=["ta", "tb", "tc"])
    with pytest.raises(ValueError, match=r"finds 't[bc]' in 0\.parquet, but not in 1\.parquet"):
        folder(table, table[columns]).load(**options)


def test_a_source_of_votes_may_be_absent_from_a_part():
    parts = folder({"ra": ["a", "b"], "rb": ["a", "b"]}, {"ra": ["b", "a"]})
    assert parts.load(vote_columns="r*").votes.compute().count().tolist() == [4, 2]


@pytest.mark.parametrize("sample_rows", [40, 2])
def test_the_truth_may_be_known_in_one_part_only(monkeypatch, sample_rows):
    monkeypatch.setattr(_reading_parts, "_SAMPLE_ROWS", sample_rows)
    labels = ["a", "b", "a|b", "b"] * 5
    folder({"labels": labels, "t": [None] * 19 + ["b"]}, {"labels": labels, "t": None})
    shown = run("disambiguate parts --truth t -o out --set scaling=standard").stdout
    assert "100.0% of the true labels were recovered (1 are known)" in shown
    Path("parts/0.parquet").unlink()
    assert "blank in every row" in run("disambiguate parts --truth t -o new", status=2).stderr


@pytest.mark.parametrize("compared", [1000, 100])
def test_ids_that_repeat_across_parts_make_groups(monkeypatch, compared):
    monkeypatch.setattr(_reading_parts, "_SAMPLE_ROWS", 4)
    monkeypatch.setattr(_survey, "_COMPARED_IDS", compared)
    starts = 0, 200, 150
    parts = folder(*({"labels": ["a", "b"] * 100, "id": range(n, n + 200)} for n in starts))
    with pytest.warns(DataWarning, match=r"parts: The same id stands in several rows for 200 ids"):
        groups = parts.load().groups.compute()
    assert groups.tolist() == [str(n + row) for n in starts for row in range(200)]
    Path("parts/2.parquet").unlink()
    assert len(set(ids_of(ParquetFolder("parts")))) == 400


def test_rows_are_numbered_where_dask_has_counted_each_part_from_zero():
    table = pd.DataFrame({"x": [0.3, 0.1], "labels": ["a", "b"]})
    dd.from_delayed([dask.delayed(table), dask.delayed(table.copy())]).to_parquet("parts")
    assert ids_of(ParquetFolder("parts")) == ["1", "2", "3", "4"]
    run("fit parts --set scaling=standard -o model")
    run("predict model parts -o out")
    assert read_parts("out")["id"].tolist() == ["1", "2", "3", "4"]


def test_a_named_index_gives_the_ids_unless_it_is_ignored():
    table = pd.DataFrame({"labels": list("abab")}, pd.Index(list("wxyz"), name="ring"))
    parts = folder(table[:2], table[2:])
    assert ids_of(parts) == list("wxyz")
    assert ids_of(parts, ignore="ring") == ["1", "2", "3", "4"]


def test_warnings_about_columns_with_like_names_are_all_given():
    names = "q1", "q2", *(f"answer to the long question with the number {n}" for n in (1, 2))
    part = {"labels": list("abab")} | {name: ["0.5", "1.5", "2.5", "0.7"] for name in names}
    with warnings.catch_warnings(record=True) as heard:
        warnings.simplefilter("always")
        folder(part, part).load()
    assert [sum(f"{name!r} holds text" in str(one.message) for one in heard) for name in names] == [
        1
    ] * 4


def test_a_folder_with_a_log_of_changes_draws_a_warning():
    folder({"labels": ["a", "b"]})
    Path("parts/_delta_log").mkdir()
    with pytest.warns(DataWarning, match="rows that it has deleted"):
        ParquetFolder("parts")
