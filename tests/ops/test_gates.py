import numpy as np
import pytest
from scipy.special import expit, log_expit
from threadpoolctl import threadpool_limits

from ambilearn.ops._gates import improve_gates


def problem(n_rows, width, n_gates, spread):
    random = np.random.default_rng(0)
    rows, weights = random.normal(size=(n_rows, width)), random.normal(0, spread, (width, n_gates))
    memberships = random.dirichlet([0.3] * (n_gates + 1), n_rows)
    return rows, random.uniform(0.5, 2, width), memberships, weights, rows @ weights


def log_shares(logits):
    zeros = np.zeros(len(logits))
    return np.c_[log_expit(logits), zeros] + np.c_[zeros, log_expit(-logits).cumsum(axis=1)]


def test_with_few_features_a_step_is_newtons():
    rows, precision, memberships, weights, logits = problem(700, 3, 5, 0.05)
    expected = weights.copy()
    for gate, chance in enumerate(expit(logits).T):
        offered = memberships[:, gate:].sum(axis=1)
        slope = rows.T @ (memberships[:, gate] - offered * chance) - precision * weights[:, gate]
        hessian = rows.T * (offered * chance * (1 - chance)) @ rows + np.diag(precision)
        expected[:, gate] += np.linalg.solve(hessian, slope)
    improve_gates(rows, precision, memberships, weights, logits)
    np.testing.assert_allclose(weights, expected, atol=1e-12)


@pytest.mark.parametrize("shape", [(1, 1, 1), (9, 4, 0), (40, 50, 19), (900, 700, 3), (600, 7, 9)])
@pytest.mark.parametrize("spread", [0.1, 5, 300])
def test_a_step_from_anywhere_gains_and_returns_its_shares_on_any_threads(shape, spread):
    found = []
    for threads in 1, 2:
        rows, precision, memberships, weights, logits = problem(*shape, spread)
        before = (memberships * log_shares(logits)).sum() - (precision @ weights**2).sum() / 2
        with threadpool_limits(threads, "openmp"):
            found.append(improve_gates(rows, precision, memberships, weights, logits))
    after = (memberships * log_shares(logits)).sum() - (precision @ weights**2).sum() / 2
    assert after > before or not weights.size
    np.testing.assert_array_equal(*found)
    np.testing.assert_allclose(logits, rows @ weights, atol=1e-9)
    np.testing.assert_allclose(found[0], np.exp(log_shares(logits).clip(-150)), rtol=1e-10)


def test_shapes_that_do_not_match_are_refused():
    rows, precision, memberships, weights, logits = problem(9, 3, 2, 1)
    with pytest.raises(ValueError, match="wrong shape"):
        improve_gates(rows, precision, memberships[1:], weights, logits)
