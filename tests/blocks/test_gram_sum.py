import numpy as np
import pytest
from scipy import linalg

from ambilearn._blocks.gram_sum import GramSum, rounds_safely


@pytest.mark.parametrize(
    ("n_leading", "plain", "precision"),
    [(0, True, np.float32), (6, False, np.float32), (80, False, np.float64)],
)
def test_the_sum_is_right_in_the_weakest_directions_too(n_leading, plain, precision):
    random = np.random.default_rng(0)
    leading = random.normal(size=(8000, n_leading)) @ random.normal(size=(n_leading, 160))
    table = (leading + 3e-4 * random.normal(size=leading.shape)).astype(np.float32)
    ridge = 1e-6 * np.eye(160)
    system = table.T.astype(np.float64) @ table + ridge
    assert rounds_safely(table[::4], system, len(table)) == plain

    products = GramSum(160)
    products.plan(table[::4], len(table), lambda gram: gram + ridge)
    assert products.precision is precision
    for block in np.split(table, 4):
        products.add(block.copy())
    ratios = linalg.eigvalsh(products.total() + ridge, system)
    assert np.abs(ratios - 1).max() < 0.01
