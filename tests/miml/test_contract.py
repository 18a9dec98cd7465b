"""What our MIML estimators promise beyond `testing.check_estimator`."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.pipeline import make_pipeline

from ambilearn import miml
from ambilearn._utils import memory as _memory
from ambilearn.base import BagModel
from tests.estimators import BAG_VARIANTS, TRIALS, name_of
from tests.miml.planted import planted_bags

MIML_TRIALS = [trial for trial in TRIALS if trial.task == "miml"] + BAG_VARIANTS
each_trial = pytest.mark.parametrize("trial", MIML_TRIALS, ids=name_of)


def test_which_methods_cannot_score_instances():
    kinds = {type(trial.estimator) for trial in MIML_TRIALS}
    without = {kind.__name__ for kind in kinds if not hasattr(kind, "instance_scores")}
    assert without == {"AutoMIML", "MIMLKNN", "MIMLSVM"}


@each_trial
def test_a_bag_scaler_does_what_the_method_would(trial):
    if isinstance(trial.estimator, BagModel) and trial.estimator.auto_scaling == "whitened":
        pipeline = make_pipeline(miml.BagScaler(), trial.fresh(scaling=None))
        assert_allclose(trial.scores(pipeline.fit(trial.X, trial.Y)), trial.expected)
    with pytest.raises(ValueError, match=r"has 4 features, but \w+ is expecting 5"):
        trial.fitted.predict([np.ones((2, 4))])


@each_trial
def test_constant_labels_leave_the_others_alone(trial):
    found = trial.scores(trial.fit(y=np.column_stack([np.zeros(60), trial.Y, np.ones(60)])))
    assert_array_equal(found[:, 1:-1], trial.expected)
    assert (found[:, 0] < found[:, 1:].min()).all()
    assert (found[:, -1] > 0).all()
    assert_array_equal(trial.fit(trial.X[:1], [[0, 1]]).predict(trial.new.X[:2]), [[0, 1], [0, 1]])


@each_trial
def test_one_label_tells_bags_apart_although_at_least_one_is_on(trial):
    predicted = trial.fit(y=trial.Y[:, :1], at_least_one=True).predict(trial.new.X)
    assert np.mean(predicted == trial.new.truth[:, :1]) > 0.85


@pytest.mark.parametrize(
    ("model", "remedy"),
    [
        (miml.MIMLSVM(mode="exact"), "approximate"),
        (miml.MIMLBoost(), "n_landmarks"),
        (miml.M3MIML(), "fewer labels"),
        (miml.DMIMLSVM(), "MIMLSVM instead"),
    ],
)
def test_a_fit_that_cannot_fit_in_memory_is_refused(model, remedy, monkeypatch):
    bags, Y, _ = planted_bags(60)
    monkeypatch.setattr(_memory, "available_memory", lambda: 40e6)
    with pytest.raises(MemoryError, match=remedy):
        model.fit(bags * 600, np.tile(Y, (600, 1)))
