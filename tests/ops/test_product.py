import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from threadpoolctl import threadpool_limits

from ambilearn.ops._product import add_gram, centred_product, gram, product, times_transposed_lower

LAYOUTS = [np.ascontiguousarray, np.asfortranarray, lambda matrix: matrix[::-1, ::-1]]
sizes = st.integers(0, 220)
dtypes = st.sampled_from([np.float32, np.float64, np.bool_])


def whole_numbers(shape, dtype):
    """Their products are exact in any order of summation."""
    return np.random.default_rng(shape).integers(-3, 4, shape).astype(dtype)


@given(sizes, sizes, sizes, dtypes, dtypes, st.permutations(LAYOUTS), st.booleans())
@example(3100, 2, 3100, np.float32, np.float32, LAYOUTS, False)
@example(1100, 3, 5, np.float64, np.float32, LAYOUTS, True)
@example(7, 41_000, 3, np.float32, np.float32, LAYOUTS, True)
@example(1, 5, 1, np.float64, np.float64, LAYOUTS[::-1], True)
def test_products_equal_numpy(n_rows, depth, n_columns, left, right, layouts, transpose):
    A = layouts[0](whole_numbers((n_rows, depth), left))
    B = layouts[1](whole_numbers((depth, n_columns), right))
    found = product(A.T if transpose else A, B, transpose=transpose)
    assert found.dtype == (np.float32 if np.result_type(A, B) == np.float32 else np.float64)
    assert np.array_equal(found, A.astype(found.dtype) @ B.astype(found.dtype))


@given(sizes, sizes, dtypes, st.sampled_from(LAYOUTS))
@example(9000, 30, np.float32, LAYOUTS[0])
@example(3, 1100, np.float64, LAYOUTS[1])
def test_gram_matrices_equal_numpy(depth, width, dtype, layout):
    A = layout(whole_numbers((depth, width), dtype))
    assert_array_equal(gram(A), A.T.astype(float) @ A.astype(float))


def test_a_vector_gives_a_vector():
    assert product(np.ones((2, 3)), np.array([1, 2]), transpose=True).tolist() == [3, 3, 3]


@pytest.mark.parametrize("shape", [(20_000, 20), (300, 500)])
def test_one_result_on_any_number_of_threads(shape):
    A = np.random.default_rng(0).normal(size=shape).astype(np.float32)
    with threadpool_limits(1):
        expected = gram(A), product(A, A[:, :7], transpose=True)
    with threadpool_limits(2):
        assert_array_equal(gram(A), expected[0])
        assert_array_equal(product(A, A[:, :7], transpose=True), expected[1])


def test_shapes_that_do_not_fit_are_named():
    with pytest.raises(ValueError, match=r"\(2, 3\) and \(2, 3\)"):
        product(np.ones((2, 3)), np.ones((2, 3)))


@pytest.mark.parametrize("shape", [(1, 1), (1100, 70), (30, 130)])
def test_products_of_float32_blocks(shape):
    A = np.random.default_rng(0).normal(size=shape).astype("f")
    exact = A.T.astype(float) @ A
    for precision, error in (np.float32, 1e-3), (np.float64, 1e-10):
        total = np.ones(exact.shape)
        add_gram(A, precision, total)
        np.testing.assert_allclose(total, 1 + np.tril(exact), rtol=0, atol=error)
    lower = np.tril(exact / len(A)).astype("f")
    np.testing.assert_allclose(times_transposed_lower(A.copy(), lower), A @ lower.T, atol=1e-4)


@given(st.integers(1, 150), st.integers(1, 40), st.integers(1, 3), st.sampled_from([0, 0.2, 1]))
@example(400, 70, 3, 0.2)
def test_the_open_entries_equal_those_of_a_dense_product(n_rows, width, n_runs, share):
    random = np.random.default_rng(n_rows)
    mask, whole = random.random((n_rows, width)) < 0.1, random.random((n_rows, n_runs)) < share
    wanted = (mask[:, None] | whole[:, :, None]).reshape(n_rows, -1)
    A = random.normal(size=(n_rows, n_rows)).astype(np.float32)
    B = (random.random(wanted.shape) * wanted).astype(np.float32)
    found = centred_product(A, B, mask, whole)
    assert_allclose(found, A @ (B - B.mean(axis=0, dtype=np.float64)) * wanted, atol=1e-4)
    with threadpool_limits(1):
        assert_array_equal(centred_product(A, B, mask, whole), found)
