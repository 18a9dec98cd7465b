import json

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_blobs

from ambilearn import datasets
from ambilearn.multilabel import EMC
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
    assert "Fitted EMC" in run(line).stdout
    assert "id 'p2.jpg' has a blank" in run(f"{line} --method lift", status=2).stderr


def test_complete_writes_the_suggestions_of_emc_by_id(photos):
    photos.loc[photos.index[photos["tags"] == "sea|sand"][:4], "tags"] = "sea"
    photos.to_csv("photos.csv", index=False)
    run("complete photos.csv --labels tags --id file --top 3 -o out.csv")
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
    result = json.loads(run(f"evaluate {options} --folds 3 --json").stdout)
    assert result["metrics"][measure]["mean"] > 0.9
