import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from ambilearn.ops import simplex_qp
from ambilearn.ops._propagation import Propagation


@st.composite
def problems(draw):
    random = np.random.default_rng(draw(st.integers(0, 1000)))
    rows, labels = draw(st.integers(1, 40)), draw(st.integers(1, 6))
    mask = random.random((rows, labels)) < 0.4
    mask[np.arange(rows), random.integers(0, labels, rows)] = True
    graph = random.random((rows, rows)) * (random.random((rows, rows)) < 0.2)
    return graph, mask, random.normal(size=mask.shape)


@given(problems(), st.integers(1, 8))
def test_spreading_follows_the_dense_iteration(problem, steps):
    graph, mask, _ = problem
    expected = uniform = mask / mask.sum(axis=1, keepdims=True)
    for _ in range(steps):
        expected = (0.9 * graph @ expected + 0.1 * uniform) * mask
        expected /= expected.sum(axis=1, keepdims=True)
    found, _ = Propagation(sparse.csr_array(graph), mask).spread(uniform, 0.9, steps, 0)
    np.testing.assert_allclose(found, expected, atol=1e-12)


@given(problems(), st.sampled_from([0, 0.005, 1, 100]))
def test_smoothing_solves_the_quadratic_program(problem, weight):
    graph, mask, target = problem
    graph = (graph + graph.T) / (np.linalg.norm(graph + graph.T, 2) or 1)
    laplacian = np.eye(len(graph)) - graph
    links = Propagation(sparse.csr_array(graph), mask)
    found = links.smooth(target, weight, start=np.zeros(mask.shape))
    expected = simplex_qp(np.eye(len(graph)) + weight * laplacian, target, mask).solution
    np.testing.assert_allclose(found, expected, atol=1e-5)
    assert links.roughness(found) == pytest.approx(np.trace(found.T @ laplacian @ found))


def test_a_graph_of_another_size_is_refused():
    with pytest.raises(ValueError, match="does not match"):
        Propagation(sparse.csr_array(np.ones((2, 3))), np.ones((2, 2), bool))
