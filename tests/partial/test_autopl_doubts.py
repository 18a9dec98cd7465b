"""Wrong labels and verified rows in AutoPL."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import softmax
from sklearn.datasets import load_wine

from ambilearn import datasets
from ambilearn._auto.observations.label_noise import LabelNoise
from ambilearn.partial import AutoPL

X, TRUTH = load_wine(return_X_y=True)
WRONG = np.arange(len(TRUTH)) % 8 == 0
LABELS = np.where(WRONG, (TRUTH + 1 + np.arange(len(TRUTH)) // 8 % 2) % 3, TRUTH)


@pytest.fixture(scope="module")
def default():
    return AutoPL().fit(X, LABELS)


def test_by_default_wrong_labels_are_doubted_but_kept(default):
    assert_array_equal(default.transduction_, LABELS)
    assert_array_equal(default.label_distributions_, np.eye(3)[LABELS])
    assert f"{(default.doubts_ > 0.5).sum()} of 178 look wrongly labelled" in default.summary_
    assert default.doubts_[~WRONG].max() < 0.5 < np.median(default.doubts_[WRONG])
    assert WRONG[np.argsort(-default.doubts_)[: WRONG.sum()]].mean() > 0.9
    assert (
        np.mean(default.suggestions_[default.doubts_ > 0.6] == TRUTH[default.doubts_ > 0.6]) > 0.9
    )


def test_noise_auto_repairs_the_labels_and_the_model(default):
    model = AutoPL(noise="auto").fit(X, LABELS)
    assert np.mean(model.transduction_ == TRUTH) > 0.98
    given = model.label_distributions_[np.arange(len(X)), LABELS]
    assert_allclose(1 - given, model.doubts_, atol=1e-12)
    assert_allclose(model.label_distributions_.sum(axis=1), 1)
    before, after = (m.predict_proba(X)[WRONG, TRUTH[WRONG]].mean() for m in (default, model))
    assert after > 0.95 > before


def test_clean_candidates_raise_no_alarm_and_need_no_repair():
    Y = datasets.make_candidates(TRUTH, p=0.5, r=1, random_state=0)
    plain, repaired = (AutoPL(noise=noise).fit(X, Y) for noise in (None, "auto"))
    assert plain.doubts_.max() < 0.5
    assert_array_equal(plain.predict_proba(X), repaired.predict_proba(X))


def test_labels_that_cannot_be_learnt_are_not_called_wrong():
    labels = np.random.default_rng(0).choice(3, len(X), p=[0.7, 0.2, 0.1])
    assert np.mean(AutoPL().fit(X, labels).doubts_ > 0.5) < 0.02


@pytest.mark.parametrize("seed", range(3))
def test_overlapping_classes_are_told_from_wrong_labels(seed):
    random = np.random.default_rng(seed)
    y, spread, wrong = np.arange(200) % 2, random.normal(size=(200, 5)), random.random(200) < 0.15
    assert np.mean(AutoPL().fit(spread + 0.5 * y[:, None], y).doubts_ > 0.5) < 0.02
    assert np.mean((AutoPL().fit(spread + 3 * y[:, None], y ^ wrong).doubts_ > 0.5) == wrong) > 0.97


def test_the_only_row_of_a_class_keeps_it():
    far = np.vstack([X, 1.5 * X.max(axis=0)])
    assert AutoPL(noise="auto").fit(far, [*TRUTH, 3]).transduction_[-1] == 3


@pytest.mark.parametrize("noise", [None, "auto"])
def test_verified_labels_are_final(noise):
    verified = [None] * len(X)
    verified[0], verified[8] = TRUTH[0], LABELS[8]  # a correction, and a surprise confirmed
    model = AutoPL(noise=noise).fit(X, LABELS, verified=verified)
    for answers in model.transduction_, model.suggestions_:
        assert answers[[0, 8]].tolist() == [TRUTH[0], LABELS[8]]
    assert model.label_distributions_[[0, 8]].max(axis=1).tolist() == [1, 1]
    assert model.doubts_[[0, 8]].tolist() == [1, 0]


def test_a_few_verified_rows_settle_their_neighbours():
    verified = np.where(np.arange(len(X)) % 10 == 0, TRUTH, None)
    model = AutoPL().fit(X, np.ones((len(X), 3), bool), verified=verified)
    assert np.mean(model.transduction_ == TRUTH) > 0.9


def test_bad_arguments_are_refused():
    with pytest.raises(ValueError, match="noise"):
        AutoPL(noise=0.1).fit(X, TRUTH)
    with pytest.raises(ValueError, match="Row 1 of verified"):
        AutoPL().fit([[0], [1]], ["cat", "dog"], verified=[None, "cow"])


def test_the_noise_that_made_the_labels_is_found():
    random, rows = np.random.default_rng(0), 20_000
    logits = random.normal(0, 2, (rows, 5))
    truth = (softmax(2 * logits, axis=1).cumsum(axis=1) > random.random((rows, 1))).argmax(axis=1)
    wrong = random.random(rows) < 0.2
    sets = np.eye(5, dtype=bool)[(truth + wrong * random.integers(1, 5, rows)) % 5]
    noise = LabelNoise.fit(logits, sets, np.arange(rows))
    assert_allclose([noise.gain, noise.rate], [2, 0.2], rtol=0.15)
    doubts = noise.doubts(logits, sets)
    for band in doubts < 0.2, (doubts >= 0.2) & (doubts < 0.8), doubts >= 0.8:
        assert abs(doubts[band].mean() - wrong[band].mean()) < 0.06
