"""One fold of the EMC paper's experiment in which few rows are labelled."""

import time
from functools import cache, lru_cache
from itertools import islice
from typing import Any

import numpy as np
from sklearn.base import clone
from threadpoolctl import threadpool_limits

from ambilearn import datasets, metrics
from ambilearn._utils.types import Floats, Mask
from ambilearn.multilabel import EMC, SLRM, FaIE

from ..multilabel_data import splits
from ..reference.multilabel import KernelRidge, LabelFrequency
from .plan import Plan, estimator_of, values_in
from .store import Case

SETS = ("CAL500", "corel5k.mat", "Corel5k", "bibtex", "delicious")
WITH_OWN_SPLIT = SETS[1:]
_MODELS = {
    "EMC": EMC(random_state=0),
    "SLRM": SLRM(),
    "FaIE": FaIE(),
    "KernelRidge": KernelRidge(),
    "Frequency": LabelFrequency(),
}
# The paper's ranges.
GRIDS = {
    "FaIE": {"feature_weight": np.logspace(-1, 4, 6)},
    "SLRM": {"rank_weight": np.logspace(-3, 3, 7), "graph_weight": np.logspace(-3, 3, 7)},
}


def count_rows(plan: Plan, dataset: str) -> int:
    return _count_rows(dataset) if plan.max_rows is None else plan.max_rows


def measure(plan: Plan, case: Case, fold: int) -> dict[str, float]:
    X, full, new, truth = _fold(case.dataset, plan.folds, fold)
    rows, setting = plan.sample(len(X)), values_in(case.setting)
    X, Y = X[rows], full[rows].astype(np.float32)
    labelled = np.random.default_rng(0).permutation(len(X)) < setting["labelled"] * len(X)
    Y[labelled] = datasets.drop_labels(Y[labelled], setting["removed"], random_state=0)
    Y[~labelled] = np.nan
    name = estimator_of(case.method)
    if name not in ("EMC", "SLRM") or case.method.endswith("labelled only"):
        X, Y = X[labelled], Y[labelled]

    model = clone(_MODELS[name], safe=False)
    with threadpool_limits(1):  # threads that wait for each other would count as work
        start = time.process_time()
        if case.method.endswith("tuned"):
            model = tune(model, GRIDS[name], X, Y)
        model.fit(X, Y)
        seconds = time.process_time() - start
    scores = model.decision_function(new)
    return {
        "AUC": metrics.auc(truth, scores),
        "P@1": metrics.precision_at_k(truth, scores, 1),
        "P@3": metrics.precision_at_k(truth, scores, 3),
        "coverage": metrics.coverage(truth, scores),
        "CPU seconds": seconds,
    }


def tune(model: Any, grid: dict[str, Floats], X: Floats, Y: Floats) -> Any:
    """Choose one parameter after the other, by the AUC on a quarter of the labelled rows.

    Only the given labels are read, with their omissions. The default stays unless it is beaten.
    """
    held_out: Mask = np.zeros(len(X), bool)
    held_out[np.flatnonzero(~np.isnan(Y).all(axis=1))[::4]] = True

    def quality(candidate: Any) -> float:
        fitted = clone(candidate).fit(X[~held_out], Y[~held_out])
        return metrics.auc(Y[held_out], fitted.decision_function(X[held_out]))

    best = quality(model)
    for name, values in grid.items():
        others = [value for value in values.tolist() if value != getattr(model, name)]
        for candidate in [clone(model).set_params(**{name: value}) for value in others]:
            if (found := quality(candidate)) > best:
                model, best = candidate, found
    return model


@cache
def _count_rows(dataset: str) -> int:
    return len(_fold(dataset, 10, 0)[0])


@lru_cache(maxsize=1)
def _fold(dataset: str, n_folds: int, fold: int) -> tuple[Floats, Floats, Floats, Floats]:
    return next(islice(splits(dataset, stored=True, n_folds=n_folds), fold, None))
