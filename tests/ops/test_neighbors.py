import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from threadpoolctl import threadpool_limits

from ambilearn.ops._neighbors import nearest_neighbors, search_cells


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


@given(
    rows=st.integers(1, 700),
    n_cells=st.integers(1, 9),
    count=st.integers(1, 40),
    offset=st.sampled_from([0, 2**20]),
    dtype=st.sampled_from([np.float32, np.float64]),
    among_themselves=st.booleans(),
    threads=st.integers(1, 2),
)
def test_a_search_of_cells_is_exact_within_them(
    rows, n_cells, count, offset, dtype, among_themselves, threads
):
    rng = np.random.default_rng(rows)
    Z = (offset + rng.integers(0, 4, (rows, 5))).astype(dtype)
    X = Z if among_themselves else (offset + rng.integers(0, 4, (210, 5))).astype(dtype)
    cells = rng.integers(0, n_cells, rows, np.int32)
    probes = rng.random((len(X), n_cells + 1)).argsort(axis=1)[:, :3]  # the last cell is empty
    distances = np.where((probes[:, :, None] == cells).any(axis=1), cdist(X, Z), np.inf)
    if among_themselves:
        np.fill_diagonal(distances, np.inf)
    distances = np.pad(distances, [(0, 0), (0, count)], constant_values=np.inf)
    nearest = np.sort(distances)[:, :count]
    with threadpool_limits(threads):
        found = search_cells(X, None if among_themselves else Z, cells, probes, n_neighbors=count)
    assert_allclose(found.distances, nearest, rtol=1e-14)
    order = distances.argsort(kind="stable")[:, :count]
    assert_array_equal(found.indices, np.where(np.isinf(nearest), -1, order))


@pytest.mark.parametrize("cell", [-1, 2**40])
def test_a_cell_out_of_range_is_refused(cell):
    with pytest.raises(ValueError, match="out of range"):
        search_cells(np.eye(2), None, np.array([0, cell]), np.zeros((2, 1), int), n_neighbors=1)
