"""A fit that does not finish leaves no half-made model behind."""

import numpy as np
import pytest
from sklearn.exceptions import NotFittedError

from ambilearn.miml import MIMLSVM, SubCod
from ambilearn.multilabel import MLKNN
from ambilearn.partial import PLSRD

ROWS = np.random.default_rng(0).normal(size=(30, 2, 3))
CLASSES = (ROWS[:, 0, 0] > 0).astype(int)


def interrupt(*arguments):
    raise KeyboardInterrupt


@pytest.mark.parametrize(
    ("kind", "X"), [(PLSRD, ROWS[:, 0]), (MLKNN, ROWS[:, 0]), (MIMLSVM, ROWS), (SubCod, ROWS)]
)
def test_an_interrupted_fit_changes_nothing(monkeypatch, kind, X):
    Y = np.eye(2)[CLASSES]
    fresh, fitted = kind(), kind().fit(X, Y)
    expected = fitted.decision_function(X)
    monkeypatch.setattr(kind, "_fit", interrupt)
    for model in fresh, fitted:
        with pytest.raises(KeyboardInterrupt):
            model.fit(5 * X + 1, 1 - Y)
    np.testing.assert_array_equal(fitted.decision_function(X), expected)
    with pytest.raises(NotFittedError):
        fresh.predict(X)
