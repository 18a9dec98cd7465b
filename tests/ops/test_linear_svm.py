import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.exceptions import ConvergenceWarning
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

from ambilearn.ops._linear_svm import linear_svms


def problem(n_rows, width, seed=0, share=0.4):
    random = np.random.default_rng(seed)
    X = random.normal(size=(n_rows, width)) + 5
    order = np.argsort(X[:, 0] + random.normal(size=n_rows))
    signs = np.ones(n_rows)
    signs[order[max(1, int(share * n_rows)) :]] = -1
    return X, signs


def objective(X, signs, C, weights, bias):
    return weights @ weights / 2 + C * np.maximum(0, 1 - signs * (X @ weights + bias)).sum()


@given(
    n_rows=st.integers(2, 200),
    width=st.integers(1, 40),
    C=st.sampled_from([0.01, 1.0, 10.0]),
    share=st.sampled_from([0.01, 0.1, 0.5]),
    rounded=st.booleans(),
)
def test_reaches_libsvms_optimum(n_rows, width, C, share, rounded):
    X, signs = problem(n_rows, width, share=share)
    X = X.round() if rounded else X
    ours = linear_svms(X, [signs], C=C, tol=1e-7)
    peer = SVC(kernel="linear", C=C, tol=1e-5).fit(X - 5, signs)
    best = objective(X - 5, signs, C, peer.coef_[0], peer.intercept_[0])
    assert objective(X, signs, C, ours.weights[0], ours.biases[0]) <= best * (1 + 1e-5)
    np.testing.assert_allclose(ours.weights[0], peer.coef_[0], atol=0.02)


def test_a_zero_sign_leaves_its_row_out():
    X, signs = problem(300, 7)
    kept = np.arange(300) % 3 > 0
    both = linear_svms(X, [signs, signs * kept], C=1, tol=1e-9)
    alone = linear_svms(X[kept], [signs[kept]], C=1, tol=1e-9)
    np.testing.assert_allclose(both.weights[1], alone.weights[0], atol=1e-5)


@pytest.mark.parametrize("scale", [0, 1e-8, 1e4, 1e8])
def test_converges_on_any_scale_with_repeated_columns(scale):
    X, signs = problem(300, 5)
    assert linear_svms(np.tile(X, 2) * scale, [signs], C=1).converged


def test_one_and_two_threads_agree_exactly():
    X, signs = problem(500, 30)
    folds = signs * (np.arange(500) % 4 != np.arange(4)[:, None])
    results = []
    for threads in (1, 2):
        with threadpool_limits(threads):
            results.append(linear_svms(X, folds, C=1).weights)
    np.testing.assert_array_equal(*results)


def test_a_miss_warns_and_one_class_is_refused():
    X, signs = problem(50, 3)
    with pytest.warns(ConvergenceWarning, match="after 2 iterations"):
        linear_svms(X, [signs], C=1, max_iter=2)
    with pytest.raises(ValueError, match="both classes"):
        linear_svms(X, [np.ones(50)], C=1)
