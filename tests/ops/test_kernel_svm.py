import numpy as np
import pytest
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import SVC

from ambilearn.ops import _kernel_svm
from ambilearn.ops._kernel_svm import kernel_svm


def problem(size, *, ties):
    random = np.random.default_rng(size)
    X = random.normal(size=(size, 3))
    signs = np.r_[1, -1, np.sign(X[2:, 0] + random.normal(size=size - 2))]
    return rbf_kernel(X.round() if ties else X, gamma=0.5), signs


@pytest.mark.parametrize("size", [2, 15, 16, 33, 150])
@pytest.mark.parametrize("ties", [False, True])
@pytest.mark.parametrize("C", [0.01, 1, 100])
def test_the_machine_is_libsvms(size, ties, C):
    kernel, signs = problem(size, ties=ties)
    support, weights, bias = kernel_svm(kernel, signs, C=C, tol=1e-7)
    peer = SVC(C=C, kernel="precomputed", tol=1e-7).fit(kernel, signs)
    np.testing.assert_allclose(
        kernel[:, support] @ weights + bias, peer.decision_function(kernel), atol=1e-4
    )
    assert ((weights * signs[support] > 0) & (np.abs(weights) <= C)).all()
    assert weights.sum() == pytest.approx(0, abs=1e-9)


@pytest.mark.parametrize("C", [0.01, 100])
def test_rows_without_a_sign_are_left_out(C):
    kernel, signs = problem(150, ties=True)
    signs[2::3] = 0
    used = np.flatnonzero(signs)
    whole, part = (
        kernel_svm(kernel, signs, C=C),
        kernel_svm(kernel[used][:, used].copy(), signs[used], C=C),
    )
    np.testing.assert_array_equal(whole.support, used[part.support])
    np.testing.assert_array_equal([*whole.weights, whole.bias], [*part.weights, part.bias])


def test_it_warns_if_cut_short_and_refuses_one_class(monkeypatch):
    kernel, signs = problem(50, ties=False)
    monkeypatch.setattr(_kernel_svm, "_MAX_STEPS", 3)
    with pytest.warns(ConvergenceWarning, match="Lower C"):
        kernel_svm(kernel, signs, C=1)
    with pytest.raises(ValueError, match="Both signs"):
        kernel_svm(kernel, np.ones(50), C=1)
