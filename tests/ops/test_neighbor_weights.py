import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize

from ambilearn.ops._neighbors import neighbor_weights


@st.composite
def problems(draw):
    random = np.random.default_rng(draw(st.integers(0, 1000)))
    shape = 30, draw(st.integers(1, 20))
    # Small whole numbers give ties, duplicates, zero rows and dependent neighbours.
    X = random.integers(-1, 2, shape) if draw(st.booleans()) else random.normal(size=shape)
    X = (X + draw(st.sampled_from([0, 5]))) * draw(st.sampled_from([1e-12, 1.0, 1e12]))
    indices = random.integers(0, 30, (30, draw(st.integers(1, 25))))
    return X.astype(draw(st.sampled_from([np.float32, np.float64]))), indices


@given(problems())
def test_non_negative_weights_are_as_good_as_scipys(problem):
    X, indices = problem
    weights = neighbor_weights(X, None, indices)
    assert (weights >= 0).all()
    X = X.astype(float) / (np.abs(X).max() or 1)
    for x, near, found in zip(X, indices, weights, strict=True):
        # The same slight ridge, which also keeps SciPy's problem at full rank.
        ridge = 1e-5 * (np.linalg.norm(X[near], axis=1).max() or 1) * np.eye(len(near))
        atoms, target = np.vstack([X[near].T, ridge]), np.r_[x, np.zeros(len(near))]
        best = optimize.lsq_linear(atoms, target, (0, np.inf), method="bvls").cost
        assert np.square(atoms @ found - target).sum() / 2 <= best + 1e-9


@given(problems())
def test_simplex_weights_meet_the_optimality_conditions(problem):
    X, indices = problem
    weights = neighbor_weights(X, None, indices, sum_to_one=True)
    assert (weights >= 0).all()
    np.testing.assert_allclose(weights.sum(axis=1), 1)
    X = X.astype(float) / (np.abs(X).max() or 1)
    slopes = np.einsum("ikd,id->ik", X[indices], np.einsum("ik,ikd->id", weights, X[indices]) - X)
    assert ((weights * slopes).sum(axis=1) - slopes.min(axis=1)).max() < 1e-7


@pytest.mark.parametrize("sum_to_one", [False, True])
def test_equal_neighbours_share_their_weight(sum_to_one):
    references = [[1.0, 0.0], [0.0, 1.0], [1.0, 0.0]]
    weights = neighbor_weights([[0.5, 0.5]], references, [[0, 1, 2]], sum_to_one=sum_to_one)
    np.testing.assert_allclose(weights, [[0.25, 0.5, 0.25]], atol=1e-5)


@pytest.mark.parametrize("index", [-1, 2])
def test_an_index_outside_the_references_is_refused(index):
    with pytest.raises(ValueError, match="outside the references"):
        neighbor_weights([[1.0]], [[1.0], [2.0]], [[index]])
