import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from scipy.spatial.distance import cdist
from sklearn.metrics import pairwise_distances
from threadpoolctl import threadpool_limits

from ambilearn.ops import kmedoids
from bench.reference.bags import blocked_kmedoids


def points(count, seed=0, tied=False):
    rows = np.random.default_rng(seed).normal(size=(count, 2))
    rows = rows.round() if tied else rows
    return cdist(rows, rows)


def best_after_one_swap(D, medoids):
    rests = (
        D[np.delete(medoids, slot)].min(axis=0, initial=np.inf) for slot in range(len(medoids))
    )
    return min(np.minimum(D, rest).sum(axis=1, dtype=np.float64).min() for rest in rests)


@given(st.integers(1, 140), st.floats(0, 1), st.integers(0, 99), st.booleans(), st.booleans())
def test_no_swap_improves_the_result(count, share, seed, tied, single):
    D = points(count, seed, tied).astype(np.float32 if single else np.float64)
    n_clusters = max(1, round(share * count))
    found = kmedoids(D, n_clusters, random_state=seed)

    assert found.converged
    assert len(found.medoids) == n_clusters
    assert (np.diff(found.medoids) > 0).all()
    assert found.loss == pytest.approx(D[found.medoids].min(axis=0).sum(dtype=np.float64))
    assert best_after_one_swap(D, found.medoids) >= found.loss * (1 - 1e-9)
    expected = D[found.medoids].argmin(axis=0)
    expected[found.medoids] = np.arange(n_clusters)
    assert_array_equal(found.labels, expected)


@pytest.mark.parametrize(
    ("count", "n_clusters", "tied"),
    # The core prices the swaps of 2,048 points at a time.
    [(700, 3, False), (700, 40, True), (700, 520, False), (2049, 4, True), (2600, 12, False)],
)
def test_many_points_on_one_thread_and_two(count, n_clusters, tied):
    D = points(count, tied=tied)
    results = []
    for threads in (1, 2):
        with threadpool_limits(threads):
            results.append(kmedoids(D, n_clusters, random_state=3))
    assert_array_equal(results[0].medoids, results[1].medoids)
    assert_array_equal(results[0].labels, results[1].labels)
    assert best_after_one_swap(D, results[0].medoids) >= results[0].loss * (1 - 1e-9)


def test_a_medoid_is_found_past_the_first_batch():
    rows = np.random.default_rng(0).normal(size=(2100, 2))
    rows[2048:] += 1000
    medoids = kmedoids(D := cdist(rows, rows), 2, random_state=0).medoids
    near, far = D[:2048, :2048].sum(axis=1), D[2048:, 2048:].sum(axis=1)
    assert medoids.tolist() == [near.argmin(), 2048 + far.argmin()]


def test_the_loss_is_that_of_plain_eager_swaps():
    D = points(300)
    plain = blocked_kmedoids(D, np.arange(40))
    loss = D[plain].min(axis=0).sum()
    assert best_after_one_swap(D, plain) >= loss - 1e-8
    assert kmedoids(D, 40, random_state=0).loss == pytest.approx(loss, rel=0.02)


def test_identical_points_leave_no_cluster_empty():
    found = kmedoids(np.zeros((3, 3)), 2, random_state=0)
    assert found.loss == 0
    assert set(found.labels) == {0, 1}


def test_other_layouts_and_asymmetry_by_rounding_are_read():
    rows = np.random.default_rng(0).normal(size=(60, 5))
    D = cdist(rows, rows)
    expected = kmedoids(D, 5, random_state=0).medoids
    for form in (D.tolist(), D.T, np.repeat(D, 2, axis=1)[:, ::2], pairwise_distances(rows)):
        assert_array_equal(kmedoids(form, 5, random_state=0).medoids, expected)


@pytest.mark.parametrize(
    ("place", "value", "message"),
    [
        ((70, 3), np.nan, "NaN in row 70, column 3"),
        ((3, 70), np.inf, "infinity in row 3, column 70"),
        ((40, 41), -1, "negative distance for point 40"),
        ((50, 50), 1, r"D\[50, 50\] is not 0"),
        ((79, 35), 99, "not symmetric in row 35"),
    ],
)
def test_an_improper_entry_is_named(place, value, message):
    D = points(80)
    D[place] = value
    with pytest.raises(ValueError, match=message):
        kmedoids(D, 2)


def test_bad_shapes_are_named():
    with pytest.raises(ValueError, match="square"):
        kmedoids(np.zeros((2, 3)), 1)
    with pytest.raises(ValueError, match="only 4 points"):
        kmedoids(points(4), 5)
    with pytest.raises(ValueError, match="n_clusters must be"):
        kmedoids(points(4), 0)


@pytest.mark.parametrize("seed", range(20))
def test_more_clusters_than_distinct_points_converge(seed):
    points = np.tile(np.random.default_rng(seed).normal(size=(6, 3)), (4, 1))
    found = kmedoids(np.linalg.norm(points[:, None] - points, axis=2), 10, random_state=seed)
    assert (found.converged, found.loss) == (True, 0)
