"""pandas objects whose indexes show that their rows do not belong together."""

import numpy as np
import pandas as pd
import pytest

from ambilearn import experiment
from ambilearn.datasets import DataWarning
from ambilearn.partial import PLKNN, AutoPL
from ambilearn.votes import MajorityVote

TABLE = pd.DataFrame({"x": np.arange(30.0), "label": np.repeat(["ash", "elm"], 15)})
SHUFFLED = TABLE.sample(frac=1, random_state=0)


@pytest.mark.parametrize("method", [AutoPL, MajorityVote])
@pytest.mark.parametrize("name", ["verified", "groups"])
def test_a_sorted_column_draws_a_warning(method, name):
    column = SHUFFLED["label" if name == "verified" else "x"]
    with pytest.warns(DataWarning, match=rf"{name}\.loc\[X.index\]"):
        method().fit(TABLE[["x"]].to_numpy(), TABLE["label"], **{name: column})


@pytest.mark.parametrize("method", [AutoPL, MajorityVote])
def test_a_shuffled_table_draws_none(method):
    labels = SHUFFLED["label"]
    for X in SHUFFLED[["x"]], SHUFFLED[["x"]].to_numpy(), SHUFFLED[["x"]].reset_index(drop=True):
        assert list(method().fit(X, labels, verified=labels).transduction_) == list(labels)


def test_labels_in_another_order_draw_a_warning():
    with pytest.warns(DataWarning, match="but that of y has"):
        PLKNN().fit(SHUFFLED[["x"]], SHUFFLED["label"][::-1])
    with pytest.warns(DataWarning, match="but that of y_true has"):
        experiment.evaluate(PLKNN(), TABLE[["x"]], TABLE["label"], y_true=SHUFFLED["label"], cv=2)
