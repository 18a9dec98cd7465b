"""One fold of a partial-label experiment."""

import math
from functools import cache, lru_cache
from typing import Any

import numpy as np
from sklearn.model_selection import GroupKFold, KFold

from ambilearn import datasets, partial
from ambilearn._utils.types import Indices, Mask

from ..data import data_path
from ..partial_data import UCI_FILES, Problem
from .plan import Plan, estimator_of, values_in
from .sharing import shared_steps
from .store import Case

REAL = {
    "Lost": "partial/lost.mat",
    "MSRCv2": "partial/MSRCv2.mat",
    "BirdSong": "partial/BirdSong.mat",
    "FG-NET": "partial/FG-NET.mat",
}
_UCI_NAMES = {"Deter": "Dermatology", "Usps": "USPS"} | {
    name: name for name in ("Vehicle", "Segment", "Ecoli", "Movement", "CTG")
}
FILES = REAL | {name: f"uci/{UCI_FILES[usual]}" for name, usual in _UCI_NAMES.items()}
_CLAPLL_VARIANTS: dict[str, dict[str, Any]] = {
    f"CAP-{similarity[0].upper()}{method.upper()}": {"method": method, "similarity": similarity}
    for method in ("knn", "ipal", "lalo")
    for similarity in ("jaccard", "linear")
}


def make_model(method: str, n_classes: int) -> Any:
    """After an estimator's name, "paper" stands for its settings in the PL-SRD paper."""
    name, parameters = estimator_of(method), values_in(method)
    if method.endswith(" paper"):
        parameters = {
            "LSBCMM": {"n_components": n_classes},
            "PLECOC": {"n_codes": math.ceil(math.log2(n_classes))},
            "LALO": {"max_iter": 100},
            "PLAGGD": {"max_iter": 20},
        }[name]
    if name in _CLAPLL_VARIANTS:
        model = partial.CLAPLL(**_CLAPLL_VARIANTS[name], **parameters)
    else:
        model = getattr(partial, name)(**parameters)
    # The papers have no approximate mode, and by default USPS would get it.
    return model.set_params(mode="exact") if hasattr(model, "mode") and name != "AutoPL" else model


def count_rows(plan: Plan, dataset: str) -> int:
    return len(_load(plan, dataset).truth)


def measure(plan: Plan, case: Case, fold: int) -> dict[str, float]:
    X, Y, truth = _load(plan, case.dataset)
    train, test = _splits(plan, case.dataset, case.study)[fold]
    if case.setting:
        Y = _generated(plan, case.dataset, case.setting)
    model = make_model(case.method, Y.shape[1])
    with shared_steps():
        model.fit(X[train], Y[train])
        if case.study == "convergence":
            return {f"round {number:02}": one for number, one in enumerate(model.change_, 1)}
        measures = {"accuracy": np.mean(model.predict(X[test]) == truth[test])}
    if case.study in ("real", "clapll-generated"):
        measures["disambiguation"] = np.mean(model.transduction_ == truth[train])
    return measures


@cache
def _load(plan: Plan, dataset: str) -> Problem:
    data = datasets.load(dict(plan.own_files).get(dataset) or data_path(FILES[dataset]))
    if data.y_true is None:
        raise SystemExit("The papers' experiments need files with true labels (`target`).")
    rows = plan.sample(len(data.Y))
    return Problem(data.X[rows], data.Y[rows] > 0, np.asarray(data.y_true)[rows])


@lru_cache(maxsize=64)
def _generated(plan: Plan, dataset: str, setting: str) -> Mask:
    _, given, truth = _load(plan, dataset)
    Y = np.zeros_like(given)
    Y[:, np.unique(truth)] = datasets.make_candidates(truth, **values_in(setting), random_state=0)
    return Y


@lru_cache(maxsize=1)
def _splits(plan: Plan, dataset: str, study: str) -> list[tuple[Indices, Indices]]:
    Y = _load(plan, dataset).Y
    if study == "convergence":
        return [(np.arange(len(Y)),) * 2]
    if study == "grouped":
        runs = np.cumsum([0, *(Y[1:] != Y[:-1]).any(axis=1)])
        return list(GroupKFold(plan.folds, shuffle=True, random_state=0).split(Y, groups=runs))
    return list(KFold(plan.folds, shuffle=True, random_state=0).split(Y))
