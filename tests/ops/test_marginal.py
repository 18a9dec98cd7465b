import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import logsumexp, softmax

from ambilearn.ops._marginal import marginal_slopes


@pytest.mark.parametrize(
    ("shape", "scale"), [((0, 3), 1), ((5, 1), 1), ((300, 37), 3), ((9, 4), 1e4)]
)
def test_the_loss_and_its_slopes_equal_scipys(shape, scale):
    random = np.random.default_rng(0)
    logits = scale * random.normal(size=shape)
    logs = np.where(random.random(shape) < 0.7, -np.inf, -random.random(shape))
    logs[:, 0] = 0
    value, slopes = marginal_slopes(logits, logs)
    pairs = list(zip(logits, logits + logs, strict=True))
    assert value == pytest.approx(sum(logsumexp(one) - logsumexp(seen) for one, seen in pairs))
    expected = [softmax(one) - softmax(seen) for one, seen in pairs]
    assert_allclose(slopes, np.reshape(expected, shape), atol=1e-12)
