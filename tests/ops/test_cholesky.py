import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from threadpoolctl import threadpool_limits

from ambilearn.ops._cholesky import Cholesky, inverse_factor, invert


def positive_definite(order):
    factor = np.random.default_rng(order).normal(size=(order, 10))
    return factor @ factor.T + np.eye(order)


@settings(max_examples=20)
@given(order=st.integers(1, 400), columns=st.integers(1, 40), kept=st.floats(0, 1))
@example(order=192, columns=16, kept=0.5)
def test_solves_equal_the_inverse(order, columns, kept):
    matrix = positive_definite(order)
    inverse, first = np.linalg.inv(matrix), order - round(kept * order)
    sides = np.random.default_rng(0).normal(size=(order, columns))
    factor = Cholesky(np.where(np.tri(order), matrix, np.nan))  # the upper triangle is never read
    assert_allclose(factor.solve(sides), inverse @ sides, atol=1e-10)
    assert_allclose(
        factor.solve(sides[first:]), inverse[first:, first:] @ sides[first:], atol=1e-10
    )
    assert_allclose(factor.inverse_diagonal(), inverse.diagonal(), atol=1e-10)


def test_wide_panels_are_right_on_any_number_of_threads():
    matrix, sides = positive_definite(2300), np.ones((2300, 2))
    with threadpool_limits(1):
        solved = Cholesky(matrix.copy()).solve(sides)
    with threadpool_limits(2):
        assert_array_equal(Cholesky(matrix.copy()).solve(sides), solved)
    assert_allclose(matrix @ solved, sides, atol=1e-9)


@pytest.mark.parametrize("entry", [1.0, -1.0, np.nan])
def test_a_matrix_that_is_not_positive_definite_is_refused(entry):
    with pytest.raises(ValueError, match="Increase ridge"):
        Cholesky(np.full((3, 3), entry))


@settings(max_examples=20)
@given(order=st.integers(1, 400), dtype=st.sampled_from([np.float32, np.float64]))
@example(order=192, dtype=np.float32)
def test_inverses_equal_numpy(order, dtype):
    matrix, tolerance = positive_definite(order), 300 * np.finfo(dtype).eps
    inverse, factor = (np.where(np.tri(order), matrix, np.nan).astype(dtype) for _ in range(2))
    assert invert(inverse)
    assert_array_equal(inverse, inverse.T)
    assert_allclose(inverse, np.linalg.inv(matrix), atol=tolerance)
    assert inverse_factor(factor)
    assert not np.triu(factor, 1).any()
    assert_allclose(factor, np.linalg.inv(np.linalg.cholesky(matrix)), atol=tolerance)


def test_a_large_inverse_is_the_same_on_any_number_of_threads():
    matrix = positive_definite(1300)
    inverses = [matrix.astype(np.float32) for _ in range(2)]
    for threads, inverse in enumerate(inverses, 1):
        with threadpool_limits(threads):
            assert invert(inverse)
    assert_array_equal(*inverses)
    assert_allclose(inverses[0], np.linalg.inv(matrix), atol=1e-4)


@pytest.mark.parametrize("function", [invert, inverse_factor])
@pytest.mark.parametrize("entry", [2.0, np.inf, np.nan])
def test_only_a_positive_definite_matrix_has_these_inverses(function, entry):
    matrix = np.eye(200, dtype=np.float32)
    matrix[150, 3] = entry
    assert not function(matrix)
