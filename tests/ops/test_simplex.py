import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import optimize, sparse
from sklearn.exceptions import ConvergenceWarning
from threadpoolctl import threadpool_limits

from ambilearn.ops import simplex_qp
from ambilearn.ops._simplex import GraphSmoother, project_rows, project_runs
from bench.reference import kernels


def make_problem(rows, labels, rank, seed=0):
    rng = np.random.default_rng(seed)
    factor, mask = rng.normal(size=(rows, rank)), rng.random((rows, labels)) < 0.6
    mask[np.arange(rows), rng.integers(0, labels, rows)] = True
    return factor @ factor.T, rng.normal(size=(rows, labels)), mask


@settings(max_examples=150)
@given(
    rows=st.integers(1, 60),
    labels=st.integers(1, 8),
    rank=st.integers(0, 80),
    linear_scale=st.sampled_from([0, 1e-3, 1, 1e3]),
    scale=st.sampled_from([1e-8, 1, 1e8]),
    form=st.sampled_from([np.asarray, sparse.csr_array, sparse.coo_matrix]),
)
def test_solution_is_feasible_with_no_duality_gap(rows, labels, rank, linear_scale, scale, form):
    H, C, mask = make_problem(rows, labels, rank, seed=rank)
    C *= linear_scale
    result = simplex_qp(form(scale * H), scale * C, mask)
    P = result.solution
    assert result.converged
    assert P.min() >= 0
    assert not P[~mask].any()
    assert_allclose(P.sum(axis=1), 1, atol=1e-12)
    # By convexity, no feasible point is lower by more than this.
    gradient = H @ P - C
    gap = (gradient * P).sum() - np.where(mask, gradient, np.inf).min(axis=1).sum()
    assert gap <= 1e-8 * rows * (np.abs(H).max() + np.abs(C).max())


def test_solution_equals_a_general_solvers():
    H, C, mask = make_problem(8, 4, 12)
    general = optimize.minimize(
        lambda p: kernels.qp_objective(H, C, p.reshape(mask.shape)),
        (mask / mask.sum(axis=1, keepdims=True)).ravel(),
        bounds=[(0, int(allowed)) for allowed in mask.ravel()],
        constraints={"type": "eq", "fun": lambda p: p.reshape(mask.shape).sum(axis=1) - 1},
        method="SLSQP",
        tol=1e-12,
    )
    assert_allclose(simplex_qp(H, C, mask).solution.ravel(), general.x, atol=1e-5)


def test_the_graph_form_equals_the_formed_hessian():
    _, target, mask = make_problem(50, 5, 0)
    graph = sparse.random(50, 50, 0.1, "csr", random_state=0)
    difference = np.eye(50) - graph.toarray()
    expected = simplex_qp(np.eye(50) + 3 * difference.T @ difference, target, mask).solution
    smoother = GraphSmoother(graph, mask)
    assert_allclose(smoother.solve(target, 3.0), expected, atol=1e-5)
    assert smoother.roughness(target) == pytest.approx(np.square(difference @ target).sum())


@pytest.mark.parametrize("weight", [1.0, 30.0])
def test_a_rough_solution_goes_most_of_the_way_and_a_repeat_goes_on(weight):
    _, target, mask = make_problem(200, 5, 0)
    graph = sparse.random(200, 200, 0.02, "csr", random_state=0) / 2
    exact = GraphSmoother(graph, mask).solve(target, weight)
    rough, P = GraphSmoother(graph, mask, "approximate"), mask / mask.sum(axis=1, keepdims=True)
    for _ in range(2):
        error, P = np.linalg.norm(P - exact), rough.solve(target, weight, start=P)
        assert np.linalg.norm(P - exact) < 0.1 * error


def test_a_warm_start_at_the_solution_takes_no_iteration():
    problem = make_problem(40, 5, 50)
    cold = simplex_qp(*problem)
    assert cold.n_iter > 0
    assert simplex_qp(*problem, start=cold.solution).n_iter == 0


def test_with_nothing_to_choose_by_confidences_are_uniform():
    solution = simplex_qp(np.zeros((1, 1)), np.zeros((1, 3)), [[1, 0, 1]]).solution
    assert_array_equal(solution, [[0.5, 0, 0.5]])


def test_threads_do_not_change_the_result():
    problem = make_problem(120, 6, 30)
    with threadpool_limits(1):
        expected = simplex_qp(*problem).solution
    with threadpool_limits(2):
        assert_array_equal(simplex_qp(*problem).solution, expected)


def test_stopping_early_warns_and_says_so():
    with pytest.warns(ConvergenceWarning, match="simplex QP"):
        result = simplex_qp(*make_problem(60, 6, 30), max_iter=1)
    assert (result.converged, result.n_iter) == (False, 1)
    assert result.residual > 1e-9


@given(rows=st.integers(1, 1200), labels=st.integers(1, 30), scale=st.sampled_from([0, 0.1, 50]))
def test_projection_equals_sorting(rows, labels, scale):
    _, values, mask = make_problem(rows, labels, 0)
    values = np.round(scale * values, 1)
    assert_allclose(project_rows(values, mask), kernels.project_rows(values, mask), atol=1e-12)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"H": np.eye(3)}, r"H must have shape \(2, 2\)"),
        ({"H": [[1, 1], [0, 1]]}, "H must be symmetric"),
        ({"H": sparse.csr_array([[1, 1], [0, 1]])}, "H must be symmetric"),
        ({"H": sparse.csr_array([[1, 0], [0, np.nan]])}, "H contains NaN in row 1"),
        ({"H": [[1, np.inf], [np.inf, 1]]}, "H contains infinity in row 0"),
        ({"H": [[1, 0], [0, np.nan]]}, "H contains NaN in row 1"),
        ({"H": -np.eye(2)}, "not positive semidefinite"),
        ({"H": [[1, -3], [-3, 1]]}, "not positive semidefinite"),
        ({"C": [[0, np.inf], [0, 0]]}, "C contains infinity in row 0"),
        ({"mask": [[1, 1], [0, 0]]}, "mask is empty in row 1"),
        ({"mask": [[1, 2], [1, 0]]}, "mask must be boolean or 0/1, but row 0"),
        ({"start": np.ones((2, 3))}, "start must have shape"),
    ],
)
def test_bad_input_is_named(change, message):
    problem = {"H": np.eye(2), "C": [[0.1, 0], [0.1, 0]], "mask": np.ones((2, 2))}
    with pytest.raises(ValueError, match=message):
        simplex_qp(**problem | change)


def test_runs_are_projected_side_by_side_and_whole_rows_have_no_mask():
    random = np.random.default_rng(0)
    values, whole = (
        random.normal(size=(300, 3, 7)).astype(np.float32),
        random.random((300, 3)) < 0.3,
    )
    mask = (random.random((300, 7)) < 0.3) | (np.arange(7) == 0)
    found = project_runs(values.reshape(300, -1).copy(), mask, whole).reshape(values.shape)
    for run in range(3):
        expected = kernels.project_rows(values[:, run].astype(float), mask | whole[:, [run]])
        assert_allclose(found[:, run], expected, atol=1e-6)
