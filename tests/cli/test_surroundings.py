"""Pipes, folders and terminals."""

import ast
import json
import logging
import os
from pathlib import Path
from types import SimpleNamespace

import pytest

import ambilearn.cli
from ambilearn.partial import PLKNN
from tests.cli.running import run, start, write_wine

WINE = "wine.csv --labels grape --id bottle --truth truth"
COMPARE = f"compare {WINE} --methods plknn --jobs 1"


@pytest.mark.parametrize(
    "line", [f"{COMPARE} --folds 2", "disambiguate wine.csv --labels grape --method plsrd"]
)
def test_files_are_written_although_nobody_reads_the_output(wine, line):
    reading, writing = os.pipe()
    os.close(reading)
    with start(f"{line} --id bottle -o out.csv", stdout=writing, stderr=writing) as process:
        os.close(writing)
    assert process.returncode == 0
    assert sorted(os.listdir()) == ["out.csv", "wine.csv"]


@pytest.mark.parametrize("other", ["--folds 2", "--folds 4"])
def test_a_run_that_ends_leaves_the_folds_of_another_run(wine, monkeypatch, other):
    fit, calls, kept = PLKNN.fit, [], []

    def meanwhile(model, X, Y):
        calls.append(len(X))
        if len(calls) == 3:
            run(f"{COMPARE} {other} -o short.csv")
            kept.extend(Path().glob(".ambilearn-*/*.json"))
        return fit(model, X, Y)

    monkeypatch.setattr(PLKNN, "fit", meanwhile)
    run(f"{COMPARE} --folds 4 -o long.csv")
    assert len(kept) >= 2
    assert sorted(os.listdir()) == ["long.csv", "short.csv", "wine.csv"]


def test_compare_runs_in_a_folder_that_cannot_be_written(wine, monkeypatch, tmp_path_factory):
    def refuse(*_, **__):
        raise OSError(30, "Read-only file system")

    report = tmp_path_factory.mktemp("elsewhere") / "r.csv"
    monkeypatch.setattr(Path, "mkdir", refuse)  # permissions would not stop the superuser
    assert "cannot be resumed" in run(f"{COMPARE} --folds 2 -o {report}").stderr
    assert "plknn" in report.read_text()


@pytest.mark.parametrize("name", ["report.html", "out.json", "out.csv.gz"])
def test_answers_are_not_written_under_the_name_of_another_format(wine, name):
    assert f"so {name} must end in .csv" in run(f"disambiguate {WINE} -o {name}", status=2).stderr


def test_a_file_that_cannot_be_replaced_on_windows_is_refused_before_the_work(wine, monkeypatch):
    def refuse(*_, **__):
        raise PermissionError(13, "Permission denied")

    Path("out.csv").touch()
    monkeypatch.setattr("ambilearn.cli._files.sys", SimpleNamespace(platform="win32"))
    monkeypatch.setattr(Path, "open", refuse)
    assert "open in another program" in run(f"disambiguate {WINE} -o out.csv", status=2).stderr


@pytest.mark.parametrize(("error", "silent"), [(ConnectionError, True), (ValueError, False)])
def test_nothing_is_logged_after_a_scheduler_was_lost(wine, monkeypatch, error, silent):
    def fail(*_, **__):
        raise error("It is gone.")

    monkeypatch.setattr("ambilearn.workflow.cluster", fail)
    try:
        assert run(f"{COMPARE} --scheduler unused", status=2).stderr == "Error: It is gone.\n"
        assert logging.getLogger("asyncio").isEnabledFor(logging.ERROR) != silent
    finally:
        logging.disable(logging.NOTSET)


def test_escapes_in_the_data_never_reach_the_terminal():
    escape = "\x1b]0;title\x07\x9b"
    table = write_wine("wine.csv", ["a", "b", f"c{escape}"]).rename(columns={"hue": f"h{escape}"})
    table.to_csv("wine.csv", index=False)
    table.assign(grape=f"a|z{escape}").to_csv("new.csv", index=False)
    results = [
        run(f"fit {WINE} --method plknn -o m"),
        run("info m"),
        run(f"info {WINE}"),
        run(f"evaluate {WINE} --method plknn --folds 2 --per-class"),
        run("predict m new.csv --labels grape -o out.csv"),
        run("info wine.csv --labels none --debug", status=2),
        run(f"info 'no{escape}file'", status=2),
    ]
    assert "never seen" in results[4].stderr
    assert not set("\x1b\x07\x9b") & set("".join(result.output for result in results))


def test_info_describes_a_model_file(wine):
    run(f"fit {WINE} --method plknn --set n_neighbors=3 -o wine.model")
    found = json.loads(run("info wine.model --json").stdout)
    assert (found["method"], found["task"], found["n_features"]) == ("plknn", "partial", 13)
    assert sorted(found["labels"]) == sorted(set(wine["truth"]))
    assert "n_neighbors=3" in run("info wine.model").stdout
    assert "is a model file, not data" in run("evaluate wine.model", status=2).stderr
    Path("cut.model").write_bytes(Path("wine.model").read_bytes()[:200])
    assert "truncated" in run("info cut.model", status=2).stderr


@pytest.mark.parametrize("task", ["partial", "multilabel"])
def test_info_counts_blank_rows_apart(task):
    Path("pets.csv").write_text("x,pet\n1,cat\n2,\n3,cat|dog\n4,\n5,cat\n")
    found = json.loads(run(f"info pets.csv --labels pet --task {task} --json").stdout)
    assert (found["unlabelled_rows"], found["label_counts"]) == (2, {"cat": 3, "dog": 1})


def test_the_command_line_imports_no_private_name_from_outside():
    for file in Path(ambilearn.cli.__file__).parent.glob("*.py"):
        for node in ast.walk(ast.parse(file.read_text())):
            if isinstance(node, ast.ImportFrom) and node.level != 1:
                names = [*(node.module or "").split("."), *(one.name for one in node.names)]
                assert not [n for n in names if n.startswith("_") and n != "__version__"], file
