"""What all our estimators promise: the public contract with higher bars, and a little more."""

import numpy as np
import pandas as pd
import pytest

from ambilearn import load_model, miml, multilabel, partial, save_model
from ambilearn.testing._contract import checks_of
from tests.estimators import BAG_VARIANTS, PARTIAL_VARIANTS, TRIALS, VOTE_TRIALS, name_of

# The promises that a variant could break although the default keeps them.
OF_VARIANTS = {
    "learns",
    "answers_agree",
    "disambiguates",
    "copes_with_awkward_data",
    "takes_other_number_types",
    "ignores_the_thread_count",
    "survives_pickle",
}
CHECKS = [check for trial in TRIALS + BAG_VARIANTS + VOTE_TRIALS for check in checks_of(trial)]
CHECKS += [c for t in PARTIAL_VARIANTS for c in checks_of(t) if c.promise.name in OF_VARIANTS]


@pytest.mark.parametrize("check", CHECKS, ids=repr)
def test_contract(check):
    check()


def test_no_estimator_is_left_out():
    names = {name for family in (partial, multilabel, miml) for name in family.__all__}
    assert names - {type(trial.estimator).__name__ for trial in TRIALS} == {"BagScaler"}
    assert all(trial.on_base for trial in TRIALS)
    assert {check.promise.name for check in CHECKS} > OF_VARIANTS


@pytest.mark.parametrize("trial", TRIALS + BAG_VARIANTS + PARTIAL_VARIANTS, ids=name_of)
def test_survives_a_model_file(trial, tmp_path):
    model = trial.fit(y=trial.frame(trial.Y))
    save_model(model, tmp_path / "model")
    loaded = load_model(tmp_path / "model")
    np.testing.assert_array_equal(trial.scores(loaded), trial.scores(model))
    np.testing.assert_array_equal(loaded.predict(trial.new.X), model.predict(trial.new.X))
    if hasattr(model, "complete"):
        pd.testing.assert_frame_equal(
            loaded.complete(trial.X, trial.Y), model.complete(trial.X, trial.Y)
        )


@pytest.mark.parametrize("trial", TRIALS, ids=name_of)
def test_bad_parameters_are_named(trial):
    for name in trial.parameters:
        for value in (-0.5, "nonsense"):
            with pytest.raises(ValueError, match=f"^{name} must be"):
                trial.fit(**{name: value})
