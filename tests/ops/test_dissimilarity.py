import tracemalloc

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.metrics.pairwise import additive_chi2_kernel
from threadpoolctl import threadpool_limits

from ambilearn.ops._dissimilarity import (
    METRICS,
    dissimilarities,
    exponential_kernel,
    kernel_product,
    kernel_table,
)

ORACLES = {
    "squared": lambda X, Z: cdist(X, Z, "sqeuclidean"),
    "l1": lambda X, Z: cdist(X, Z, "cityblock"),
    "chi_square": lambda X, Z: -additive_chi2_kernel(X.astype(float), Z.astype(float)),
}
FORMS = [np.asarray, sparse.csr_array]
each_metric = pytest.mark.parametrize("metric", METRICS)
each_form = pytest.mark.parametrize("form", FORMS)


def draw(count, width, metric, density=0.3, tied=False):
    rng = np.random.default_rng(count)
    rows = rng.normal(size=(count, width)) * (rng.random((count, width)) < density)
    rows[-1] = rows[0]
    rows = rows.round() if tied else rows
    return np.abs(rows) if metric == "chi_square" else rows


@each_metric
@given(
    shape=st.tuples(st.integers(1, 200), st.integers(1, 300), st.integers(1, 70)),
    density=st.sampled_from([0, 0.05, 0.3, 1]),
    tied=st.booleans(),
    dtypes=st.tuples(*[st.sampled_from([np.float32, np.float64])] * 2),
    forms=st.tuples(*[st.sampled_from(FORMS)] * 2),
)
def test_it_equals_scipy_and_scikit_learn(metric, shape, density, tied, dtypes, forms):
    X, Z = (draw(shape[i], shape[2], metric, density, tied).astype(dtypes[i]) for i in (0, 1))
    found = dissimilarities(forms[0](X), forms[1](Z), metric=metric)
    assert found.dtype == np.float32
    assert_allclose(found, ORACLES[metric](X, Z), rtol=3e-5, atol=1e-6)


@each_metric
@each_form
@pytest.mark.parametrize("count", [1, 97, 610])
def test_a_value_depends_on_its_two_rows_alone(metric, form, count):
    X = form(draw(count, 37, metric))
    with threadpool_limits(2):
        whole = dissimilarities(X, metric=metric)
    assert_array_equal(whole, whole.T)
    assert not whole.diagonal().any()
    assert whole[0, -1] == 0
    with threadpool_limits(1):
        assert_array_equal(dissimilarities(X, X.copy(), metric=metric), whole)
    for batch in ([count // 2], np.arange(count)[::-7]):
        assert_array_equal(dissimilarities(X[batch], X, metric=metric), whole[batch])


@each_form
@pytest.mark.parametrize("metric", ["squared", "l1"])
def test_a_far_column_and_a_wild_value_cost_no_digits(metric, form):
    X = draw(120, 9, metric)
    X[:, 0] += 1.7e9
    X[0, 1] = 1e12
    found = dissimilarities(form(X), metric=metric)
    assert_allclose(found, ORACLES[metric](X, X), rtol=1e-5, atol=1e-6)


@each_form
def test_chi_square_keeps_its_guard_on_tiny_values(form):
    X = 1e-12 * draw(40, 9, "chi_square")
    expected = ((X[:, None] - X) ** 2 / (X[:, None] + X + 1e-12)).sum(axis=2)
    assert_allclose(dissimilarities(form(X), metric="chi_square"), expected, rtol=1e-5)


@each_metric
def test_rows_of_a_trillion_columns_take_little_memory(metric):
    X = sparse.csr_array(draw(200, 50, metric))
    wide = sparse.csr_array((X.data, X.indices * np.int64(10**10), X.indptr), (200, 10**12))
    tracemalloc.start()
    found = dissimilarities(wide, wide[:50], metric=metric)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2**22
    assert_array_equal(found, dissimilarities(X, X[:50], metric=metric))


def test_unsorted_repeated_and_zero_entries_are_read_and_left_alone():
    X = sparse.csr_array(([1.0, 2, 3, 0, 4], [2, 0, 2, 1, 2], [0, 3, 5]), shape=(2, 3))
    assert dissimilarities(X, metric="l1").tolist() == [[0, 2], [2, 0]]
    assert X.indices.tolist() == [2, 0, 2, 1, 2]


@each_form
@pytest.mark.parametrize(
    ("value", "arguments", "message"),
    [
        (-1, {"metric": "chi_square"}, "Z contains -1 in row 2, column 1, but"),
        (1e20, {"metric": "squared"}, "row 2, column 1, too large for float32"),
        (np.nan, {"metric": "l1"}, "Z contains NaN in row 2, column 1"),
        (1, {"metric": "cosine"}, "metric must be one of"),
    ],
)
def test_bad_input_is_named(form, value, arguments, message):
    Z = np.eye(3)
    Z[2, 1] = value
    with pytest.raises(ValueError, match=message):
        dissimilarities(np.eye(3), form(Z), **arguments)


@given(st.integers(1, 300), st.integers(1, 300), st.sampled_from([0, 0.1, 7, 1e300]))
@example(300, 300, 7)
def test_the_exponential_kernel_equals_numpy_also_in_place(n_rows, n_columns, gamma):
    D = np.random.default_rng(n_rows).exponential(size=(n_rows, n_columns)).astype(np.float32)
    D[0, 0] = 0
    found = exponential_kernel(D, gamma)
    assert_allclose(found, np.exp(np.maximum(-gamma * D.astype(float), -25)), rtol=4e-6)
    assert found[0, 0] == 1
    assert exponential_kernel(D, gamma, out=D) is D
    assert_array_equal(D, found)


@pytest.mark.parametrize(
    "out", [np.empty((3, 3)), np.empty((3, 3), "f4").T, np.empty((2, 3), "f4")]
)
def test_the_core_refuses_an_output_that_it_cannot_fill(out):
    with pytest.raises((TypeError, ValueError)):
        exponential_kernel(np.ones((3, 3)), 1, out=out)


@pytest.mark.parametrize("value", [-1, np.nan])
def test_the_exponential_kernel_refuses_what_is_no_distance(value):
    with pytest.raises(ValueError, match="negative or NaN"):
        exponential_kernel(np.array([[0, value]]), 1)


@pytest.mark.parametrize("metric", ["squared", "l1", "chi_square"])
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize(("n_rows", "n_others"), [(1, 1), (101, 259), (263, 31)])
def test_fused_kernels_equal_their_steps(metric, form, n_rows, n_others):
    random = np.random.default_rng(0)
    X, Z = (form(random.normal(size=(size, 7)).clip(0)) for size in (n_rows, n_others))
    kernel = np.exp(-0.3 * dissimilarities(X, Z, metric=metric).astype(float))
    shift, weights = random.random(n_others, "f"), random.normal(size=(n_others, 3))
    table = np.full((n_rows, n_others + 1), 9, "f")
    kernel_table(X, Z, metric, 0.3, shift, table)
    np.testing.assert_allclose(table, np.c_[kernel - shift, np.full(n_rows, 9)], atol=1e-6)
    found = kernel_product(X, Z, metric, 0.3, 0.25, weights)
    np.testing.assert_allclose(found, (kernel - 0.25) @ weights, atol=2e-5)
