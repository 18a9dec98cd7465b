import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from threadpoolctl import threadpool_limits

from ambilearn.ops._cholesky import Cholesky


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
