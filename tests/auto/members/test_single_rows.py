"""A kernel takes a shorter way for a few sparse rows, and must give the same values."""

import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist

from ambilearn._auto.members.kernel import Kernel
from ambilearn._auto.members.spaces import Space
from ambilearn._auto.members.views import GivenView


@pytest.mark.parametrize("offset", [0, 1e8], ids=["words", "a large column"])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_one_row_gets_the_values_that_it_gets_among_many(offset, dtype):
    random = np.random.default_rng(0)
    rows = (random.normal(size=(30, 50)) * (random.random((30, 50)) < 0.1)).astype(dtype)
    rows[[0, 29]] = 0
    rows[:, 0] = offset
    points = sparse.csr_array(rows)
    kernel = Kernel(Space("given", GivenView(True), "squared"), points[:20], 0.3)
    alone = np.vstack([kernel(points[[row]]) for row in range(30)])
    expected = np.exp(-0.3 * cdist(rows, rows[:20], "sqeuclidean"))
    np.testing.assert_allclose(alone, expected, rtol=1e-5)
    np.testing.assert_allclose(alone, kernel(points), rtol=1e-5)
