"""The public files, as they are stored. The full tables are in bench/suites/miml_*.py."""

import numpy as np
import pytest
from sklearn.model_selection import train_test_split

from ambilearn import datasets
from ambilearn.miml import DMIMLSVM, M3MIML, MIMLKNN, MIMLSVM, MIMLBoost, SubCod


@pytest.mark.parametrize(
    ("name", "model", "least"),
    [
        ("image", MIMLSVM(random_state=0), 0.75),
        ("image", MIMLKNN(), 0.78),
        ("text", MIMLSVM(random_state=0), 0.93),
        ("text", MIMLKNN(), 0.94),
        ("text", M3MIML(), 0.955),
        ("text", DMIMLSVM(), 0.95),
    ],
)
def test_average_precision_on_one_split(data_folder, name, model, least):
    data = datasets.load(data_folder / f"miml/miml-{name}-data.mat")
    bags, new, Y, new_Y = train_test_split(data.X, data.Y, test_size=500, random_state=0)
    assert model.fit(bags, Y).score(new, new_Y) >= least


@pytest.mark.parametrize(
    "model",
    [SubCod(random_state=0), M3MIML(), DMIMLSVM(), MIMLBoost(n_landmarks=100, random_state=0)],
)
def test_musk2_with_its_bag_of_1044(data_folder, model):
    data = datasets.load(data_folder / "mil/musk2.csv")
    largest = int(np.argmax([len(bag) for bag in data.X]))
    assert len(data.X[largest]) == 1044
    chosen = [largest, *range(0, len(data.X), 3)]
    bags, Y = [data.X[i] for i in chosen], data.Y[chosen]
    assert model.fit(bags, Y).score(bags, Y) > 0.85
