"""The accuracy targets that are quick enough for every run; `bench` has the whole tables."""

import numpy as np
import pytest

from ambilearn import datasets, metrics
from ambilearn.multilabel import EMC, LIFT, MLKNN, SLRM, FaIE
from bench.multilabel_data import splits
from bench.reference.multilabel import LabelFrequency

pytestmark = pytest.mark.usefixtures("data_folder")


@pytest.mark.parametrize(
    ("model", "name", "least"),
    [
        (LIFT(random_state=0), "emotions", 0.79),
        (LIFT(random_state=0), "yeast", 0.76),
        (LIFT(random_state=0), "CAL500", 0.49),
        (MLKNN(), "yeast", 0.755),
    ],
)
def test_ten_fold_average_precision(model, name, least):
    folds = splits(name, stored=False)
    assert np.mean([model.fit(X, Y).score(new, truth) for X, Y, new, truth in folds]) >= least


@pytest.mark.parametrize(
    ("name", "least", "rivals"),
    [("corel5k.mat", 0.87, [FaIE(), SLRM()]), ("CAL500", 0.8, [LabelFrequency()])],
)
def test_emc_with_half_of_the_assignments_removed(name, least, rivals):
    X, Y, new, truth = next(splits(name, stored=True))
    Y = datasets.drop_labels(Y, 0.5, random_state=0)
    ours, *theirs = (
        metrics.auc(truth, model.fit(X, Y).decision_function(new))
        for model in [EMC(random_state=0), *rivals]
    )
    assert ours >= max(least, *theirs)
