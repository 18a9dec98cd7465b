"""AutoMIPL keeps the partial-label contract, on bags."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from threadpoolctl import threadpool_limits

import ambilearn
from ambilearn import datasets
from ambilearn.miml import AutoMIPL, BagScaler

NAMES = np.array(["ant", "bee", "cat", "麻雀"])


def keyed_bags(count, seed):
    """One instance shows the class; the others are background."""
    random = np.random.default_rng(seed)
    y = np.arange(count) % 4
    bags = [random.normal(size=(random.integers(1, 6), 5)) for _ in y]
    for bag, label in zip(bags, y, strict=True):
        bag[random.integers(len(bag)), label] += 6
    return bags, NAMES[y]


BAGS, TRUTH = keyed_bags(80, 0)
NEW_BAGS, NEW_TRUTH = keyed_bags(60, 1)
CANDIDATES = datasets.make_candidates(TRUTH, p=1, r=1, random_state=0)


@pytest.fixture(scope="module", params=["exact", "approximate"])
def model(request):
    return AutoMIPL(mode=request.param, n_landmarks=40).fit(BAGS, CANDIDATES)


def test_learns_although_every_bag_is_ambiguous(model):
    assert model.task == "mipl"
    assert model.mode_ == model.mode
    assert set(model.trials_["scaling"]) == {"hausdorff", "set", "pooled"}
    assert np.mean(model.transduction_ == TRUTH) > 0.95
    assert model.score(NEW_BAGS, NEW_TRUTH) > 0.9


def test_answers_agree_with_each_other(model):
    assert not model.label_distributions_[~CANDIDATES.to_numpy()].any()
    probabilities = model.predict_proba(NEW_BAGS)
    assert_allclose(probabilities.sum(axis=1), 1)
    assert_array_equal(model.predict(NEW_BAGS), NAMES[probabilities.argmax(axis=1)])
    assert_allclose(model.predict_proba(NEW_BAGS[:1]), probabilities[:1], atol=1e-4)
    assert set(model.disambiguate(NEW_BAGS, [{"bee", "cat"}] * 60)) == {"bee", "cat"}


def test_survives_pickle_a_model_file_and_any_thread_count(model, tmp_path):
    ambilearn.save_model(model, tmp_path / "model")
    with threadpool_limits(1):
        again = clone(model).fit(BAGS, CANDIDATES)
    for copy in pickle.loads(pickle.dumps(model)), ambilearn.load_model(tmp_path / "model"), again:
        assert_array_equal(copy.predict_proba(NEW_BAGS), model.predict_proba(NEW_BAGS))


def test_works_in_a_pipeline_and_a_search():
    pipeline = make_pipeline(BagScaler(), AutoMIPL())
    search = GridSearchCV(pipeline, {"automipl__scaling": [None]}, cv=2).fit(BAGS, CANDIDATES)
    assert search.score(NEW_BAGS, NEW_TRUTH) > 0.9


def test_groups_are_held_out_whole():
    labels = np.random.default_rng(0).integers(0, 3, 30).repeat(3)  # nothing to learn
    copies = [bag + shift for bag in BAGS[:30] for shift in (0, 0.01, 0.02)]
    alone, grouped = (
        AutoMIPL().fit(copies, labels, groups=groups).trials_["candidate_coverage"][-1]
        for groups in (None, np.arange(90) // 3)
    )
    assert alone > 0.8 > 0.6 > grouped


@pytest.mark.parametrize("count", [1, 2])
def test_one_bag_is_enough(count):
    model = AutoMIPL().fit(BAGS[:count], TRUTH[:count])
    assert_array_equal(model.predict(BAGS[:count]), TRUTH[:count])


def test_bad_input_is_refused(model):
    with pytest.raises(ValueError, match="Bag 0 of X has 2 features"):
        model.predict([np.zeros((1, 2))])
    with pytest.raises(ValueError, match=r"[Rr]ow 1"):
        AutoMIPL().fit(BAGS[:2], [{"ant"}, set()])
