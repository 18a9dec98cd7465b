import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from threadpoolctl import threadpool_limits

from ambilearn.ops._linear_svm import hinge_svms


def problem(count, width, seed):
    random = np.random.default_rng(seed)
    X = (random.normal(size=(count, width)) / np.sqrt(width)).astype(np.float32)
    X[0] = 0
    signs = np.sign(X @ random.normal(size=(width, 3)) + random.normal(size=(count, 3)))
    return X, signs * random.choice([0, 0.1, 2], signs.shape)


@given(st.integers(1, 80), st.sampled_from([1, 5, 40]), st.integers(0, 99), st.booleans())
def test_the_duality_gap_closes(count, width, seed, warm):
    X, costs = problem(count, width, seed)
    start = np.random.default_rng(0).random(costs.T.shape) if warm else None
    weights, shares = hinge_svms(X, costs, tol=1e-3, start=start)
    assert ((shares >= 0) & (shares <= 1)).all()
    losses = (1 - np.sign(costs) * (X @ weights)).clip(min=0)
    primal = (weights**2).sum() / 2 + (np.abs(costs) * losses).sum()
    dual = (np.abs(costs) * shares.T).sum() - ((X.T @ (costs * shares.T)) ** 2).sum() / 2
    assert primal == pytest.approx(dual, rel=2e-3, abs=2e-3)


def test_one_thread_and_two_agree():
    X, costs = problem(500, 20, 0)
    results = []
    for threads in (1, 2):
        with threadpool_limits(threads):
            results.append(hinge_svms(X, costs, tol=0.01)[0])
    assert_array_equal(*results)
