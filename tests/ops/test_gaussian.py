import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial.distance import cdist, pdist
from threadpoolctl import threadpool_limits

from ambilearn.ops import gaussian_kernel
from ambilearn.ops._gaussian import gaussian_product, mean_distance


def direct(X, Z, gamma):
    return np.exp(-gamma * cdist(X, Z, "sqeuclidean"))


@given(
    rows=st.integers(1, 300),
    others=st.integers(1, 300),
    width=st.integers(1, 40),
    dtype=st.sampled_from([np.float32, np.float64]),
    offset=st.sampled_from([0, 1e4]),
)
def test_kernel_matches_direct_distances(rows, others, width, dtype, offset):
    X, Z = np.split(np.random.default_rng(rows).normal(offset, 1, (rows + others, width)), [rows])
    X, Z = X.astype(dtype), Z.astype(dtype)
    tolerance = 200 * np.finfo(dtype).eps
    kernel = gaussian_kernel(X, Z, gamma=1 / width)
    assert kernel.dtype == dtype
    assert_allclose(kernel, direct(X, Z, 1 / width), atol=tolerance)
    square = gaussian_kernel(X, gamma=1 / width)
    assert_allclose(square, direct(X, X, 1 / width), atol=tolerance)
    assert_array_equal(square, square.T)
    assert_array_equal(square.diagonal(), 1)


@pytest.mark.parametrize(("dtype", "lowest"), [(np.float64, 700), (np.float32, 85)])
def test_exponential_is_accurate_over_its_whole_range(dtype, lowest):
    X = (np.arange(int(64 * lowest**0.5)) / 64).astype(dtype)[:, None]  # squares are exact
    values = gaussian_kernel(X, np.zeros((1, 1), dtype), gamma=1.0)
    assert_allclose(values, np.exp(-(X.astype(float) ** 2)), rtol=3 * np.finfo(dtype).eps)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_extreme_gamma_and_values_give_no_nan(dtype):
    X = np.array([[0], [1e30], [1e30]], dtype)
    assert_array_equal(gaussian_kernel(X, gamma=1e300), [[1, 0, 0], [0, 1, 1], [0, 1, 1]])
    assert_array_equal(gaussian_kernel(X / dtype(1e30), gamma=1e300)[0], [1, 0, 0])
    assert_array_equal(gaussian_kernel(X, gamma=0), 1)


@pytest.mark.parametrize("gap", [5, 100, 1e4])
def test_far_apart_groups_stay_accurate_in_single_precision(gap):
    X = np.random.default_rng(0).normal(size=(40, 3)).astype(np.float32)
    X[:20] += gap
    kernel = gaussian_kernel(X, gamma=1)
    assert kernel.dtype == np.float32
    assert_allclose(kernel, direct(X, X, 1), atol=1e-5)


def test_any_layout_gives_the_same_kernel():
    X = np.random.default_rng(0).integers(0, 200, (30, 6))
    expected = gaussian_kernel(X.astype(float), gamma=1e-4)
    frozen = X.astype(float)
    frozen.flags.writeable = False
    strided = np.repeat(X.astype(float), 2, axis=1)[:, ::2]
    for form in X.astype(np.uint8), X.tolist(), frozen, strided, np.asfortranarray(frozen):
        assert_array_equal(gaussian_kernel(form, gamma=1e-4), expected)
    assert_allclose(gaussian_kernel(sparse.csr_array(X), gamma=1e-4), expected, rtol=1e-13)


@given(rows=st.integers(2, 300), width=st.integers(1, 20), single=st.booleans())
def test_mean_distance_and_product_match_scipy(rows, width, single):
    rng = np.random.default_rng(rows)
    X = rng.integers(-2, 3, (rows, width)).astype(np.float32 if single else float)
    weights = rng.normal(size=(rows, 3))
    assert mean_distance(X) == pytest.approx(pdist(X).mean(), abs=1e-12)
    product = gaussian_product(X[:7], X, weights, gamma=0.1)
    assert_allclose(product, direct(X[:7], X, 0.1) @ weights, atol=1e-11)


def test_mean_distance_without_spread_is_zero():
    assert mean_distance([[0.1, 7.0]]) == 0
    assert mean_distance(np.tile([0.1, 7.3], (7, 1))) == 0


def test_threads_do_not_change_the_result():
    X = np.random.default_rng(0).normal(size=(700, 9))
    with threadpool_limits(1):
        kernel, distance = gaussian_kernel(X, gamma=0.1), mean_distance(X)
    with threadpool_limits(2):
        assert_array_equal(gaussian_kernel(X, gamma=0.1), kernel)
        assert mean_distance(X) == distance


@pytest.mark.parametrize(
    ("X", "Z", "gamma", "message"),
    [
        ([[0, 1], [2, np.nan]], None, 1, "X contains NaN in row 1, column 1"),
        ([[0]], [[1], [-np.inf]], 1, "Z contains infinity in row 1"),
        ([[1e200]], None, 1, "too large to square"),
        ([[0, 1]], [[0]], 1, "X has 2 columns but Z has 1"),
        ([0, 1], None, 1, r"has shape \(2,\)"),
        (np.empty((0, 2)), None, 1, "at least one row"),
        ([["a"]], None, 1, "real numbers"),
        ([[1j]], None, 1, "complex"),
        ([[0]], None, -1, "gamma must be"),
        pytest.param([[0]], None, 10**400, "gamma must be", id="huge"),
        ([[0]], None, np.nan, "gamma must be"),
    ],
)
def test_bad_input_is_named(X, Z, gamma, message):
    with pytest.raises(ValueError, match=message):
        gaussian_kernel(X, Z, gamma=gamma)
