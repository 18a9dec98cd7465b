"""The factored ridges against refits by the textbook formulas, in float64."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from ambilearn._auto.members import landmark_ridge
from ambilearn._auto.members.kernel import Kernel
from ambilearn._auto.members.landmarks import JITTER, Landmarks, Penalty
from ambilearn._auto.members.member import Member, Plan, Setting
from ambilearn._auto.members.spaces import given_space
from ambilearn._labels.groups import read_groups
from tests.auto.members.criteria import squared_error

RANDOM = np.random.default_rng(0)
X, NEW = RANDOM.normal(size=(60, 4)), RANDOM.normal(size=(9, 4))
TARGETS = np.c_[np.sin(X[:, 0]), X[:, 1] > 0, np.full(60, 5)] + RANDOM.normal(0, 0.1, (60, 3))
GROUPS = {
    "rows": None,
    "small": RANDOM.integers(0, 25, 60),
    "uneven": np.r_[[0] * 25, [1] * 15, RANDOM.integers(2, 12, 20)][RANDOM.permutation(60)],
    "two": np.arange(60) % 2,
}


def refit(train, rows, gamma, ridge, landmarks):
    def kernel(a, b):
        return np.exp(-gamma * cdist(a, b, "sqeuclidean"))

    centers = X[train] if landmarks is None else landmarks
    values, axes = np.linalg.eigh(kernel(centers, centers))
    values += 0 if landmarks is None else JITTER
    penalty = np.c_[np.sqrt(ridge * values.clip(0))[:, None] * axes.T, np.zeros(len(centers))]
    design = np.r_[np.c_[kernel(X[train], centers), np.ones(train.sum())], penalty]
    weights = np.linalg.lstsq(design, np.r_[TARGETS[train], np.zeros((len(centers), 3))], None)[0]
    return kernel(rows, centers) @ weights[:-1] + weights[-1]


@pytest.mark.parametrize("grouping", GROUPS)
@pytest.mark.parametrize("mode", ["exact", "approximate"])
@pytest.mark.parametrize("setting", [Setting(1, -1), Setting(-3, -5)])
def test_scores_equal_those_of_refits(mode, grouping, setting, monkeypatch):
    monkeypatch.setattr(landmark_ridge, "_LARGE_GROUP", 10)
    monkeypatch.setattr(landmark_ridge, "KEPT_BYTES", 2000)
    groups = GROUPS[grouping]
    plan = Plan.make(60, seed=0, mode=mode, n_landmarks=20, groups=read_groups(groups, 60))
    member = Member(given_space(X), X, plan, sample_size=30)
    ridge = member.factor(setting)
    model = ridge.model(TARGETS)
    landmarks = None if mode == "exact" else model.kernel.centers
    assert len(model.weights) == (60 if mode == "exact" else 20)
    assert 0 <= ridge.ridge - 3.0**setting.log_alpha <= (0 if mode == "exact" else 0.5)
    arguments = member.gamma(setting), ridge.ridge, landmarks

    expected = np.empty_like(TARGETS)
    groups = np.arange(60) if groups is None else groups
    for group in np.unique(groups):
        expected[groups == group] = refit(groups != group, X[groups == group], *arguments)
    np.testing.assert_allclose(ridge.held_out(TARGETS), expected, atol=2e-3)
    whole = refit(np.ones(60, bool), NEW, *arguments)
    np.testing.assert_allclose(model.predict(NEW), whole, atol=2e-3)


def test_the_search_ends_where_no_neighbour_is_better():
    member = Member(given_space(X), X, Plan.make(60, seed=0))
    criterion = squared_error(TARGETS)
    best = member.search(criterion, start=Setting(4, 3))[0]
    grid = [Setting(a, b) for a in range(-3, 5) for b in range(-5, 4)]
    least = min(criterion(member.factor(setting), np.arange(60)) for setting in grid)
    assert best.loss == pytest.approx(least, rel=0.02)


@pytest.mark.parametrize(
    ("groups", "message"),
    [
        ([1, 2], "one group for each row"),
        (["a", None, "b"], "row 1"),
        ("aaa", "shape"),
        ([7] * 3, "two groups"),
    ],
)
def test_unusable_groups_are_refused(groups, message):
    with pytest.raises(ValueError, match=message):
        Plan.make(3, seed=0, groups=read_groups(groups, 3))


@pytest.mark.parametrize("kept_bytes", [0, 2**29])
@pytest.mark.parametrize(
    ("width", "expected"), [(40, np.float32), (4, np.float64), (2, np.float64), (1, np.float64)]
)
def test_float32_sums_are_used_only_where_they_change_nothing(
    width, expected, kept_bytes, monkeypatch
):
    monkeypatch.setattr(landmark_ridge, "KEPT_BYTES", kept_bytes)
    rows = np.random.default_rng(0).normal(size=(3000, width))
    kernel = Kernel(given_space(rows), rows[:100], 0.5 / width)
    penalty = Penalty(Landmarks(kernel), 1e-3)
    assert penalty.precision(rows, len(rows)) is expected

    targets = np.c_[np.sin(3 * rows[:, 0]), rows[:, 0] > 0]
    ridge = landmark_ridge.LandmarkRidge(kernel, rows, 1e-3, np.arange(3000), lambda share: None)
    table = np.exp(-kernel.gamma * cdist(rows, rows[:100], "sqeuclidean"))
    root = np.linalg.cholesky(ridge.ridge * (kernel(rows[:100]) + JITTER * np.eye(100)))
    design = np.block([[table, np.ones((3000, 1))], [root.T, np.zeros((100, 1))]])
    weights = np.linalg.lstsq(design, np.r_[targets, np.zeros((100, 2))], None)[0]
    differences = ridge.errors(targets) - (targets - design[:3000] @ weights)
    assert differences.std(axis=0).max() < 1e-3
