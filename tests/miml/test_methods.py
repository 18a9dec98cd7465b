"""MIMLSVM, MIMLKNN, MIMLBoost and BagScaler against plain statements of what they do."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import pairwise_distances_argmin
from sklearn.preprocessing import MinMaxScaler, Normalizer, StandardScaler
from sklearn.svm import SVC

from ambilearn import load_model, save_model
from ambilearn._blocks import medoids as _medoids
from ambilearn.miml import (
    DMIMLSVM,
    M3MIML,
    MIMLKNN,
    MIMLSVM,
    AutoMIML,
    BagScaler,
    MIMLBoost,
    _mimlknn,
)
from ambilearn.ops import hausdorff
from tests.miml.planted import planted_bags

BAGS, Y, _ = planted_bags(80)
NEW_BAGS, NEW_Y, _ = planted_bags(50, seed=1)


@pytest.mark.parametrize("distance", ["max", "average"])
def test_mimlsvm_is_an_svm_on_distances_to_medoids(distance):
    model = MIMLSVM(distance=distance, C=3, scaling=None, random_state=0).fit(BAGS, Y)
    assert (len(model.medoids_), model.mode_) == (16, "exact")
    rows, new = (hausdorff(bags, model.medoids_, kind=distance) for bags in (BAGS, NEW_BAGS))
    svm = SVC(C=3, gamma=model.model_.gamma)
    expected = [svm.fit(rows, labels).decision_function(new) for labels in Y.T]
    assert_allclose(model.decision_function(NEW_BAGS).T, expected, atol=5e-3)


def test_with_every_bag_a_landmark_the_approximate_svms_are_nearly_the_exact_ones():
    exact, approximate = (
        MIMLSVM(mode=mode, random_state=0).fit(BAGS, Y).decision_function(NEW_BAGS)
        for mode in ("exact", "approximate")
    )
    # They differ in their tolerances, and in that one of them penalises the bias.
    assert np.abs(approximate - exact).mean() < 0.1 * np.abs(exact).mean()


def test_the_landmarks_of_mimlsvm_lie_near_the_border_of_the_labels():
    bags = np.random.default_rng(0).uniform(-1, 1, (300, 1, 2))
    labels = bags[:, 0, :1] > [0, 0.1]
    model = MIMLSVM(mode="approximate", n_landmarks=40, scaling=None).fit(bags, labels)
    rows = hausdorff(bags, model.medoids_, kind="average")
    chosen = pairwise_distances_argmin(model.model_.centers, rows)
    # Random bags would lie 0.5 from the border on average.
    assert np.abs(bags[chosen, 0, 0]).mean() < 0.25


def test_mimlsvm_samples_its_medoids_past_the_limit(monkeypatch):
    monkeypatch.setattr(_medoids, "EXACT_BAG_LIMIT", 50)
    model = MIMLSVM(random_state=0).fit(BAGS, Y)
    assert (len(model.medoids_), model.mode_) == (10, "approximate")
    assert model.score(NEW_BAGS, NEW_Y) > 0.9
    assert len(model.set_params(mode="exact").fit(BAGS, Y).medoids_) == 16


@pytest.mark.parametrize("block", [2**22, 500])
@pytest.mark.parametrize("n_citers", [0, 5])
def test_mimlknn_counts_neighbours_and_citers(block, n_citers, monkeypatch):
    monkeypatch.setattr(_mimlknn, "_BLOCK_DISTANCES", block)
    bags = BAGS[:70] + BAGS[:10]  # equal bags with other labels, so that ties matter
    training = hausdorff(bags, bags, kind="average") + np.diag(np.full(80, np.inf))
    ranks = np.argsort(training, axis=1, kind="stable")
    counts = [
        Y[ranks[i, :3]].sum(axis=0) + Y[(ranks[:, :n_citers] == i).any(axis=1)].sum(axis=0)
        for i in range(80)
    ]
    weights = np.linalg.pinv(np.array(counts, float)) @ (2 * Y - 1)
    expected = [
        Y[np.argsort(row, kind="stable")[:3]].sum(axis=0)
        + Y[(training <= row[:, None]).sum(axis=1) < n_citers].sum(axis=0)
        for row in hausdorff(NEW_BAGS, bags, kind="average")
    ]
    model = MIMLKNN(n_neighbors=3, n_citers=n_citers, scaling=None).fit(bags, Y)
    assert_allclose(model.decision_function(NEW_BAGS), expected @ weights, atol=1e-9)


def test_each_vote_of_mimlboost_minimises_the_exponential_loss():
    model = MIMLBoost(max_iter=4, scaling=None, random_state=0).fit(BAGS, Y)
    assert model.n_iter_ == 4
    verdicts = [np.sign(model.model_.predict(bag)).mean(axis=0).reshape(4, 3) for bag in BAGS]
    margins = np.stack(verdicts, axis=1) * (2 * Y - 1)
    total = np.zeros(Y.shape)
    for vote, margin in zip(model.votes_, margins, strict=True):
        losses = [np.exp(-total - (vote + shift) * margin).sum() for shift in (-0.01, 0, 0.01)]
        assert np.argmin(losses) == 1
        total += vote * margin
    assert_allclose(model.decision_function(BAGS) * (2 * Y - 1), total / model.votes_.sum())


def test_mimlboost_keeps_a_perfect_first_learner():
    bags, labels = [[[0.0]], [[0.1]], [[5.0]], [[5.1]]], [[1, 0], [1, 0], [0, 1], [0, 1]]
    model = MIMLBoost(at_least_one=False).fit(bags, labels)
    assert model.n_iter_ == 1
    assert_array_equal(model.predict(bags), labels)


@pytest.mark.parametrize(
    ("scaling", "peer"),
    [
        ("standard", StandardScaler()),
        ("minmax", MinMaxScaler()),
        ("unit", Normalizer()),
    ],
)
def test_bag_scaler_scales_the_pooled_instances(scaling, peer):
    scaled = BagScaler(scaling).fit(BAGS).transform(NEW_BAGS)
    assert [len(bag) for bag in scaled] == [len(bag) for bag in NEW_BAGS]
    assert_allclose(np.vstack(scaled), peer.fit(np.vstack(BAGS)).transform(np.vstack(NEW_BAGS)))


def test_auto_decorrelates_few_features_if_there_are_instances_enough():
    rows = np.random.default_rng(0).normal(size=(600, 3)) @ [[1, 9, 0], [0, 9, 1], [0, 0, 1]]
    scaled = np.vstack(BagScaler().fit_transform(rows.reshape(-1, 4, 3)))
    assert_allclose(np.linalg.norm(scaled, axis=1), 1)
    assert np.corrcoef(rows.T)[0, 1] > 0.6
    assert_allclose(np.corrcoef((scaled[:, :3] / scaled[:, 3:]).T), np.eye(3), atol=0.15)
    few = np.vstack(BagScaler().fit_transform(rows[:40].reshape(-1, 4, 3)))
    assert_allclose(few, StandardScaler().fit_transform(rows[:40]))


def test_word_counts_get_unit_length():
    counts = np.random.default_rng(0).poisson(0.1, (10, 4, 100))
    assert_allclose(np.linalg.norm(BagScaler().fit_transform(counts), axis=2), 1)


def scenes(n_bags, seed):
    """Background, and an instance for each of two labels. About half of the bags have neither."""
    random = np.random.default_rng(seed)
    labels = (random.random((n_bags, 2)) < 0.3).astype(int)
    centres = [np.r_[np.zeros((2, 3)), 4 * np.eye(3)[np.flatnonzero(row)]] for row in labels]
    return [own + 0.3 * random.normal(size=own.shape) for own in centres], labels


@pytest.mark.parametrize("kind", [AutoMIML, MIMLSVM, MIMLBoost, DMIMLSVM, M3MIML, MIMLKNN])
def test_a_label_is_forced_only_if_every_training_bag_has_one(kind, tmp_path):
    (bags, labels), (new, truth) = scenes(120, 0), scenes(60, 1)
    save_model(kind().fit(bags, labels), tmp_path / "model")
    model = load_model(tmp_path / "model")
    np.testing.assert_array_equal(model.predict(new), model.decision_function(new) > 0)
    if kind is not MIMLKNN:  # in its paper, a voter with no label counts for nothing
        assert (model.predict(new) == truth).all(axis=1).mean() > 0.9
    assert model.set_params(at_least_one=True).predict(new).any(axis=1).all()
    rows = np.flatnonzero(labels.any(axis=1))
    assert kind().fit([bags[row] for row in rows], labels[rows]).predict(new).any(axis=1).all()


def test_an_unlabelled_bag_does_not_show_that_bags_may_have_no_label():
    bags, labels = scenes(120, 0)
    unknown = np.where(labels.any(axis=1, keepdims=True), labels, np.nan)
    assert AutoMIML().fit(bags, unknown).always_labelled_
    unknown[np.isnan(unknown[:, 0]), 0] = 0
    assert not AutoMIML().fit(bags, unknown).always_labelled_
