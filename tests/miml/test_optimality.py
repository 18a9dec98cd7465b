"""The margin methods against their primal problems, solved by a general solver."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import linalg, optimize
from scipy.spatial.distance import cdist
from sklearn.exceptions import ConvergenceWarning
from sklearn.svm import SVC

from ambilearn.miml import DMIMLSVM, M3MIML
from ambilearn.ops import _bag_svm
from tests.miml.planted import planted_bags


def small_problem(seed):
    bags, Y, _ = planted_bags(7, n_labels=2, width=3, seed=seed)
    Y[:2] = [[1, 0], [0, 1]]
    return bags, Y, np.repeat(np.arange(7), [len(bag) for bag in bags])


def feature_map(bags, gamma):
    """Explicit coordinates of the instances in the Gaussian kernel's feature space."""
    rows = np.vstack(bags)
    return np.linalg.cholesky(np.exp(-gamma * cdist(rows, rows, "sqeuclidean")))


def means(features, owners):
    return np.array([features[owners == bag].mean(axis=0) for bag in np.unique(owners)])


def first_best(scores):
    return np.argmax(scores > scores.max() - 1e-5)


def solve_qp(hessian, costs, rows, bounds):
    """Minimise x'Hx / 2 + costs.x subject to rows @ x >= bounds."""
    found = optimize.minimize(
        lambda x: (x @ hessian @ x / 2 + costs @ x, hessian @ x + costs),
        np.zeros(len(costs)),
        jac=True,
        constraints=optimize.LinearConstraint(rows, bounds),
        method="SLSQP",
        options={"ftol": 1e-10, "maxiter": 1000},
    )
    assert (rows @ found.x >= bounds - 1e-6).all()
    return found.x, found.fun


@pytest.mark.parametrize("kernel", ["linear", "gaussian"])
@pytest.mark.parametrize(("seed", "C"), [(0, 0.3), (1, 5.0)])
def test_m3miml_solves_its_program(kernel, seed, C):
    bags, Y, owners = small_problem(seed)
    model = M3MIML(kernel=kernel, C=C, tol=1e-5, scaling=None).fit(bags, Y)
    features = np.vstack(bags) if kernel == "linear" else feature_map(bags, model.model_.gamma)
    width = features.shape[1]
    for present, found in zip(Y.T > 0, np.vstack(model.instance_scores(bags)).T, strict=True):
        points = np.vstack([means(features, owners)[present], features[~present[owners]]])
        count = len(points)
        signs = np.where(np.arange(count) < present.sum(), 1, -1)
        slacks = np.eye(count)
        rows = np.block(
            [
                [signs[:, None] * points, signs[:, None], slacks],
                [np.zeros((count, width + 1)), slacks],
            ]
        )
        x, least = solve_qp(
            np.diag(np.repeat([1.0, 0], [width, 1 + count])),
            np.repeat([0, C], [width + 1, count]),
            rows,
            np.repeat([1, 0], count),
        )
        # The optimal w is unique, but the bias need not be, so it is judged by the objective.
        biases = found - features @ x[:width]
        assert_allclose(biases, biases[0], atol=1e-3)
        losses = (1 - signs * (points @ x[:width] + biases.mean())).clip(min=0)
        assert x[:width] @ x[:width] / 2 + C * losses.sum() == pytest.approx(least, rel=1e-3)


