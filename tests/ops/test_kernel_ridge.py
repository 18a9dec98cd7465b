import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import pdist
from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import Ridge
from sklearn.metrics.pairwise import rbf_kernel

from ambilearn._auto.members.landmarks import JITTER
from ambilearn.ops import KernelRidge
from ambilearn.ops._kernel_ridge import ExactRidge, KernelModel, prefers_single
from ambilearn.partial import _ridge
from ambilearn.partial._ridge import NystromRidge

RNG = np.random.default_rng(0)
X, NEW, TARGETS = RNG.normal(size=(250, 6)), RNG.normal(size=(9, 6)), RNG.random((250, 3))
SETTINGS = {"gamma": 0.2, "ridge": 0.05}


def bordered_solution(rows, targets):
    """Weights and bias from the optimality conditions, as one linear system."""
    system = np.ones((len(rows) + 1,) * 2)
    system[:-1, :-1], system[-1, -1] = rbf_kernel(rows, gamma=0.2) + 0.05 * np.eye(len(rows)), 0
    solution = np.linalg.solve(system, np.vstack([targets, np.zeros(targets.shape[1])]))
    return solution[:-1], solution[-1]


@pytest.mark.parametrize("share", [0, 0.4, 1])
def test_refits_equal_fresh_solutions(share):
    varying = np.random.default_rng(1).random(len(X)) < share
    ridge = ExactRidge(X, varying=varying, **SETTINGS)
    ridge.fit(TARGETS)
    changed = np.where(varying[:, None], 1 - TARGETS, TARGETS)
    outputs, minimum = ridge.fit(changed)

    weights, bias = bordered_solution(X, changed)
    expected = rbf_kernel(X, gamma=0.2) @ weights + bias
    assert_allclose(outputs[varying], expected[varying], atol=1e-10)
    objective = np.square(changed - expected).sum() + 0.05 * (weights * (expected - bias)).sum()
    assert minimum == pytest.approx(objective)
    predictions = rbf_kernel(NEW, X, gamma=0.2) @ weights + bias
    assert_allclose(ridge.model(changed).predict(NEW), predictions, atol=1e-10)


@pytest.mark.parametrize("ridge", [0.05, 3e-4])
def test_a_float32_factor_is_refined(ridge):
    exact, single = (ExactRidge(X, gamma=0.02, ridge=ridge, single=flag) for flag in (False, True))
    assert_allclose(
        single.model(TARGETS).predict(NEW), exact.model(TARGETS).predict(NEW), atol=1e-6
    )
    for targets in TARGETS, TARGETS + 0.01 * TARGETS[::-1]:
        assert_allclose(single.fit(targets)[0], exact.fit(targets)[0], atol=1e-4)


def test_float32_is_chosen_only_for_large_and_mild_systems():
    rows = RNG.normal(size=(5000, 6))
    assert prefers_single(rows, 3, 0.2, 0.05)
    assert prefers_single(rows, 300, 0.2, 0.05)
    assert not prefers_single(rows[:2000], 3, 0.2, 0.05)
    assert not prefers_single(rows, 3, 0.2, 1e-4)
    assert not prefers_single(rows, 3, 200, 0.05)


def test_leverage_gives_the_leave_one_out_error():
    ridge = ExactRidge(X, varying=np.arange(len(X)) < 100, **SETTINGS)
    errors = (TARGETS - ridge.fit(TARGETS)[0]) / ridge.leverage_gaps()[:, None]
    weights, bias = bordered_solution(X[1:], TARGETS[1:])
    left_out = rbf_kernel(X[:1], X[1:], gamma=0.2) @ weights + bias
    assert_allclose(errors[0], TARGETS[0] - left_out[0], atol=1e-9)


def test_nystrom_equals_ridge_on_scikit_learns_features():
    features = Nystroem(gamma=0.2, n_components=40, random_state=0).fit(X)
    unexpressed = 1 - np.square(features.transform(X)).sum(axis=1).mean()
    repeated = np.vstack([features.components_, features.components_[:5]])
    for landmarks in features.components_, repeated:
        ridge = NystromRidge(X, landmarks, TARGETS > 0, **SETTINGS)
        assert ridge.ridge == pytest.approx(0.05 + unexpressed, abs=1e-4)
        oracle = Ridge(ridge.ridge).fit(features.transform(X), TARGETS)
        expected = oracle.predict(features.transform(NEW))
        assert_allclose(ridge.model(TARGETS).predict(NEW), expected, atol=1e-7)
        ridge.fit(1 - TARGETS)
        assert_allclose(ridge.fit(TARGETS)[0], oracle.predict(features.transform(X)), atol=1e-4)


@pytest.mark.parametrize(("n_features", "gamma"), [(30, 0.02), (3, 0.2), (3, 4.0)])
@pytest.mark.parametrize("kept_bytes", [0, 2**19, 2**29])
def test_nystrom_on_many_rows_scores_only_candidates(monkeypatch, n_features, gamma, kept_bytes):
    monkeypatch.setattr(_ridge, "KEPT_BYTES", kept_bytes)
    random = np.random.default_rng(2)
    rows = random.normal(size=(5000, n_features))
    mask = random.random((len(rows), 4)) < 0.5
    targets = mask * (1 + np.sin(rows[:, :1] + np.arange(4))) / 2
    landmarks = rows[:300]
    ridge = NystromRidge(rows, landmarks, mask, gamma=gamma, ridge=0.05)
    factor = np.linalg.cholesky(rbf_kernel(landmarks, gamma=gamma) + JITTER * np.eye(300))
    table = np.linalg.solve(factor, rbf_kernel(landmarks, rows, gamma=gamma)).T
    oracle = Ridge(ridge.ridge).fit(table, targets)
    expected = oracle.predict(table)

    ridge.fit(mask / 2)
    outputs, minimum = ridge.fit(targets)
    assert_allclose(outputs, mask * expected, atol=1e-3)
    objective = np.square(targets - expected).sum() + ridge.ridge * np.square(oracle.coef_).sum()
    assert minimum == pytest.approx(objective, rel=1e-4)
    # A refined model also sheds some of the jitter, so it may do better than the oracle.
    model = ridge.model(targets)
    norm = (model.weights * (rbf_kernel(landmarks, gamma=gamma) @ model.weights)).sum()
    reached = np.square(targets - model.predict(rows)).sum() + ridge.ridge * norm
    assert reached <= objective * (1 + 1e-5)


def test_a_model_whose_parts_do_not_fit_is_refused():
    with pytest.raises(ValueError, match=r"KernelModel\.weights has shape"):
        KernelModel(X, 0.2, TARGETS[1:], np.zeros(3))


def test_the_public_ridge_fits_and_holds_out():
    ridge = KernelRidge(X, bandwidth=0.2**-0.5 / pdist(X).mean())
    weights, bias = bordered_solution(X, TARGETS)
    assert_allclose(ridge.fit(TARGETS).predict(NEW), rbf_kernel(NEW, X, gamma=0.2) @ weights + bias)
    weights, bias = bordered_solution(X[1:], TARGETS[1:])
    assert_allclose(
        ridge.held_out(TARGETS)[:1], rbf_kernel(X[:1], X[1:], gamma=0.2) @ weights + bias
    )
    with pytest.raises(ValueError, match="targets has 249 rows, but X has 250"):
        ridge.fit(TARGETS[1:])
