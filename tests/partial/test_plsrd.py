import numpy as np
import pytest
from joblib import parallel_config
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import pdist
from sklearn.datasets import load_iris, load_wine
from sklearn.metrics.pairwise import rbf_kernel

from ambilearn import datasets, experiment
from ambilearn.partial import PLSRD
from bench.reference.plsrd import fit_plsrd, sphere_scaling
from bench.reference.sparse_graph import optimality_miss

WINE, WINE_TRUTH = load_wine(return_X_y=True)
CANDIDATES = np.asarray(datasets.make_candidates(WINE_TRUTH, p=0.8, r=1, random_state=0), bool)


def test_fit_equals_the_numpy_version():
    model = PLSRD().fit(WINE, CANDIDATES)
    confidences, score = fit_plsrd(WINE, CANDIDATES, admm_iterations=20_000)  # ADMM has a slow tail
    assert_allclose(model.label_distributions_, confidences, atol=1e-4)
    assert_allclose(model.decision_function(1.1 * WINE), score(1.1 * WINE), atol=1e-4)
    assert optimality_miss(sphere_scaling(WINE)(WINE), model.graph_, 0.05) <= 1e-6


def test_history_holds_the_objective_and_the_change_of_each_round():
    settings = {"graph_weight": 0.5, "ridge": 0.2, "bandwidth": 1.5, "tol": 0}
    before, model = (PLSRD(max_iter=n, **settings).fit(WINE, CANDIDATES) for n in (5, 6))
    P, rows, weights = model.label_distributions_, sphere_scaling(WINE)(WINE), model.model_.weights
    kernel = rbf_kernel(rows, gamma=(1.5 * pdist(rows).mean()) ** -2)
    objective = (
        np.square(P - model.decision_function(WINE)).sum()
        + 0.2 * np.trace(weights.T @ kernel @ weights)
        + 0.5 * np.square(P - model.graph_ @ P).sum()
    )
    assert model.n_iter_ == len(model.objective_) == len(model.change_) == 6
    assert model.objective_[-1] == pytest.approx(objective)
    assert model.change_[-1] == pytest.approx(np.square(P - before.label_distributions_).sum())
    assert (np.diff(model.objective_) < 0).all()


def test_rounds_stop_once_nothing_moves():
    assert PLSRD().fit(WINE, WINE_TRUTH).n_iter_ == 1


@pytest.mark.parametrize("mode", ["exact", "approximate"])
def test_jobs_do_not_change_the_graph(mode):
    with parallel_config("threading"):
        shared = PLSRD(n_jobs=2, mode=mode).fit(WINE, CANDIDATES)
    assert_array_equal(
        shared.graph_.toarray(), PLSRD(mode=mode).fit(WINE, CANDIDATES).graph_.toarray()
    )


@pytest.mark.parametrize(("columns", "least"), [(slice(None), 0.92), (slice(3, 4), 0.90)])
def test_accuracy_on_small_tables(columns, least):
    X, y = load_iris(return_X_y=True)
    candidates = datasets.make_candidates(y, p=0.7, r=1, random_state=0)
    folds = experiment.evaluate(PLSRD(), X[:, columns], candidates, y_true=y)
    assert folds["accuracy"].mean() >= least


@pytest.mark.parametrize(
    ("name", "least"), [("lost", 0.78), ("MSRCv2", 0.51), ("BirdSong", 0.71), ("FG-NET", 0.06)]
)
def test_accuracy_on_the_real_sets(data_folder, name, least):
    data = datasets.load(data_folder / "partial" / f"{name}.mat")
    folds = experiment.evaluate(PLSRD(), data.X, data.Y, y_true=data.y_true)
    assert folds["accuracy"].mean() >= least
