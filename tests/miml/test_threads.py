import numpy as np
import pytest
from threadpoolctl import threadpool_limits

from ambilearn.miml import MIMLSVM, MIMLBoost


@pytest.mark.parametrize("model", [MIMLBoost(max_iter=5), MIMLSVM(mode="approximate")], ids=repr)
def test_models_on_landmarks_do_not_depend_on_the_threads_of_blas(model):
    random = np.random.default_rng(0)
    bags, Y = random.integers(0, 4, (300, 3, 6)).astype(float), random.random((300, 3)) < 0.4
    scores = []
    for threads in 1, 2:
        with threadpool_limits(threads):
            scores.append(model.fit(bags, Y).decision_function(bags))
    np.testing.assert_allclose(*scores, atol=1e-6)
