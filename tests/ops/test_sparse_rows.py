"""The kernels that take sparse rows, beside SciPy or their own tested answer for dense rows."""

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial.distance import cdist, pdist
from threadpoolctl import threadpool_limits

from ambilearn import ops
from ambilearn.ops._bags import as_bags
from ambilearn.ops._cholesky import Cholesky
from ambilearn.ops._gaussian import gaussian_product, mean_distance
from ambilearn.ops._hausdorff import compare_bags, self_similarity
from ambilearn.ops._narrow import narrow
from ambilearn.ops._neighbors import nearest_neighbors, neighbor_weights
from ambilearn.ops._sparse_graph import graph_rows

PAIRS = [
    (sparse.csr_array, sparse.csr_matrix),
    (sparse.csc_array, np.asarray),
    (np.asarray, sparse.coo_array),
]
shapes = st.tuples(st.integers(1, 200), st.integers(1, 300), st.integers(1, 60))
densities = st.sampled_from([0, 0.05, 0.3, 1])
dtypes = st.sampled_from([np.float32, np.float64])


def draw(count, width, density=0.2, dtype=np.float64):
    rng = np.random.default_rng(count)
    rows = rng.normal(size=(count, width)) * (rng.random((count, width)) < density)
    rows[count // 2] = 0
    rows[-1] = rows[0]
    return rows.astype(dtype)


def widen(rows, width=10**12):
    """The same rows among so many empty columns that no dense copy could exist."""
    rows = sparse.csr_array(rows)
    columns = rows.indices * np.int64(width // 1000)
    return sparse.csr_array((rows.data, columns, rows.indptr), (rows.shape[0], width))


@given(shapes, densities, dtypes, st.sampled_from(PAIRS))
def test_gaussian_kernels_and_products(shape, density, dtype, forms):
    X, Z = (draw(count, shape[2], density, dtype) for count in shape[:2])
    pair, weights = (forms[0](X), forms[1](Z)), draw(len(Z), 3, 1)
    expected = np.exp(-0.1 * cdist(X, Z, "sqeuclidean"))
    kernel = ops.gaussian_kernel(*pair, gamma=0.1)
    assert kernel.dtype == dtype
    assert_allclose(kernel, expected, atol=20 * np.finfo(dtype).eps)
    assert_allclose(gaussian_product(*pair, weights, gamma=0.1), expected @ weights, atol=1e-11)


@pytest.mark.parametrize("offset", [0, 1.7e9])
def test_rows_among_themselves_also_with_a_far_column(offset):
    X = draw(310, 30)
    X[:, 0] += offset
    expected, rows = np.exp(-0.1 * cdist(X, X, "sqeuclidean")), widen(X)
    kernel = ops.gaussian_kernel(rows, gamma=0.1)
    assert_allclose(kernel, expected, rtol=1e-12)
    assert kernel[0, -1] == kernel.diagonal().min() == 1
    assert mean_distance(rows) == pytest.approx(pdist(X).mean(), rel=1e-12)
    solved = Cholesky.of_gaussian_kernel(rows, gamma=0.1, ridge=1).solve(expected + np.eye(310))
    assert_allclose(solved, np.eye(310), atol=1e-10)
    found = nearest_neighbors(rows, n_neighbors=4).distances
    assert_allclose(found, np.sort(cdist(X, X))[:, 1:5], rtol=1e-12)


@given(shapes, densities, st.sampled_from([1, 2.0**-200, 2.0**200]), st.sampled_from(PAIRS))
def test_tied_neighbours_go_to_the_lowest_index(shape, density, scale, forms):
    X, Z = (scale * draw(count, shape[2], density).round() for count in shape[:2])
    found, distances = nearest_neighbors(forms[0](X), forms[1](Z), n_neighbors=7), cdist(X, Z)
    assert_array_equal(found.indices, distances.argsort(kind="stable")[:, :7])
    assert_allclose(found.distances, np.sort(distances)[:, :7], rtol=1e-14)


@pytest.mark.parametrize("count", [1, 5])
@pytest.mark.parametrize("spread", [0, 1e-9, 1])
def test_neighbours_among_very_many_near_ties(count, spread):
    random = np.random.default_rng(0)
    X = random.integers(2, size=(1500, 2)) * (1 + spread * random.random((1500, 2)))
    found = nearest_neighbors(sparse.csr_array(X), n_neighbors=count)
    distances = cdist(X, X) + np.diag(np.full(len(X), np.inf))
    assert_array_equal(found.indices, distances.argsort(kind="stable")[:, :count])
    assert_allclose(found.distances, np.sort(distances)[:, :count], rtol=1e-14)


@given(shapes, densities, st.booleans(), st.sampled_from(PAIRS))
def test_neighbour_weights(shape, density, sum_to_one, forms):
    X, Z = (draw(count, shape[2], density) for count in shape[:2])
    indices = nearest_neighbors(X, Z, n_neighbors=6).indices
    found = neighbor_weights(forms[0](X), forms[1](Z), indices, sum_to_one=sum_to_one)
    expected = neighbor_weights(X, Z, indices, sum_to_one=sum_to_one)
    # Where many weights are as good, only the rebuilt rows are well determined.
    assert_allclose(np.einsum("ik,ikd->id", found - expected, Z[indices]), 0, atol=1e-7)


@settings(max_examples=20)
@given(st.integers(2, 70), st.integers(1, 150), densities, st.booleans())
@example(40, 150, 0.05, False)
def test_sparse_codes(count, width, density, by_neighbors):
    X, part = draw(count, width, density), slice(1, count)
    neighbors = nearest_neighbors(X, n_neighbors=9).indices[part] if by_neighbors else None
    found, expected = (graph_rows(rows, part, neighbors, 0.1) for rows in (widen(X), X))
    assert_allclose(found.toarray(), expected.toarray(), atol=1e-6)


def test_the_public_graph_takes_sparse_rows():
    X = draw(30, 90)
    assert abs(ops.sparse_graph(widen(X), 0.1) - ops.sparse_graph(X, 0.1)).max() < 1e-9


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("offset", [0, 1e6])
def test_narrow_rows_keep_products_distances_and_copies(form, offset, monkeypatch):
    monkeypatch.setattr("ambilearn.ops._narrow._WORK", 1)  # several blocks of columns
    X = draw(20, 300)
    X[1] = X[2] + X[3]
    X[:, 0] += offset
    rows = narrow(form(X), error=1e-9)
    assert rows.shape == (20, 19)
    assert_array_equal(rows[0], rows[-1])
    assert_allclose(rows @ rows.T, X @ X.T, rtol=1e-13, atol=1e-9)
    assert_allclose(pdist(rows), pdist(X), atol=1e-8)


def cut(sizes, density, dtype=np.float64):
    return np.split(draw(sum(sizes), 11, density, dtype), np.cumsum(sizes)[:-1])


bag_sizes = st.lists(st.integers(1, 30), min_size=1, max_size=20)


@settings(max_examples=20)
@given(bag_sizes, bag_sizes, densities, dtypes, st.sampled_from(PAIRS))
@example([3, 200, 1, 96, 5], [250, 6, 290, 1], 0.3, np.float64, PAIRS[0])
def test_bags(sizes, other_sizes, density, dtype, forms):
    bags, others = cut(sizes, density, dtype), cut(other_sizes, density, dtype)
    pair = list(map(forms[0], bags)), list(map(forms[1], others))
    tables = [cdist(bag, other) for bag in bags for other in others]
    minima = [np.append(table.min(axis=0), table.min(axis=1)) for table in tables]
    tolerance = 1e-6 if dtype == np.float32 else 1e-11
    for kind, fold in {"max": np.max, "min": np.min, "average": np.mean}.items():
        found = ops.hausdorff(*pair, kind=kind)
        assert found.dtype == dtype
        assert_allclose(found.ravel(), list(map(fold, minima)), rtol=tolerance)
    expected = [np.exp(-0.3 * table**2).mean() for table in tables]
    assert_allclose(compare_bags(*pair, "gaussian", gamma=0.3).ravel(), expected, rtol=tolerance)


def test_bags_among_themselves_on_one_thread_and_two():
    dense = cut([3, 200, 1, 96, 5, *[7] * 30], 0.3)
    # SciPy 1.11 cannot stack or slice more than 2^31 columns.
    bags = as_bags([widen(bag, 2 * 10**9) for bag in dense], "bags", keep_sparse=True)
    with threadpool_limits(1):
        found = ops.hausdorff(bags, kind="average")
    with threadpool_limits(2):
        assert_array_equal(ops.hausdorff(bags, kind="average"), found.T)
    assert not found.diagonal().any()
    assert_allclose(found, ops.hausdorff(dense, kind="average"), rtol=1e-11)
    assert_allclose(
        self_similarity(bags, gamma=0.3),
        compare_bags(dense, None, "gaussian", gamma=0.3).diagonal(),
    )
    some = np.array([4, 0])
    assert_allclose(ops.hausdorff(bags.take(some), bags, kind="average"), found[some])
    for place, block in bags.blocks(20):
        assert_allclose(ops.hausdorff(block, kind="average"), found[place, place])


@pytest.mark.parametrize(
    ("bag", "message"),
    [([[0, np.nan]], "Bag 1 of bags contains NaN in row 0, column 1"), (np.ones((0, 2)), "empty")],
)
def test_a_bad_sparse_bag_is_named(bag, message):
    with pytest.raises(ValueError, match=message):
        ops.hausdorff([sparse.csr_array(np.eye(2)), sparse.csr_array(np.array(bag))])
