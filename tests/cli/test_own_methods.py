"""--method package.module:Class, and --debug."""

import json
import os
import sys
from pathlib import Path

import numpy as np
import pytest

from tests.cli.running import OWN_METHOD, read_answers, run, start

WINE = "wine.csv --labels grape --id bottle --truth truth"
OTHERS = """
class Hookless(PartialLabelModel):
    pass

class Plain:
    pass

class Needy(Means):
    def __init__(self, power):
        self.power = power

class Buggy(Means):
    def _decide(self, X):
        return {}["\\x1b[2Jgone"]

class Grouped(Means):
    def fit(self, X, y, groups=None):
        np.save("groups.npy", np.unique(groups, return_counts=True)[1])
        return super().fit(X, y)
"""


@pytest.fixture(autouse=True)
def _own_module(wine, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    Path("mine.py").write_text(OWN_METHOD + OTHERS)
    Path("broken.py").write_text("1 / 0")
    yield
    sys.modules.pop("mine", None)


def test_an_own_method_runs_in_every_command(wine):
    run(f"disambiguate {WINE} --method mine:Means --set power=2 -o out.csv")
    assert np.mean(read_answers("out.csv")["label"] == wine["truth"]) > 0.9
    result = json.loads(run(f"evaluate {WINE} --method mine:Means --folds 2 --json").stdout)
    assert (result["method"], result["task"]) == ("mine:Means", "partial")
    assert result["metrics"]["accuracy"]["mean"] > 0.85
    assert "power" in run("methods mine:Means").stdout


def test_worker_processes_find_a_module_in_the_current_folder():
    line = f"compare {WINE} --methods mine:Means,plknn --sweep mine:Means.power=1,3 --folds 2"
    result = json.loads(
        start(f"{line} --set PL-KNN.n_neighbors=3 --jobs 2 --json").communicate()[0]
    )
    assert not result["failures"]
    methods = [row["method"] for row in result["summary"]]
    assert methods == ["mine:Means(power=1)", "mine:Means(power=3)", "plknn"]


def test_a_plain_classifier_serves_as_a_baseline_where_labels_are_not_ambiguous():
    method = "--method sklearn.naive_bayes:GaussianNB --folds 2"
    line = f"evaluate wine.csv --labels truth --id bottle --ignore grape --task multiclass {method}"
    assert json.loads(run(f"{line} --json").stdout)["metrics"]["accuracy"]["mean"] > 0.9
    assert "partial.PLWrapper" in run(f"evaluate {WINE} {method}", status=2).stderr


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("evaluate --method absent:Means", "No module named 'absent'"),
        ("evaluate --method broken:Means", "Cannot import broken: ZeroDivisionError"),
        ("evaluate --method mine.py:Means", "that is mine:Mine"),
        ("evaluate --method mine:Mean", "no class Mean. Its estimators are: PartialLabelModel, Me"),
        ("evaluate --method mine:Plain", "lacks fit, predict"),
        ("evaluate --method mine:Hookless", "Add the method _fit"),
        ("compare --methods plknn,mine:Hookless", "Add the method _fit"),
        ("evaluate --method mine:Needy", "Give each parameter a default"),
        ("compare --methods plknn --set mine:Means.power=2", "not among plknn"),
        ("fit --method mine:Buggy -o out.model", "cannot go into a model file"),
        ("fit --method plecoc --set estimator=sklearn.svm:SVC -o out.model", "SVC cannot go into"),
        ("complete --method mine:Means -o out.csv", "does not complete labels"),
    ],
)
def test_a_bad_method_is_named_before_the_work(command, message):
    result = run(f"{command} wine.csv --labels grape --id bottle --ignore truth", status=2)
    [line] = result.stderr.splitlines()
    assert message in line
    assert not [name for name in os.listdir() if name.startswith(("out", ".ambi"))]


def test_debug_shows_the_traceback_before_or_after_the_command():
    line = f"evaluate {WINE} --method mine:Buggy"
    quiet = run(line, status=1).stderr
    assert "Add --debug" in quiet
    assert "Traceback" not in quiet
    for loud in f"--debug {line}", f"{line} --debug":
        assert 'mine.py", line' in run(loud, status=1).stderr
    assert "Traceback" in run("evaluate --set depth=3 --debug", status=2).stderr
    compared = run(f"compare {WINE} --methods plknn,mine:Buggy --folds 2 --jobs 1 --debug")
    assert compared.stderr.count("Traceback") == 1


def test_group_is_passed_to_a_method_that_takes_it_and_else_said_to_do_nothing(wine):
    wine.assign(cellar=np.arange(178) // 100).to_csv("wine.csv", index=False)
    line = f"disambiguate {WINE} --group cellar -o out.csv --method"
    assert "takes no groups" not in run(f"{line} mine:Grouped").stderr
    assert np.load("groups.npy").tolist() == [100, 78]
    assert "plknn takes no groups" in run(f"{line} plknn").stderr
    assert "plknn takes no groups" in run(f"{line} plknn".replace("disambiguate", "fit")).stderr
