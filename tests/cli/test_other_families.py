import json

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_blobs

from ambilearn import datasets, load_model
from ambilearn.multilabel import EMC, AutoMultiLabel
from tests.cli.running import read_answers, run

TOPICS = np.array(["sea|sand", "snow|peak", "tree"])


@pytest.fixture
def photos():
    X, topic = make_blobs(90, 4, centers=3, random_state=0)
    table = pd.DataFrame(X).add_prefix("x").assign(tags=TOPICS[topic])
    table.insert(0, "file", [f"p{number}.jpg" for number in range(90)])
    table.to_csv("photos.csv", index=False)
    return table


def as_sets(cells):
    return [set(cell.split("|")) for cell in cells]


def test_multi_label_fit_predict_and_evaluate(photos):
    options = "photos.csv --labels tags --id file"
    run(f"fit {options} --task multilabel -o tags.model")
    run("predict tags.model photos.csv -o out.csv")
    assert as_sets(read_answers("out.csv")["label"]) == as_sets(photos["tags"])
    result = json.loads(run(f"evaluate {options} --method mlknn --folds 3 --json").stdout)
    assert result["task"] == "multilabel"
    assert result["metrics"]["average_precision"]["mean"] > 0.95


def test_an_unlabelled_row_gets_a_method_that_accepts_it(photos):
    photos.loc[2, "tags"] = ""
    photos.to_csv("photos.csv", index=False)
    line = "fit photos.csv --labels tags --id file --task multilabel -o tags.model"
    assert "Fitted AutoMultiLabel" in run(line).stdout
    assert "Fitted EMC" in run(f"{line} --method emc --set random_state=1").stdout
    assert "id 'p2.jpg' has a blank" in run(f"{line} --method lift", status=2).stderr


def test_complete_writes_the_suggestions_of_emc_by_id(photos):
    photos.loc[photos.index[photos["tags"] == "sea|sand"][:4], "tags"] = "sea"
    photos.to_csv("photos.csv", index=False)
    run("complete photos.csv --labels tags --id file --method emc --top 3 -o out.csv")
    X, Y = photos.filter(like="x"), datasets.encode_labels(photos["tags"])
    answers, expected = read_answers("out.csv"), EMC(random_state=0).fit(X, Y).complete(X, Y, top=3)
    assert list(answers) == ["id", "label", "score"]
    assert answers["id"].tolist() == photos["file"][expected["row"]].tolist()
    assert answers["label"].tolist() == expected["label"].tolist()
    np.testing.assert_allclose(answers["score"], expected["score"], atol=1e-5)


@pytest.mark.parametrize(("task", "measure"), [("miml", "auc"), ("multi-instance", "accuracy")])
def test_bags_get_one_answer_each(photos, task, measure):
    if task == "multi-instance":
        photos["tags"] = np.where(photos["tags"] == "tree", "tree", "none")
    photos = photos.sort_values("tags", ignore_index=True)
    photos["file"] = [f"album {number // 3}" for number in range(90)]
    photos.to_csv("albums.csv", index=False)
    options = f"albums.csv --labels tags --bag file --task {task}"
    run(f"fit {options} -o albums.model")
    run("predict albums.model albums.csv -o out.csv")
    answers, bags = read_answers("out.csv"), photos.drop_duplicates("file")
    assert answers["id"].tolist() == bags["file"].tolist()
    assert as_sets(answers["label"]) == as_sets(bags["tags"])
    paper = "mimlsvm" if task == "miml" else "subcod"
    for method, name in (f"--method {paper}", paper), ("", "automiml"):
        result = json.loads(run(f"evaluate {options} {method} --folds 3 --json").stdout)
        assert result["method"] == name
        assert result["metrics"][measure]["mean"] > 0.9
    line = f"compare {options} --methods auto,{paper} --set auto.mode=exact"
    result = json.loads(run(f"{line} --measure {measure} --folds 2 --jobs 1 --json").stdout)
    assert (result["reference"], result["failures"]) == ("automiml", [])


TAGS = "photos.csv --labels tags --id file"


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("fit --task multilabel -o m", "automultilabel"),
        ("fit --task multilabel -o m --set random_state=2", "automultilabel"),
        ("fit --task multilabel -o m --method lift --set C=2", "lift"),
        ("fit -o m --set random_state=2", "autopl"),
        ("complete -o out.csv --set random_state=2", "automultilabel"),
        ("complete -o out.csv --method emc --set random_state=2", "emc"),
        ("evaluate --task multilabel --folds 2", "automultilabel"),
        ("evaluate --folds 2", "autopl"),
    ],
)
def test_the_method_is_automatic_unless_it_is_named(photos, line, expected):
    assert json.loads(run(f"{line} {TAGS} --json").stdout)["method"] == expected


def test_predict_writes_the_score_of_each_tag(photos):
    run(f"fit {TAGS} --task multilabel -o m")
    run("predict m photos.csv --scores -o out.csv")
    answers, model = read_answers("out.csv"), load_model("m")
    assert isinstance(model[-1], AutoMultiLabel)
    assert list(answers) == ["id", "label", *(f"score:{tag}" for tag in model.classes_)]
    np.testing.assert_allclose(answers.iloc[:, 2:], model.predict_proba(photos), atol=1e-6)


@pytest.mark.parametrize("unit", ["--id", "--bag"])
def test_complete_finds_a_missing_tag_and_a_false_one(photos, unit):
    lacking, mistaken = photos.index[photos["tags"] == "sea|sand"][:2]
    photos.loc[[lacking, mistaken], "tags"] = ["sea", "sea|sand|tree"]
    pd.concat([photos] * (1 + (unit == "--bag"))).to_csv("photos.csv", index=False)
    line = f"complete photos.csv --labels tags {unit} file --top 1 -o out.csv --suspect"
    run(f"{line} false.csv")
    assert read_answers("out.csv").iloc[0, :2].tolist() == [photos["file"][lacking], "sand"]
    assert read_answers("false.csv").iloc[0, :2].tolist() == [photos["file"][mistaken], "tree"]
    assert "emc does not suspect" in run(f"{line} f.csv --method emc", status=2).stderr
    assert "the same file" in run(f"{line} ./out.csv", status=2).stderr


def test_bags_with_candidates_go_to_their_automatic_learner():
    X, kind = make_blobs(120, 3, centers=3, shuffle=False, random_state=0)
    names, bag = np.array(list("abc")), np.arange(120) // 2
    candidates = [f"{names[k]}|{names[k - 1 - b % 2]}" for k, b in zip(kind, bag, strict=True)]
    table = pd.DataFrame(X).add_prefix("x").assign(bag=bag, labels=candidates, truth=names[kind])
    table.to_csv("bags.csv", index=False)
    line = "bags.csv --labels labels --bag bag --truth truth --json"
    found = json.loads(run(f"disambiguate {line} -o out.csv").stdout)
    assert (found["method"], found["disambiguation_accuracy"]) == ("automipl", 1)
    found = json.loads(run(f"evaluate {line} --task mipl --folds 2").stdout)
    assert found["metrics"]["accuracy"]["mean"] > 0.9
    run(f"fit {line} --task mipl -o m")
    run("predict m bags.csv --labels labels -o new.csv")
    assert read_answers("new.csv")["label"].tolist() == names[kind[::2]].tolist()
