"""The review loop on a folder of parts. The same rows in one file are the oracle."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from ambilearn import Workflow, datasets
from tests.auto.rows.problems import read_parts, write_parts
from tests.cli.running import read_answers, run
from tests.cli.test_votes_and_review import answer

QUICK = "--set scaling=standard --set n_landmarks=100"
LABELS = "--labels species --features x*"


@pytest.fixture
def table(trees):
    words = trees.truth.map({"ash": "grey bark", "elm": "rough leaf", "oak": "lobed leaf"})
    table = trees.table.assign(plot=trees.table.index // 4, note=words.to_numpy())
    write_parts(table, "parts", [20, 20, 90])
    table.to_parquet("whole.parquet")
    votes = table.melt("tag", ["p", "q", "r"], "source", "label").rename(columns={"tag": "id"})
    votes.to_csv("votes.csv", index=False)
    return table


@pytest.mark.parametrize(
    "options",
    [
        LABELS,
        "--vote-columns p,q,r --features x*",
        "--votes votes.csv --features x*",
        f"{LABELS} --group plot --set noise=auto",
        "--labels species --features x0,note --text note",
    ],
)
def test_the_commands_give_a_folder_the_sheets_and_answers_of_a_file(trees, table, options):
    results = []
    for source, name, output in ("parts", "a", "out"), ("whole.parquet", "b", "out.csv"):
        line = f"{source} --id tag {options} {QUICK}"
        for sheet, how in (f"{name}1.csv", "--rows 10"), (f"{name}2.csv", "--rows 40 --random"):
            run(f"review {line} {how} -o {sheet}")
            answer(sheet, trees.truth)
            line += f" --verified {sheet}"
        found = json.loads(run(f"disambiguate {line} --accept 0.8 --json -o {output}").stdout)
        assert json.loads(run(f"fit {line} --json -o model").stdout)["audit"] == found["audit"]
        first = [row["id"] for row in found.pop("check_first")]
        results.append(found | {"output": "", "sources": "sources" in found, "first": first})
    assert results[0] == results[1]
    for number in 1, 2:
        sheets = (read_answers(f"{name}{number}.csv") for name in "ab")
        pd.testing.assert_frame_equal(*sheets)
    pd.testing.assert_frame_equal(read_parts("out"), read_answers("out.csv"), atol=1e-5)


def test_in_python_the_answers_of_a_folder_stay_in_parts(trees, table, monkeypatch):
    params = {"scaling": "standard", "n_landmarks": 100}
    folder, file = (
        Workflow(trees.load(source), params=params).verify({"25": "elm", "149": "ash"})
        for source in ("parts", "whole.parquet")
    )
    found, expected = folder.disambiguate(), file.disambiguate()
    assert found.answers.npartitions == 3
    pd.testing.assert_frame_equal(
        found.answers.compute(), expected.answers, check_dtype=False, atol=1e-5
    )
    pd.testing.assert_frame_equal(found.shares, expected.shares)
    found.report("a.html"), expected.report("b.html")
    assert Path("a.html").read_bytes() == Path("b.html").read_bytes()
    monkeypatch.setattr("ambilearn.workflow._disambiguation._REPORTED_ROWS", 50)
    found.report("sample.html")
    assert "rows, a sample of 150" in Path("sample.html").read_text(encoding="utf-8")
    with pytest.raises(ValueError, match=r"Workflow\(data.sample\)"):
        folder.evaluate()
    assert len(Workflow(folder.data.sample, "plknn").evaluate(cv=2)) == 2


@pytest.mark.parametrize("roles", [{"labels": "species"}, {"vote_columns": "p,q,r"}], ids=str)
def test_the_loop_on_a_folder_that_is_larger_than_the_sample_of_the_fit(roles):
    random, names, size = np.random.default_rng(0), np.array(["ash", "elm", "oak"]), 3000
    codes = random.integers(3, size=size)
    table = pd.DataFrame(2 * np.eye(3)[codes] + random.normal(size=(size, 3))).add_prefix("x")
    candidates = (codes[:, None] == np.arange(3)) | (random.random((size, 3)) < 0.4)
    table["species"] = ["|".join(names[row]) for row in candidates]
    for source in "pqr":
        table[source] = names[np.where(random.random(size) < 0.6, codes, random.permutation(codes))]
    table = table.assign(tag=[f"t{row}" for row in range(size)], plot=table.index // 5)
    write_parts(table, "parts", [700, 1900])
    truth, results = pd.Series(names[codes], table["tag"]), []
    for source, name in ("parts", "a"), (table, "b"):
        data = datasets.load(source, id="tag", features="x*", group="plot", **roles)
        job = Workflow(data, params={"n_landmarks": 100, "scaling": "standard"})
        asked = []
        for number, (rows, drawn) in enumerate([(20, False), (60, True), (100, True)]):
            job.review(rows, random=drawn).save(sheet := f"{name}{number}.csv")
            asked += answer(sheet, truth)["id"].tolist()
            job.verify(sheet)
        result = job.disambiguate(accept=0.8)
        answers = result.answers if source is table else result.answers.compute()
        right = answers.set_index("id")["label"] == truth
        assert result.counts["verified_rows"] == len(set(asked)) == 180
        assert right[asked].all()
        assert result.audit.n_rows == (160 if "labels" in roles else 100)  # votes are corrected
        assert result.audit.interval[0] < right.mean() < result.audit.interval[1]
        assert right[answers["accepted"].to_numpy()].mean() > 0.8
        assert result.to_check["id"].tolist() == truth.index[job.review(10).rows].tolist()
        model = job.fit()
        assert model.audit.interval == result.audit.interval
        assert pd.Series(np.asarray(model.method.transduction_) == truth)[asked].all()
        results.append(right.mean())
    assert results[0] == pytest.approx(results[1], abs=0.01)


def test_an_id_that_two_parts_share_finds_no_row(trees):
    write_parts(trees.table.replace({"tag": {"140": "003"}}), "parts", [75])
    with pytest.warns(UserWarning, match="same id"):
        job = Workflow(trees.load("parts"))
    with pytest.raises(ValueError, match="not the id of one row"):
        job.verify({"003": "ash"})
    with pytest.raises(ValueError, match="Data row 141 repeats an id"):
        job.review()


def test_tags_and_predictions_of_a_folder_stay_in_parts(trees, table):
    params = {"scaling": "standard", "n_landmarks": 100}
    found, expected = (
        (job.complete().answers, job.fit().predict(source).answers)
        for source in ("parts", "whole.parquet")
        for job in [Workflow(trees.load(source, task="multilabel"), params=params)]
    )
    for parts, whole in zip(found, expected, strict=True):
        assert parts.npartitions == 3
        tables = (
            t.sort_values(["id", "label"], ignore_index=True) for t in (parts.compute(), whole)
        )
        pd.testing.assert_frame_equal(*tables, check_dtype=False, atol=1e-5)


@pytest.mark.parametrize("features", ["--features x*", "--ignore x*,species,plot,note"])
def test_the_pages_of_a_folder_of_votes_are_those_of_a_file(table, features):
    for source, name in ("parts", "a"), ("whole.parquet", "b"):
        Path(name).mkdir()
        line = f"{source} --id tag --vote-columns p,q,r {features} {QUICK}"
        run(f"review {line} --rows 4 -o {name}/sheet.html")
        run(f"disambiguate {line} -o {name}/out --report {name}/report.html")
    for page in "sheet.html", "report.html":
        assert Path("a", page).read_bytes() == Path("b", page).read_bytes()
