import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist

from ambilearn.ops._neighbors import nearest_neighbors


def by_sorting(X, Z, count):
    distances = cdist(X, X if Z is None else Z)
    if Z is None:
        np.fill_diagonal(distances, np.inf)
        count = min(count, len(X) - 1)
    indices = distances.argsort(axis=1, kind="stable")[:, :count]
    return indices, np.take_along_axis(distances, indices, axis=1)


@given(
    rows=st.integers(1, 400),
    width=st.integers(1, 12),
    count=st.integers(1, 20),
    scale=st.sampled_from([1, 2.0**-60, 2.0**45]),
    dtype=st.sampled_from([np.float32, np.float64]),
    among_themselves=st.booleans(),
)
def test_ties_and_duplicates_go_to_the_lowest_index(
    rows, width, count, scale, dtype, among_themselves
):
    rng = np.random.default_rng(rows)
    X = (scale * rng.integers(0, 4, (rows, width))).astype(dtype)
    Z = None if among_themselves else (scale * rng.integers(0, 4, (290, width))).astype(dtype)
    found, expected = nearest_neighbors(X, Z, n_neighbors=count), by_sorting(X, Z, count)
    assert_array_equal(found.indices, expected[0])
    assert_allclose(found.distances, expected[1], rtol=1e-14)


@pytest.mark.parametrize("far", [1e6, 1e30])
def test_gaps_too_fine_for_single_precision_are_still_exact(far):
    X = np.random.default_rng(0).normal(size=(300, 5)) * 1e-3
    X[0] += far
    assert_array_equal(
        nearest_neighbors(X, n_neighbors=5).indices[1:], by_sorting(X, None, 5)[0][1:]
    )


def test_a_row_is_not_its_own_neighbour_but_its_duplicate_is():
    assert nearest_neighbors([[0], [0], [1]], n_neighbors=1).indices.tolist() == [[1], [0], [0]]
