"""Labels with too few rows to get a landmark by chance."""

import numpy as np
import pandas as pd
import pytest

from ambilearn._blocks.landmarks import rare_rows
from ambilearn.multilabel import AutoMultiLabel
from ambilearn.partial import AutoPL
from ambilearn.votes import AutoVote


def test_each_rare_label_gets_one_row_before_any_gets_a_second():
    labels = np.zeros((100, 4))
    labels[:, 0], labels[10:16, 1], labels[[15, 50], 2], labels[:30, 3] = 1, 1, 1, np.nan
    assert rare_rows(labels, np.arange(100)[::-1], 10).tolist() == [50, 15, 14, 13, 12]
    assert rare_rows(labels, np.arange(100), 80).tolist() == [15, 50]


def islands(random, centres, sizes):
    truth = np.arange(len(centres)).repeat(sizes)
    return centres[truth] + 0.3 * random.normal(size=(len(truth), centres.shape[1])), truth


@pytest.mark.parametrize("kind", [AutoPL, AutoMultiLabel, AutoVote])
def test_a_small_distant_class_is_found_on_landmarks(kind):
    random = np.random.default_rng(0)
    centres = random.normal(size=(7, 20)) * np.r_[[0.3] * 3, [2] * 4][:, None]
    X, truth = islands(random, centres, [4000] * 3 + [8] * 4)
    new, expected = islands(random, centres, [0] * 3 + [10] * 4)
    y = pd.DataFrame({"a": truth, "b": truth}) if kind is AutoVote else np.eye(7)[truth]
    model = kind(mode="approximate", n_landmarks=64).fit(X, y)
    assert np.mean(model.predict_proba(new).argmax(axis=1) == expected) > 0.8
