"""Slips that would put labels on other rows, or lose a file."""

from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest

from ambilearn import Workflow
from ambilearn.datasets import load

pytestmark = pytest.mark.usefixtures("in_turn")
RANDOM = np.random.default_rng(0)
TRUTH = pd.Series(RANDOM.choice(list("abcd"), 60))
TABLE = pd.DataFrame(
    {
        "x": TRUTH.map(ord) + RANDOM.normal(0, 0.3, 60),
        "kind": [f"{own}|{other}" for own, other in zip(TRUTH, TRUTH[::-1], strict=True)],
    }
)


@pytest.mark.parametrize("source", [TABLE, "table.csv"], ids=["frame", "file"])
def test_a_series_that_counts_rows_from_zero_is_refused_until_it_holds_ids(source):
    TABLE.to_csv("table.csv", index=False)
    job, labels = Workflow(load(source, labels="kind")), TRUTH[10:50:4]
    with pytest.raises(ValueError, match="may count rows from 0"):
        job.verify(labels)
    by_id = labels.set_axis(labels.index + 1)
    for given in by_id, by_id.rename_axis("id"):
        answers = job.verify(given).disambiguate().answers
        assert answers["label"][labels.index].tolist() == labels.tolist()


def test_nothing_is_written_over_an_input():
    TABLE.to_csv("table.csv", index_label="id")
    TRUTH.rename("truth").to_csv("truth.csv", index_label="id")
    job = Workflow(load("table.csv", labels="kind", id="id", truth="truth.csv"))
    before, result = Path("table.csv").read_bytes(), job.disambiguate()
    for write in job.review(5).save, result.save, result.report, job.fit().save:
        for path in "table.csv", Path("truth.csv").absolute():
            with pytest.raises(ValueError, match="would overwrite an input"):
                write(path)
    assert Path("table.csv").read_bytes() == before


def test_candidates_are_completed_only_as_tags():
    with pytest.raises(ValueError, match="add task='multilabel'"):
        Workflow(load(TABLE, labels="kind")).complete()
    assert Workflow(load(TABLE, labels="kind", task="multilabel")).complete(top=3).count == 3


def test_a_model_reads_the_separator_that_it_was_trained_with():
    TABLE.assign(y=TABLE["x"] ** 2).to_csv("table.csv", sep=":", index=False)
    model = Workflow(load("table.csv", labels="kind", sep=":")).fit()
    assert np.mean(model.predict("table.csv").answers["label"] == TRUTH) > 0.7


def test_a_lazy_frame_must_be_collected():
    frame = pl.from_dict(TABLE.to_dict("list")).lazy()
    with pytest.raises(ValueError, match=r"collect\(\)"):
        load(frame, labels="kind")
    assert load(frame.collect(), labels="kind").n_rows == 60
