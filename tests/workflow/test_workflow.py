import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.naive_bayes import GaussianNB

from ambilearn import Workflow, datasets, experiment, review, workflow
from ambilearn.partial import PLKNN
from tests.cli.running import read_answers, run


def test_a_mapping_can_be_corrected_and_withdrawn(trees):
    job = Workflow(trees.load(), "plknn").verify({"000": "ASH", 1: "elm"}, {"002": "oak"})
    assert job.disambiguate().answers["label"][:3].tolist() == ["ash", "elm", "oak"]
    result = job.verify(pd.Series({"000": "oak", "002": None})).disambiguate()
    assert (result.answers["label"][0], result.counts["verified_rows"]) == ("oak", 2)


@pytest.mark.parametrize(
    ("answers", "message"),
    [
        ({"999": "ash"}, "has the id '999'.* and the id= that"),
        ({"149": "elmm"}, "Did you mean 'elm'"),
        ({"149": "birch"}, "Those are ash, elm, oak"),
    ],
)
def test_a_slip_is_named_and_adds_nothing(trees, answers, message):
    job = Workflow(trees.load(), "plknn")
    with pytest.raises(ValueError, match=message):
        job.verify({"000": "ash"}, answers)
    assert job.disambiguate().counts["verified_rows"] == 0


def test_a_sheet_is_read_again_and_must_agree_with_other_answers(trees):
    job = Workflow(trees.load(), "plknn")
    first, *_ = trees.ask(job, "a.csv", 5, answered=slice(2))
    assert job.verify("a.csv").disambiguate().counts["verified_rows"] == 2
    pd.read_csv("a.csv", dtype=str).assign(verified="oak").to_csv("a.csv", index=False)
    assert job.verify("a.csv").disambiguate().counts["verified_rows"] == 5
    with pytest.raises(ValueError, match="'elm', but another answer says 'oak'"):
        job.verify({first: "elm"})


@pytest.mark.parametrize("voted", [False, True])
def test_one_rule_says_which_rows_to_check_first(trees, voted):
    job = Workflow(trees.load(voted=voted))
    known = job.review(3).rows
    result = job.verify(trees.truth.iloc[known]).disambiguate()
    expected = [row for row in review.least_sure(result.method) if row not in known][:10]
    assert result.to_check.index.tolist() == job.review(10).rows.tolist() == expected
    result.report("report.html")
    page = Path("report.html").read_text(encoding="utf-8")
    assert list(map(int, re.findall(r'id="row-(\d+)"', page)))[:10] == expected
    shares = result.answers["label"].value_counts(normalize=True)
    assert result.shares["uncorrected"].to_dict() == pytest.approx(shares.to_dict())
    assert (result.sources is not None) == voted


def test_python_and_the_command_line_give_the_same_files(trees):
    trees.table.to_csv("trees.csv", index=False)
    line = "trees.csv --labels species --id tag --features x* --method plknn --set n_neighbors=4"
    run(f"disambiguate {line} -o a.csv"), run(f"fit {line} -o a.model")
    job = Workflow(trees.load("trees.csv"), PLKNN(n_neighbors=4))
    job.disambiguate().save("b.csv"), job.fit().save("b.model")
    pd.testing.assert_frame_equal(read_answers("a.csv"), read_answers("b.csv"))
    run("predict b.model trees.csv --labels species -o a.csv")
    workflow.TrainedModel.load("a.model").predict("trees.csv", labels="species").save("b.csv")
    pd.testing.assert_frame_equal(read_answers("a.csv"), read_answers("b.csv"))


def test_a_model_labels_a_frame_with_blanks_and_its_estimator_stays_unfitted(trees):
    given = PLKNN(n_neighbors=4)
    model = Workflow(trees.load(), given).fit()
    assert not hasattr(given, "classes_")
    with pytest.warns(datasets.DataWarning, match="blank"):
        answers = model.predict(trees.table.assign(x1=np.nan)).answers
    filled = trees.table.filter(like="x").assign(x1=trees.table["x1"].median()).to_numpy()
    assert answers["label"].tolist() == model.method.predict(filled).tolist()
    assert answers["id"].tolist() == trees.table["tag"].tolist()


def test_evaluate_scores_the_method_that_fit_saves(trees):
    job = Workflow(trees.load(), "plknn", 3, params={"n_neighbors": 4})
    saved = job.fit().method
    asked = PLKNN(n_neighbors=4, random_state=3)
    assert saved.get_params() == job.estimator.get_params() == asked.get_params()
    expected = experiment.evaluate(saved, job.data, cv=2, random_state=3)
    pd.testing.assert_frame_equal(job.evaluate(cv=2), expected)


def test_a_plain_classifier_learns_from_plain_labels_and_their_corrections(trees):
    X = trees.table.filter(like="x").to_numpy()
    data = datasets.Dataset(X, datasets.encode_labels(trees.truth), task="multiclass")
    labels = ["ash", *trees.truth[1:]]
    assert labels != trees.truth.tolist()
    model = Workflow(data, GaussianNB()).verify({1: "ash"}).fit().method
    np.testing.assert_allclose(model.theta_, GaussianNB().fit(X, labels).theta_)


def test_a_message_names_arguments_and_its_advice_works(trees):
    with pytest.raises(ValueError, match=r"Pass datasets.load\(...\)"):
        Workflow(trees.table)
    with pytest.raises(ValueError, match=r"verify\(\) gives .* add task='partial'"):
        Workflow(trees.load(task="multilabel")).verify({"000": "ash"})
    Workflow(trees.load(task="partial")).verify({"000": "ash"})
    votes = datasets.load(trees.table[["p", "q", "r"]], vote_columns="p:r")
    with pytest.raises(ValueError, match="Use method='auto'"):
        Workflow(votes, "plknn").disambiguate()
    with pytest.raises(ValueError, match=r"no feature .* Use disambiguate\(\)"):
        Workflow(votes).fit()
    assert len(Workflow(votes).disambiguate().answers) == 150
    with pytest.raises(ValueError, match="rows must be"):
        Workflow(votes).review(0)
    with pytest.raises(ValueError, match="accept must be a rate"):
        Workflow(votes).disambiguate(accept=90)
    with pytest.raises(ValueError, match=r"write PLKNN\(\)"):
        Workflow(trees.load(), PLKNN).fit()
