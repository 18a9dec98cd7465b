"""The parts of the learner for candidate sets, against formulas written out row by row."""

from math import comb
from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import optimize
from scipy.special import softmax

from ambilearn import datasets, metrics
from ambilearn._auto.observations.candidates import CandidateSets
from ambilearn._auto.rows.part import Part
from ambilearn._auto.single_label.blend import fit_weights, select_members
from ambilearn._auto.single_label.disambiguation import CORRECTIONS, FULL, Runs
from ambilearn._auto.single_label.evidence import approximate_accuracy, fit_sets

ROWS, CLASSES = 30, 4
RANDOM = np.random.default_rng(0)
MASK = (RANDOM.random((ROWS, CLASSES)) < 0.3) | np.eye(CLASSES, dtype=bool)[np.arange(ROWS) % 4]
SMOOTHER = RANDOM.random((ROWS, ROWS)) ** 8 * (1 - np.eye(ROWS))
SMOOTHER /= SMOOTHER.sum(axis=1, keepdims=True)


def held_out(targets):
    return (SMOOTHER @ targets).astype(np.float32)


def sets_of(mask):
    return CandidateSets.of(mask, np.full(len(mask), -1))


def runs(mask, groups):
    ridge, every = SimpleNamespace(held_out=held_out, groups=groups), np.ones(ROWS, bool)
    return Runs(Part(None, sets_of(mask), every, every, None), [ridge], np.ones(1))


def project(values, allowed):
    def excess(level):
        return np.maximum(values - level, 0) @ allowed - 1

    return np.maximum(values - optimize.brentq(excess, -100, 100), 0) * allowed


def test_corrections_side_by_side_follow_the_formula():
    found = runs(MASK, np.arange(ROWS)).disambiguate(CORRECTIONS)[1]
    uniform = MASK / MASK.sum(axis=1, keepdims=True)
    equal = (MASK[:, None] == MASK).all(axis=2)
    for run, (mass, sharing) in enumerate(CORRECTIONS):
        P = uniform
        for _ in range(12):
            values = 2 * SMOOTHER @ P * (uniform.mean(axis=0) / P.mean(axis=0)) ** mass
            values -= sharing * equal @ (P - uniform) / (equal.sum(axis=1, keepdims=True) + 5)
            P = (P + np.array([project(*row) for row in zip(values, MASK, strict=True)])) / 2
        assert_allclose(found[:, run], P, atol=1e-5)


@pytest.mark.parametrize("correction", CORRECTIONS)
def test_out_of_fold_scores_ignore_the_candidates_of_the_rows_own_group(correction):
    groups, changed = np.arange(ROWS) // 3, MASK.copy()
    changed[:3] = np.roll(MASK[:3], 1, axis=1)
    (before, rows), (after, _) = (
        runs(mask, groups).out_of_fold(correction, FULL) for mask in (MASK, changed)
    )
    assert_array_equal(rows, np.arange(ROWS))
    assert_allclose(before[0, :3], after[0, :3], atol=1e-6)
    assert np.abs(before - after).max() > 0.05


@pytest.mark.parametrize("group_size", [1, 3])
def test_set_likelihood_follows_the_formula(group_size):
    random, groups = np.random.default_rng(1), np.arange(ROWS) // group_size
    scores, P = random.normal(0.2, 0.3, MASK.shape), random.random(MASK.shape) * MASK
    sizes = MASK.sum(axis=1)

    def row_term(row, prior, power):
        probabilities = (scores[row].clip(0) + 0.01) ** power
        others = groups != groups[row]
        at_random = np.mean(sizes == sizes[row]) / comb(CLASSES - 1, sizes[row] - 1)
        same = P[others & (MASK[row] == MASK).all(axis=1)].sum(axis=0)
        given = (same + prior * at_random) / (P[others].sum(axis=0) + prior)
        return np.log((probabilities * given)[MASK[row]].sum() / probabilities.sum())

    table = [
        max(np.mean([row_term(row, prior, p) for row in range(ROWS)]) for p in (1, 1.5, 2, 3))
        for prior in (5, 50, 500, 1e12)
    ]
    found = fit_sets(scores, P, sets_of(MASK), groups)[:2]
    assert_allclose(found, [max(table), table[-1]], atol=1e-9)


def test_huge_sets_of_many_classes_have_a_finite_likelihood():
    mask = np.random.default_rng(0).random((10, 3000)) < 0.5
    sets = sets_of(mask)
    found = fit_sets(sets.uniform, sets.uniform, sets, np.arange(10))
    assert all(np.isfinite(part).all() for part in found)


def test_the_approximate_accuracy_is_the_public_measure():
    scores = np.random.default_rng(2).random(MASK.shape)
    assert approximate_accuracy(scores, MASK) == pytest.approx(
        metrics.approximate_accuracy(MASK, scores)
    )


@pytest.fixture(scope="module")
def blended():
    random = np.random.default_rng(0)
    scores = random.random((3, 8000, 5))
    probabilities = softmax(5 * scores[0] + 2 * scores[1], axis=1)
    y = (probabilities.cumsum(axis=1) > random.random((8000, 1))).argmax(axis=1)
    return scores, datasets.make_candidates(y, p=1, r=1, random_state=0).to_numpy()


def test_blend_finds_the_weights_that_made_the_labels(blended):
    assert_allclose(fit_weights(*blended)[0], [5, 2, 0], atol=0.3)


@pytest.mark.parametrize(
    ("price", "most", "kept"), [(0.002, 3, [0, 1]), (1, 3, [0]), (0, 1, [0]), (0, 2, [0, 1])]
)
def test_only_members_worth_their_price_are_kept(blended, price, most, kept):
    assert np.flatnonzero(select_members(*blended, price, most)).tolist() == kept
