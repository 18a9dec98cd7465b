import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import Lasso
from threadpoolctl import threadpool_limits

from ambilearn import datasets
from ambilearn.ops import sparse_graph
from ambilearn.ops._neighbors import nearest_neighbors
from ambilearn.ops._sparse_graph import graph_rows
from bench.data import PARTIAL_SETS, unit_z_scores
from bench.reference.sparse_graph import admm_graph, objective, optimality_miss


def unit_gaussian(rows, width):
    return unit_z_scores(np.random.default_rng(0).normal(size=(rows, width)))


def coordinate_descent(atoms, target, sparsity):
    solver = Lasso(sparsity / len(target), fit_intercept=False, tol=1e-13, max_iter=100_000)
    return solver.fit(atoms.T, target).coef_


@st.composite
def awkward_rows(draw):
    rows, width = draw(st.integers(1, 150)), draw(st.integers(1, 90))
    rng = np.random.default_rng(draw(st.integers(0, 1000)))
    X = rng.normal(size=(rows, width))
    kind = draw(st.sampled_from(["plain", "low rank", "ties", "copies", "near copies", "lengths"]))
    if kind == "low rank":
        X = X[:, :3] @ rng.normal(size=(min(3, width), width))
    elif kind == "ties":
        X = np.sign(X) * (np.abs(X) > 1)
    elif kind in ("copies", "near copies"):
        noise = 10.0 ** rng.integers(-12, -3) * X * (kind == "near copies")
        X = X[rng.integers(0, rows // 3 + 1, rows)] * rng.choice([-1, 1], (rows, 1)) + noise
    elif kind == "lengths":
        X *= 10.0 ** rng.uniform(-3, 1, (rows, 1))
    return X / np.sqrt(width)


@settings(max_examples=150)
@given(X=awkward_rows(), sparsity=st.sampled_from([1e-4, 0.005, 0.05, 0.5]))
def test_optimality_conditions_hold(X, sparsity):
    graph = sparse_graph(X, sparsity)
    assert graph.has_canonical_format
    assert not graph.diagonal().any()
    assert optimality_miss(X, graph, sparsity) <= 1e-6


@pytest.mark.parametrize("by_neighbors", [False, True])
@pytest.mark.parametrize("sparsity", [1e-4, 1e-6])
def test_codes_as_long_as_the_rows_stay_exact_through_many_exchanges(by_neighbors, sparsity):
    X = unit_gaussian(140, 56)
    neighbors = nearest_neighbors(X, n_neighbors=len(X) - 1).indices if by_neighbors else None
    graph = graph_rows(X, slice(0, len(X)), neighbors, sparsity)
    assert optimality_miss(X, graph, sparsity) <= 1e-6


def test_rows_that_are_equal_in_single_precision_are_told_apart():
    # The last row is longer than the one before, so it rebuilds the first more cheaply.
    graph = sparse_graph([[0.5, 0.0], [1.0, 0.0], [1 + 3e-8, 0.0]], 0.05).toarray()
    assert_allclose(graph[0], [0, 0, (0.5 * (1 + 3e-8) - 0.05) / (1 + 3e-8) ** 2], atol=1e-14)


@pytest.mark.parametrize(("rows", "width"), [(60, 8), (200, 100), (20, 50)])
def test_codes_equal_coordinate_descent(rows, width):
    X = unit_gaussian(rows, width)
    graph = sparse_graph(X, 0.05).toarray()
    for row in 0, rows - 1:
        expected = coordinate_descent(np.delete(X, row, axis=0), X[row], 0.05)
        assert_allclose(np.delete(graph[row], row), expected, atol=1e-7)


@pytest.mark.parametrize(("rows", "width"), [(70, 9), (15, 40)])
@pytest.mark.parametrize("n_iter", [1, 7, 60])
def test_admm_gives_the_iterates_of_the_papers_update(rows, width, n_iter):
    X = unit_gaussian(rows, width)
    graph = sparse_graph(X, 0.05, solver="admm", max_iter=n_iter, tol=0).toarray()
    assert_allclose(graph, admm_graph(X, 0.05, n_iter), atol=1e-12)
    # Equation (4) as printed, with no Woodbury identity, for one row.
    A, code, multiplier = X[1:].T, np.zeros(rows - 1), np.zeros(rows - 1)
    for _ in range(n_iter):
        free = np.linalg.solve(A.T @ A + np.eye(rows - 1), A.T @ X[0] + code - multiplier)
        code = np.maximum(free + multiplier - 0.05, 0) - np.maximum(-free - multiplier - 0.05, 0)
        multiplier += free - code
    assert_allclose(graph[0, 1:], code, atol=1e-12)


@pytest.mark.parametrize(("rows", "width"), [(40, 5), (200, 100), (12, 60)])
def test_the_first_of_equal_rows_gets_the_weight(rows, width):
    X = unit_gaussian(rows, width)
    graph = sparse_graph(np.vstack([X, X[:5], X[:5]]), 0.05).toarray()
    assert not graph[:, rows + 5 :].any()
    assert not graph[5:, rows:].any()
    assert_allclose(graph[:5, rows : rows + 5], 0.95 * np.eye(5), atol=1e-12)


@pytest.mark.parametrize("solver", ["auto", "admm"])
def test_degenerate_rows_give_an_empty_graph(solver):
    for X in np.zeros((5, 3)), np.ones((1, 4)), np.eye(6), 1e-200 * np.ones((3, 2)):
        assert sparse_graph(X, 0.05, solver=solver).nnz == 0


def test_scaling_rows_and_sparsity_together_changes_nothing():
    X = unit_gaussian(150, 90)
    for scale in 1e-60, 1e60:
        scaled = sparse_graph(scale * X, 0.05 * scale**2)
        assert_allclose(scaled.toarray(), sparse_graph(X, 0.05).toarray(), atol=1e-10)


def test_threads_and_parts_do_not_change_the_result():
    X = unit_gaussian(200, 100)
    with threadpool_limits(1):
        whole = sparse_graph(X, 0.05).toarray()
    with threadpool_limits(2):
        assert_array_equal(sparse_graph(X, 0.05).toarray(), whole)
    assert_array_equal(graph_rows(X, slice(31, 90), None, 0.05).toarray(), whole[31:90])


@pytest.mark.parametrize("count", [5, 70])
def test_codes_over_neighbours_equal_coordinate_descent(count):
    X = unit_gaussian(100, 12)
    neighbors = nearest_neighbors(X, n_neighbors=count).indices
    graph = graph_rows(X, slice(40, 70), neighbors[40:70], 0.05).toarray()
    for row in 40, 69:
        expected = np.zeros(len(X))
        expected[neighbors[row]] = coordinate_descent(X[neighbors[row]], X[row], 0.05)
        assert_allclose(graph[row - 40], expected, atol=1e-7)


@pytest.mark.parametrize("solver", ["auto", "admm"])
def test_stopping_early_warns(solver):
    with pytest.warns(ConvergenceWarning, match="stopped after 1 iterations"):
        sparse_graph(unit_gaussian(300, 30), 0.01, solver=solver, max_iter=1)


@pytest.mark.parametrize(
    "options", [{"sparsity": 0}, {"solver": "lars"}, {"max_iter": 0}, {"tol": -1}]
)
def test_bad_options_are_named(options):
    with pytest.raises(ValueError, match=f"{next(iter(options))} must be"):
        sparse_graph(np.eye(3), **{"sparsity": 0.1, **options})


@pytest.mark.parametrize("name", PARTIAL_SETS)
def test_real_sets_meet_the_optimality_conditions(data_folder, name):
    X = unit_z_scores(datasets.load(data_folder / "partial" / f"{name}.mat").X)
    assert optimality_miss(X, sparse_graph(X, 0.05), 0.05) <= 1e-6


def test_admm_alone_nears_the_optimum_on_lost(data_folder):
    X = unit_z_scores(datasets.load(data_folder / "partial" / "lost.mat").X)
    best, found = (objective(X, sparse_graph(X, 0.05, solver=s), 0.05) for s in ("auto", "admm"))
    assert best <= found <= best * (1 + 1e-5)