def dmimlsvm_program(model, features, owners, Y, witnesses):
    """Return each label's w for one round of CCCP; `witnesses[t]` has one row a bag."""
    (m, T), width = Y.shape, features.shape[1]
    bag_rows = means(features, owners)
    bag_rows /= np.linalg.norm(bag_rows, axis=1, keepdims=True)
    rates = (np.bincount(owners) / Y.sum(axis=1).clip(min=1)) @ Y / len(owners)
    tau = np.where(Y, 1 - rates, rates) if model.balance else np.ones(Y.shape)
    blocks, costs, eye, zero = [], [], np.eye(m), np.zeros((m, m))
    for t, signs in enumerate(2 * Y.T[:, :, None] - 1):  # variables: w, b, slacks, gaps
        blocks.append(
            np.block(
                [
                    [signs * bag_rows, signs, eye, zero],
                    [np.zeros((m, width + 1)), eye, zero],
                    [np.zeros((m, width + 1)), zero, eye],
                    [witnesses[t] - bag_rows, 0 * signs, zero, eye],
                    [bag_rows[owners] - features, 0 * signs[owners], zero[owners], eye[owners]],
                ]
            )
        )
        costs += [np.zeros(width + 1), tau[:, t], np.full(m, model.instance_weight)]
    on_w = np.diag(np.arange(width + 1 + 2 * m) < width)
    x, _ = solve_qp(
        np.kron(np.eye(T) + 2 * model.label_weight / T, on_w),
        model.C * np.concatenate(costs),
        linalg.block_diag(*blocks),
        np.tile(np.arange(len(blocks[0])) < m, T).astype(float),
    )
    x = x.reshape(T, -1)
    w, bag_scores = x[:, :width], bag_rows @ x[:, :width].T
    peaks = np.array([(features[owners == bag] @ w.T).max(axis=0) for bag in range(m)])
    objective = (
        (w**2).sum() / 2
        + model.label_weight * (w.sum(axis=0) ** 2).sum() / T
        + model.C * (tau * (1 - (2 * Y - 1) * (bag_scores + x[:, width])).clip(min=0)).sum()
        + model.C * model.instance_weight * np.abs(bag_scores - peaks).sum()
    )
    return w, objective


@pytest.mark.parametrize(
    ("seed", "options"),
    [
        (0, {"balance": True}),
        (1, {"C": 3.0, "instance_weight": 1.0, "label_weight": 2.0, "balance": False}),
        (2, {"instance_weight": 0.3, "label_weight": 0.0, "balance": True}),
    ],
)
@pytest.mark.filterwarnings("ignore:DMIMLSVM's objective was still falling")
def test_dmimlsvm_solves_the_program_of_each_round(seed, options):
    bags, Y, owners = small_problem(seed)
    witnesses = None
    for rounds in (1, 2):
        model = DMIMLSVM(max_iter=rounds, tol=1e-7, scaling=None, **options).fit(bags, Y)
        features = feature_map(bags, model.model_.gamma)
        witnesses = witnesses or [means(features, owners)] * 2
        w, objective = dmimlsvm_program(model, features, owners, Y, witnesses)
        tables = model.instance_scores(bags)
        assert_allclose(np.vstack(tables) - model.model_.bias, features @ w.T, atol=1e-3)
        assert model.objectives_[-1] == pytest.approx(objective, rel=1e-3)
        witnesses = [
            np.array(
                [features[owners == i][first_best(table[:, t])] for i, table in enumerate(tables)]
            )
            for t in range(2)
        ]


def test_dmimlsvm_without_its_extra_terms_is_a_set_kernel_svm():
    bags, Y, _ = planted_bags(40)
    model = DMIMLSVM(instance_weight=0, label_weight=0, balance=False, tol=1e-6, scaling=None)
    model.fit(bags, Y)
    gamma = model.model_.gamma
    kernel = np.array([[np.exp(-gamma * cdist(a, b) ** 2).sum() for b in bags] for a in bags])
    kernel /= np.sqrt(np.outer(np.diag(kernel), np.diag(kernel)))
    svm = SVC(kernel="precomputed", C=model.C, tol=1e-6)
    expected = [svm.fit(kernel, labels).decision_function(kernel) for labels in Y.T]
    assert_allclose(model.decision_function(bags).T, expected, atol=1e-4)
    assert model.n_iter_ == 1


def test_cccp_lowers_the_objective_and_warns_if_cut_short():
    bags, Y, _ = planted_bags(40)
    objectives = DMIMLSVM(tol=1e-6).fit(bags, Y).objectives_
    assert objectives[-1] < 0.99 * objectives[0]
    assert (np.diff(objectives) < 1e-5 * objectives[0]).all()
    with pytest.warns(ConvergenceWarning, match="max_iter"):
        DMIMLSVM(max_iter=1).fit(bags, Y)


@pytest.mark.parametrize("model", [M3MIML(), DMIMLSVM()])
def test_the_size_of_the_cache_changes_nothing(model, monkeypatch):
    bags, Y, _ = planted_bags(30)
    expected = model.fit(bags, Y).decision_function(bags)
    monkeypatch.setattr(_bag_svm, "_CACHE_BYTES", 0)
    assert_allclose(model.fit(bags, Y).decision_function(bags), expected, atol=1e-12)
