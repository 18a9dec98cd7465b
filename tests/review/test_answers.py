import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_multilabel_classification
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from ambilearn import review
from ambilearn.multilabel import MLKNN
from ambilearn.partial import LSBCMM
from tests.experiment.learners import wine

X, Y = wine().X, wine().Y


@pytest.fixture(scope="module")
def search():
    pipeline = make_pipeline(StandardScaler(), LSBCMM())
    return GridSearchCV(pipeline, {}, cv=2).fit(100 * X, Y)


def test_training_rows_get_their_choice_and_the_other_candidate(search):
    table, method = review.answers(search, Y=Y, scores=True), search.best_estimator_[-1]
    assert list(table)[:4] == ["id", "label", "confidence", "runner_up"]
    assert table["id"].tolist() == list(range(1, 179))
    np.testing.assert_array_equal(table["label"], method.transduction_)
    np.testing.assert_allclose(table.filter(like="score:"), method.label_distributions_)
    for row, candidates in zip(table.itertuples(), Y, strict=True):
        assert {row.label, row.runner_up} - {""} == set(np.flatnonzero(candidates))


def test_new_rows_are_limited_to_their_candidates(search):
    chances = search.predict_proba(100 * X)
    np.testing.assert_allclose(review.answers(search, 100 * X)["confidence"], chances.max(axis=1))
    allowed = np.tile([0, 1, 1], (len(X), 1))
    table = review.answers(search, 100 * X, allowed)
    np.testing.assert_array_equal(table["label"], 1 + chances[:, 1:].argmax(axis=1))
    np.testing.assert_allclose(table["confidence"], chances[:, 1:].max(1) / chances[:, 1:].sum(1))


def test_label_sets_are_joined_and_bad_requests_are_named():
    rows, tags = make_multilabel_classification(40, n_classes=3, random_state=0)
    model = MLKNN().fit(rows, pd.DataFrame(tags, columns=list("abc")))
    expected = [";".join(np.array(list("abc"))[row == 1]) for row in model.predict(rows)]
    assert review.answers(model, rows, separator=";")["label"].tolist() == expected
    for arguments, keywords, message in [
        ((), {}, "keeps no answers"),
        ((rows, tags), {}, "cannot choose among candidates"),
        ((rows,), {"ids": [1]}, "there are 40 samples"),
    ]:
        with pytest.raises(ValueError, match=message):
            review.answers(model, *arguments, **keywords)


def test_a_failed_write_names_the_file_and_the_cause_and_keeps_the_old_one(tmp_path, monkeypatch):
    review.save(pd.DataFrame({"a": ["=1"], "b": [1 / 3]}), path := tmp_path / "out.tsv")

    def full(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("os.fsync", full)
    with pytest.raises(OSError, match=r"Cannot write .*out\.tsv: No space left on device"):
        review.save(pd.DataFrame({"a": [2]}), path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["a\tb\n'=1\t0.333333\n"]
