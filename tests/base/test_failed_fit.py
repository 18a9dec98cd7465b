"""A fit leaves nothing of an earlier one behind, and one that does not finish changes nothing."""

from copy import deepcopy

import numpy as np
import pytest
from sklearn.exceptions import NotFittedError

from ambilearn import load_model, save_model
from ambilearn._auto.estimator import AutoModel
from ambilearn.miml import MIMLKNN
from ambilearn.multilabel import InsDif
from tests.estimators import TRIALS, StrictTrial, name_of


def interrupt(*arguments, **keywords):
    raise KeyboardInterrupt


@pytest.mark.parametrize("trial", TRIALS, ids=name_of)
def test_an_interrupted_fit_changes_nothing(monkeypatch, trial):
    fresh, fitted = trial.fresh(), deepcopy(trial.fitted)
    monkeypatch.setattr(
        type(fresh), "_fit_rows" if isinstance(fresh, AutoModel) else "_fit", interrupt
    )
    for model in fresh, fitted:
        with pytest.raises(KeyboardInterrupt):
            model.fit(trial.each(lambda rows: 5 * rows + 1, trial.X), trial.Y[:, ::-1])
    np.testing.assert_array_equal(trial.scores(fitted), trial.expected)
    with pytest.raises(NotFittedError):
        fresh.predict(trial.X)


@pytest.mark.parametrize(("first", "second"), [(None, MIMLKNN()), (MIMLKNN(), None)])
def test_a_refit_with_other_parameters_leaves_nothing_behind(first, second, tmp_path):
    trial = StrictTrial(InsDif(second))
    model = trial.fit(estimator=first).set_params(estimator=second).fit(trial.X, trial.Y)
    assert vars(model).keys() == vars(trial.fitted).keys()
    save_model(model, tmp_path / "model")
    np.testing.assert_array_equal(trial.scores(load_model(tmp_path / "model")), trial.expected)
