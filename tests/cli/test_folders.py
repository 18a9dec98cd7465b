"""The commands on a folder of Parquet parts. The same table as one file is the oracle."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from dask.callbacks import Callback

from ambilearn import datasets
from tests.auto.rows.problems import (
    CLASSES,
    blobs,
    candidates_of,
    names_of,
    read_parts,
    table_of,
    tags_of,
    votes_of,
    write_parts,
)
from tests.cli.running import read_answers, run

pytestmark = pytest.mark.usefixtures("in_turn")

QUICK = "--set scaling=standard --set n_landmarks=100"
X, TRUTH, CHANCES = blobs(240)
X, TRUTH, CHANCES = (values[np.argsort(TRUTH, kind="stable")] for values in (X, TRUTH, CHANCES))
EDGES = [20, 20, 30, 150]  # one class; no row; the rows with blanks; the rest


def both(table, line, options=""):
    """Run a command on the parts and on one file. Return their JSON, and their answers."""
    write_parts(table, "parts", EDGES)
    table.to_parquet("whole.parquet")
    results = [
        json.loads(run(f"{line} {source} {options} --json -o {output}").stdout) | {"output": ""}
        for source, output in (("parts", "out"), ("whole.parquet", "out.csv"))
    ]
    return results, read_parts("out"), read_answers("out.csv")


def birds():
    names = names_of(candidates_of(TRUTH, 0.15))
    names[:20], names[20:30] = "A", None
    table = table_of(X, labels=names, site=np.where(TRUTH > 3, "bog", "wood"))
    table.loc[20:29, ["f1", "site"]] = None
    return table


def test_disambiguate_reads_parts_as_it_reads_one_file():
    table = birds().assign(truth=CLASSES[TRUTH])
    results, found, expected = both(table, "disambiguate", f"--truth truth {QUICK}")
    pd.testing.assert_frame_equal(found, expected)
    accuracies = [one.pop("disambiguation_accuracy") for one in results]
    assert accuracies[0] == pytest.approx(accuracies[1])
    assert results[0] == results[1]
    assert sorted(path.name for path in Path("out").iterdir())[0] == "part.10.csv"


@pytest.mark.parametrize("signs", [False, True])
def test_votes_in_parts_that_lack_a_source_or_any_vote(signs):
    votes = votes_of(TRUTH, [0.7, 0.8, 0.9], 0.8).astype(float)
    votes[:20] = 0
    if signs:  # the first part then has only -1, which is a class
        votes = np.where(votes < 0, np.nan, np.where(votes < 3, -1, 1))
    votes[20:30] = votes[150:, 2] = np.nan
    table = table_of(X, p=votes[:, 0], q=votes[:, 1], r=votes[:, 2], id=np.arange(240) + 7)
    results, found, expected = both(table, "disambiguate", f"--vote-columns p,q,r {QUICK}")
    pd.testing.assert_frame_equal(found, expected)
    assert results[0] == results[1]


def test_complete_ranks_each_part_or_the_top_of_all():
    tags = tags_of(CHANCES, 0.8)
    tags[20:30] = np.where(tags[20:30] == 1, 1, np.nan)  # in this part alone, no cell is 0
    table = table_of(X, **dict(zip(CLASSES, tags.T, strict=True))).set_axis(
        np.arange(240)[::-1] * 3
    )
    options = f"--label-columns a:f --method auto {QUICK}"
    results, found, expected = both(table, "complete", options)
    assert results[0] == results[1]
    order = ["id", "label"]
    pd.testing.assert_frame_equal(
        *(one.sort_values(order, ignore_index=True) for one in (found, expected)), atol=1e-5
    )
    run(f"complete parts {options} --top 5 -o top --suspect false")
    pd.testing.assert_frame_equal(read_answers("top/top.csv"), expected[:5], atol=1e-5)
    assert len(read_answers("false/top.csv")) == 5


def test_a_model_from_parts_predicts_parts_and_files_alike():
    write_parts(birds(), "training", EDGES)
    assert "240 rows, 6 labels" in run(f"fit training {QUICK} -o model").stdout
    assert "AutoPL" in run("info model").stdout
    results, found, expected = both(birds(), "predict model", "--labels labels --scores")
    pd.testing.assert_frame_equal(found, expected, atol=1e-5)
    assert results[0] == results[1]
    assert np.mean(found["label"].str.lower() == CLASSES[TRUTH]) > 0.85


@pytest.mark.parametrize("sample_rows", [240, 10])
def test_a_bad_cell_is_named_by_its_part_and_row(monkeypatch, sample_rows):
    monkeypatch.setattr("ambilearn.datasets._reading_parts._SAMPLE_ROWS", sample_rows)
    table = birds()
    table.loc[152, "f2"] = np.inf
    write_parts(table, "parts", EDGES)
    message = run("disambiguate parts -o out", status=2).stderr
    assert "part.12.parquet: Row 3 of column 'f2' is infinite" in message
    assert [path.name for path in Path().iterdir()] == ["parts"]


def test_a_warning_of_many_parts_is_given_once():
    table = table_of(X, labels=CLASSES[TRUTH])
    table.loc[::7, "f0"] = None
    write_parts(table, "parts", EDGES)
    with pytest.warns(datasets.DataWarning) as heard:
        datasets.ParquetFolder("parts").load()
    [message] = [str(one.message) for one in heard if "blank feature" in str(one.message)]
    assert message.startswith("part.8.parquet: 3 blank feature cells")
    assert message.endswith("such a warning: 3.")


def test_only_a_few_parts_are_held_at_a_time():
    held = []

    class Counting(Callback):
        def _posttask(self, key, result, graph, state, worker):
            held.append(sum(isinstance(one, datasets.Dataset) for one in state["cache"].values()))

    rows, truth, _ = blobs(2400)  # more than the sample, so that every kind of pass runs
    write_parts(table_of(rows, labels=CLASSES[truth]), "parts", range(200, 2400, 200))
    with Counting():
        run(f"disambiguate parts {QUICK} -o out")
    assert 0 < max(held) <= 4


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("fit parts --bag site -o out", "cannot be read with --bag"),
        ("fit parts --method plsrd -o out", "plsrd needs all rows in one place"),
        ("disambiguate parts --set mode=exact -o out", "cannot honour mode"),
        ("disambiguate parts --task multilabel -o out", "In multilabel data all labels apply"),
        ("disambiguate parts -o one.csv", "go into a new folder"),
        ("disambiguate parts -o parts", "a new folder"),
        ("disambiguate parts -o parts/out", "would lie among the parts"),
        ("fit . -o out", "holds folders"),
    ],
)
def test_what_cannot_be_done_by_parts_is_refused(line, message):
    write_parts(birds(), "parts", [])
    Path("one.csv").write_text("id,truth\n")
    assert message in run(line, status=2).stderr
    assert sorted(path.name for path in Path().iterdir()) == ["one.csv", "parts"]
