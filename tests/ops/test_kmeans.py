import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans
from sklearn.datasets import load_digits, make_blobs
from sklearn.exceptions import ConvergenceWarning
from threadpoolctl import threadpool_limits

from ambilearn._utils import memory as _memory
from ambilearn.ops import kmeans
from ambilearn.ops._kmeans import center_distances
from ambilearn.ops._rows import as_rows, core_matrix
from ambilearn.ops._runtime import core, native

DIGITS = load_digits().data
FORMS = {
    "float64": np.asarray,
    "float32": lambda X: np.asarray(X, np.float32),
    "sparse": sparse.csr_array,
}
each_form = pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
# Small whole numbers give many ties and duplicates.
grids = st.builds(
    lambda rows, width, top: np.random.default_rng(rows).integers(top, size=(rows, width)) - 1.0,
    st.integers(1, 300),
    st.sampled_from([1, 2, 3, 17, 33, 70]),
    st.integers(1, 5),
)


def assert_fixed_point(X, result, rtol=1e-5):
    squares = cdist(X, result.centers, "sqeuclidean")
    own = squares[np.arange(len(X)), result.labels]
    np.testing.assert_allclose(own, squares.min(axis=1), rtol=rtol)
    means = [X[result.labels == cluster].mean(axis=0) for cluster in range(len(result.centers))]
    np.testing.assert_allclose(result.centers, means, rtol=1e-9, atol=1e-9 * np.abs(X).max())
    assert result.inertia == pytest.approx(own.sum(), rel=rtol)


@each_form
@given(X=grids, n_clusters=st.integers(1, 40), seed=st.integers(0, 99))
def test_ends_at_a_fixed_point_with_no_more_clusters_than_distinct_rows(form, X, n_clusters, seed):
    result = kmeans(form(X), n_clusters, random_state=seed)
    assert len(result.centers) == min(n_clusters, len(np.unique(X, axis=0)))
    assert_fixed_point(X, result)


@each_form
def test_bounds_skip_nothing_that_lloyds_rounds_would_find(form):
    X = np.random.default_rng(0).normal(size=(900, 37)).astype(np.float32).astype(float)
    with pytest.warns(ConvergenceWarning, match="Raise max_iter"):
        first = kmeans(form(X), 35, max_iter=1, random_state=0)
    plain = KMeans(35, init=first.centers, n_init=1, tol=0).fit(X)
    np.testing.assert_array_equal(kmeans(form(X), 35, random_state=0).labels, plain.labels_)


def test_inertia_is_as_low_as_scikit_learns():
    ours = np.mean([kmeans(DIGITS, 40, random_state=seed).inertia for seed in range(4)])
    theirs = np.mean([KMeans(40, random_state=seed).fit(DIGITS).inertia_ for seed in range(4)])
    assert ours < 1.01 * theirs


@each_form
def test_one_and_two_threads_agree_exactly(form):
    results = []
    for threads in (1, 2):
        with threadpool_limits(threads):
            results.append(kmeans(form(DIGITS), 50, random_state=3))
    np.testing.assert_array_equal(results[0].centers, results[1].centers)
    np.testing.assert_array_equal(results[0].labels, results[1].labels)
    assert results[0].inertia == results[1].inertia


@pytest.mark.parametrize(("scale", "offset"), [(1e-120, 0), (1e120, 0), (1, 1e9)])
def test_units_and_origin_do_not_matter(scale, offset):
    X, blob = make_blobs(300, n_features=5, centers=6, cluster_std=0.1, random_state=0)
    labels = kmeans(X * scale + offset, 6, random_state=0).labels
    assert len(set(zip(blob, labels, strict=True))) == len(set(labels)) == 6


def test_tiny_float32_rows_are_told_apart():
    X = np.float32([[0], [1], [10], [11]]) * np.float32(1e-30)
    labels = kmeans(X, 2, random_state=0).labels
    assert labels[0] == labels[1] != labels[2] == labels[3]


def test_an_outlier_does_not_hide_the_other_rows_in_float32():
    X = np.random.default_rng(0).normal(size=(200, 4)).astype(np.float32)
    X[7] = 1e9
    result = kmeans(X, 10, random_state=0)
    assert len(result.centers) == 10
    assert_fixed_point(X.astype(float), result)


@each_form
def test_an_emptied_cluster_is_refilled(form):
    # The drawn start all but never empties a cluster. From -10, 0 and 29, the middle one loses
    # both its rows, 0 and 14.4, in the first round; 29 is then the farthest from its centre.
    X = np.array([[-10], [-6], [-6], [-6], [0], [14.4], [16], [16], [29]], float)
    settings = core.KMeansSettings(3, 0, 100, 0, np.array([0, 4, 8]))
    result = native(core.kmeans)(core_matrix(as_rows(form(X), "X")), settings)
    assert result.labels.tolist() == [0, 0, 0, 0, 0, 2, 2, 2, 1]
    np.testing.assert_allclose(result.centers[:, 0], [-5.6, 29, 46.4 / 3], rtol=1e-6)


def test_repeated_sparse_entries_add_up_and_the_input_is_untouched():
    X = sparse.csr_matrix(([1.0, 2.0, 3.0], [0, 0, 0], [0, 2, 3]), shape=(2, 2))
    assert kmeans(X, 2).centers.tolist() == [[3, 0]]
    assert X.nnz == 3


@each_form
@given(X=grids, count=st.integers(1, 300))
def test_center_distances_match_scipy(form, X, count):
    centers = np.random.default_rng(0).normal(size=(count, X.shape[1]))
    centers[0] = X[0]
    distances = center_distances(form(X), centers)
    np.testing.assert_allclose(distances, cdist(X, centers), atol=1e-9)
    assert distances[0, 0] == 0


@pytest.mark.parametrize(
    ("X", "n_clusters", "message"),
    [
        ([[0.0], [np.nan]], 1, "NaN in row 1"),
        (sparse.csr_array([[0.0], [np.inf]]), 1, "infinity in row 1"),
        (np.empty((0, 2)), 1, "at least one row"),
        ([[0.0]], 0, "n_clusters"),
        (sparse.csr_array(([1.0], [5], [0, 1]), shape=(1, 2)), 1, "column that it does not have"),
    ],
)
def test_bad_input_is_named(X, n_clusters, message):
    with pytest.raises(ValueError, match=message):
        kmeans(X, n_clusters)


def test_bounds_that_cannot_fit_are_refused(monkeypatch):
    monkeypatch.setattr(_memory, "available_memory", lambda: 10**8)
    with pytest.raises(MemoryError, match="fewer clusters"):
        kmeans(np.zeros((10_000, 1)), 10_000)
