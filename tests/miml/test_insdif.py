import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist

from ambilearn._blocks import medoids as _medoids
from ambilearn.miml import M3MIML, MIMLKNN, MIMLSVM
from ambilearn.multilabel import InsDif
from ambilearn.ops import hausdorff, kmedoids

X = np.random.default_rng(0).normal(size=(150, 4))
Y = (X[:, :3] > 0.2).astype(int)


def differences(rows):
    return rows[:, None, :] - np.array([X[:100][present > 0].mean(axis=0) for present in Y[:100].T])


def test_the_default_form_equals_the_papers_on_real_bags():
    distances = hausdorff(differences(X), differences(X[:100]))
    assert_allclose(distances, cdist(X, X[:100]), atol=1e-9)
    model = InsDif(scaling=None, random_state=0).fit(X[:100], Y[:100])
    medoids = cdist(model.medoids_.instances, X).argmin(axis=1)
    loss = distances[:100, medoids].min(axis=1).sum()
    assert loss == pytest.approx(kmedoids(distances[:100], 20, random_state=0).loss, rel=0.02)
    weights = np.linalg.lstsq(distances[:100, medoids], 2 * Y[:100] - 1, rcond=None)[0]
    assert_allclose(model.decision_function(X[100:]), distances[100:, medoids] @ weights, atol=1e-7)


@pytest.mark.parametrize("learner", [M3MIML(), MIMLKNN(), MIMLSVM(random_state=1)])
def test_any_miml_learner_gets_the_bags_of_differences(learner):
    labels = np.column_stack([Y, np.zeros(150)])  # a label with no row has no prototype
    model = InsDif(learner, scaling=None).fit(X[:100], labels[:100])
    assert not hasattr(learner, "classes_")
    expected = learner.fit(differences(X[:100]), labels[:100]).decision_function(differences(X))
    assert_allclose(model.decision_function(X), expected, atol=5e-3)
    assert model.score(X[100:], labels[100:]) > 0.9


def test_medoids_are_sampled_past_the_limit(monkeypatch):
    monkeypatch.setattr(_medoids, "EXACT_BAG_LIMIT", 60)
    model = InsDif(random_state=0).fit(X[:100], Y[:100])
    assert (len(model.medoids_), model.mode_) == (12, "approximate")
    assert model.score(X[100:], Y[100:]) > 0.9
