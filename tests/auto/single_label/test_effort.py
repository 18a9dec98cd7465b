"""Where AutoPL spares effort, it must answer as it would have with all of it."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from ambilearn._auto.single_label import (
    blend,
    candidate_model,
    candidate_search,
    disambiguation,
    kernels,
)
from ambilearn.miml import AutoMIPL
from ambilearn.partial import AutoPL
from tests.auto.rows.problems import SMALL, blobs, candidates_of


def many_classes(n_rows, n_classes, spread):
    random = np.random.default_rng(0)
    truth = np.arange(n_rows) % n_classes
    X = spread * random.normal(size=(n_classes, 10))[truth] + random.normal(size=(n_rows, 10))
    one_hot = np.eye(n_classes, dtype=bool)
    return X, one_hot[truth] | one_hot[random.integers(n_classes, size=n_rows)], truth


@pytest.mark.parametrize("groups", [None, np.arange(400) // 2])
def test_to_score_the_candidates_alone_changes_nothing(groups, monkeypatch):
    X, Y, _ = many_classes(400, 100, 2)
    models, calls, entries = [], [], disambiguation.Entries
    monkeypatch.setattr(disambiguation, "Entries", lambda *own: calls.append(1) or entries(*own))
    for share in 0, 0.05:
        assert not calls
        monkeypatch.setattr(disambiguation, "_FEW_CANDIDATES", share)
        models.append(AutoPL(scaling="standard").fit(X, Y, groups=groups))
    assert calls
    assert_allclose(*(model.label_distributions_ for model in models), atol=2e-3)
    assert_allclose(*(model.predict_proba(X[:50]) for model in models), atol=2e-3)


def test_a_dear_search_makes_fewer_trials_and_still_finds_another_space(monkeypatch):
    X, Y, truth = many_classes(900, 30, 1.5)
    X = np.exp(3 * X)  # only the ranks make sense of that
    thorough = AutoPL().fit(X[:400], Y[:400])
    monkeypatch.setattr(candidate_search, "_DEAR_ROWS", 300)
    model = AutoPL().fit(X[:400], Y[:400])
    assert len(model.trials_["rows"]) < 0.75 * len(thorough.trials_["rows"])
    assert model.trials_["scaling"][model.trials_["influence"].argmax()] == "rank"
    assert model.score(X[400:], truth[400:]) > thorough.score(X[400:], truth[400:]) - 0.01


def test_the_small_scores_of_many_classes_get_their_true_weight():
    random = np.random.default_rng(0)
    scores = 0.02 * random.normal(size=(1, 1500, 500))
    truth = (100 * scores[0] + random.gumbel(size=scores[0].shape)).argmax(axis=1)
    weights, _ = blend.fit_weights(scores, np.eye(500, dtype=bool)[truth])
    assert weights == pytest.approx([100], rel=0.05)


@pytest.mark.parametrize(
    ("rule", "options", "mode"),
    [
        ("steps", {}, "approximate"),
        ("steps", {"mode": "exact"}, "exact"),
        ("waves", {}, "exact"),
    ],
)
def test_kernels_are_small_only_where_the_trees_do_the_work(rule, options, mode):
    X = np.random.default_rng(0).normal(size=(2000, 6))
    labels = {"steps": X[:, 0] > 0.3, "waves": np.sin(X.sum(axis=1)) > 0}[rule]
    model = AutoPL(scaling="standard", **options).fit(X[:1000], labels[:1000])
    assert model.mode_ == mode
    assert len(model.model_.models[0].weights) == {"exact": 1000, "approximate": 250}[mode]
    assert model.score(X[1000:], labels[1000:]) > {"steps": 0.98, "waves": 0.8}[rule]
    with pytest.warns(UserWarning, match="unlike any"):
        assert model.predict_proba(X[:30] + 20).max() < 0.7


@pytest.mark.parametrize("kind", ["few", "nearly all", "paired"])
def test_very_many_rows_lose_nothing_to_choices_on_a_sample(kind, monkeypatch):
    X, truth, _ = blobs(12_000)
    Y = candidates_of(truth, {"few": 0.2, "nearly all": 0.9, "paired": 0}[kind])
    if kind == "paired":
        paired = np.flatnonzero(np.random.default_rng(0).random(len(X)) < 0.7)
        Y[paired, (truth[paired] + 1) % 6] = True
    whole = AutoPL(**SMALL).fit(X, Y)
    monkeypatch.setattr(candidate_model, "_LEAST_SAMPLE", 2000)
    model = AutoPL(**SMALL).fit(X, Y)
    assert "about a sample" in model.summary_
    assert "about a sample" not in whole.summary_
    right, expected = (np.mean(one.transduction_ == truth) for one in (model, whole))
    assert right > expected - 0.005
    assert model.confidences_.mean() == pytest.approx(right, abs=0.03)


def test_blocks_keep_their_rows_in_order_with_groups_verified_rows_and_a_rare_class(monkeypatch):
    monkeypatch.setattr(candidate_model, "_LEAST_SAMPLE", 2000)
    monkeypatch.setattr("ambilearn._auto.rows.sampled._BLOCK_ROWS", 2500)
    X, truth, _ = blobs(9000)
    Y, verified = np.pad(candidates_of(truth, 0.3), [(0, 0), (0, 1)]), [None] * 9000
    X[-3:], Y[-3:], verified[5000] = 30, np.arange(7) == 6, (truth[5000] + 1) % 6
    model = AutoPL(noise="auto", **SMALL)
    model.fit(X, Y, groups=np.arange(9000) % 1000, verified=verified)
    assert "about a sample" in model.summary_
    assert np.mean(model.transduction_ == truth) > 0.93
    assert_array_equal(model.transduction_[[5000, -3, -2, -1]], [verified[5000], 6, 6, 6])


@pytest.mark.parametrize("form", ["sparse", "bags"])
def test_sparse_rows_and_bags_are_sampled_too(form, monkeypatch):
    monkeypatch.setattr(candidate_model, "_LEAST_SAMPLE", 2000)
    X, truth, _ = blobs(8100)
    kind, X = (AutoPL, sparse.csr_array(X)) if form == "sparse" else (AutoMIPL, list(X[:, None]))
    model = kind(n_landmarks=60).fit(X, candidates_of(truth, 0.3))
    assert "about a sample" in model.summary_
    assert np.mean(model.transduction_ == truth) > 0.93


def test_blank_rows_do_not_hide_what_larger_kernels_gain(monkeypatch):
    sizes, fit = [], kernels.fit_weights
    monkeypatch.setattr(kernels, "fit_weights", lambda s, m: sizes.append(m.sum(1)) or fit(s, m))
    X = np.random.default_rng(0).normal(size=(1600, 3))
    Y = np.c_[X[:, 0] > 0, X[:, 0] <= 0] | np.c_[np.arange(1600) % 3 == 0]
    AutoPL(scaling="standard").fit(X, Y)
    assert set(np.concatenate(sizes)) == {1}
