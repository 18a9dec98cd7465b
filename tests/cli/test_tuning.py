import json
import re
from pathlib import Path

from ambilearn import datasets, experiment, load_model
from ambilearn.experiment._run import search
from ambilearn.partial import IPAL
from tests.cli.running import run

WINE = "wine.csv --labels grape --id bottle --truth truth"


def test_evaluate_tunes_as_the_class_does_and_set_pins_even_a_default(wine):
    line = f"evaluate {WINE} --method ipal --tune --set n_neighbors=10 --folds 2 --seed 4"
    data = datasets.load("wine.csv", labels="grape", id="bottle", truth="truth")
    tuned = experiment.Tuned(IPAL(random_state=4), pinned=["n_neighbors"], random_state=4)
    expected = experiment.evaluate(tuned, data, cv=2, random_state=4)
    result = json.loads(run(f"{line} --json").stdout)
    assert result["tuned"] == expected.attrs["tuned"]
    assert list(result["tuned"][0]) == ["propagation"]
    assert result["metrics"]["accuracy"]["folds"] == expected["accuracy"].tolist()
    assert re.search(r"fold +propagation", run(line).stdout)


def test_fit_saves_the_chosen_values(wine, monkeypatch):
    monkeypatch.setattr(search, "choose", lambda scores: len(scores) - 1)  # not the defaults
    result = run(f"fit {WINE} --method ipal --tune -o wine.model")
    method = load_model("wine.model")[-1]
    assert (method.n_neighbors, method.propagation) == (20, 0.95)
    assert "Tuned: n_neighbors=20, propagation=0.95" in result.stdout
    run("predict wine.model wine.csv -o out.csv")


def test_an_automatic_learner_has_nothing_to_tune(wine):
    assert "AutoPL chooses its own settings" in run(f"fit {WINE} --tune -o wine.model").stderr


def test_compare_tunes_around_a_sweep_on_instance_dependent_candidates(wine):
    wine.assign(cellar=["north", "south"] * 89).to_csv("wine.csv", index=False)
    line = (
        "compare wine.csv --labels truth --id bottle --ignore grape --methods ipal,plknn --tune "
        "--sweep ipal.n_neighbors=10 --p 0.3,0.6 --instance-dependent --folds 2 --jobs 1 "
        "--checkpoint kept"
    )
    result = json.loads(run(f"{line} --json").stdout)
    assert {(row["method"], row["parameter"]) for row in result["tuned"]} == {
        ("ipal(n_neighbors=10)", "propagation"),
        ("plknn", "n_neighbors"),
    }
    assert result["summary"][0]["setting"] == "p=0.3, r=1, instance_dependent=True"
    assert sum(result["ranking"]["mean_ranks"].values()) == 3
    shown = run(f"{line} --transpose -o table.tex").stdout
    assert "2 shuffled folds. The seed was 0." in shown
    assert "settings of one data set" in shown
    assert "\nplknn & " in Path("table.tex").read_text().partition(r"\end{table}")[0]


def test_methods_shows_the_grid():
    assert re.search(r"ridge +0.05 +0.005, 0.05, 0.5", run("methods plsrd").stdout)
