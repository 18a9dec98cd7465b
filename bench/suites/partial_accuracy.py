"""The accuracy targets of the partial-label baselines, CLAPLL and AutoPL, with default settings."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

import numpy as np
from sklearn.model_selection import KFold

from ambilearn import datasets, partial
from ambilearn._utils.types import Floats, Indices, Mask

from ..data import PARTIAL_SETS, data_path
from ..timing import Result, race

SLOW = True

LEAST_ACCURACY = {  # on Lost and MSRCv2
    "PLKNN": (0.38, 0.43),
    "IPAL": (0.72, 0.515),
    "LALO": (0.74, 0.47),
    "PLAGGD": (0.76, 0.46),
    "SURE": (0.77, 0.46),
    "PLECOC": (0.67, 0.45),
    "LSBCMM": (0.67, 0.43),
}
CLAPLL_PAPER = {"lost": 0.8558, "MSRCv2": 0.7125, "BirdSong": 0.8422}
UCI_FOLDS = {  # how many of the ten folds are run
    "dermatology.arff": 10,
    "ecoli.arff": 10,
    "movement-libras.arff": 10,
    "statlog-vehicle-silhouettes.arff": 10,
    "statlog-image-segmentation.arff": 10,
    "ctg21.npz": 10,
    "usps.npz": 1,
}


def run() -> Iterator[Result]:
    yield from baselines()
    yield from clapll()
    yield from autopl_on_generated()
    yield from autopl_on_real()
    yield from autopl_on_all_rows()


def baselines() -> Iterator[Result]:
    for method, targets in LEAST_ACCURACY.items():
        for name, least in zip(("lost", "MSRCv2"), targets, strict=True):
            found = accuracy(getattr(partial, method)(), *real(name))
            yield Result(f"{method}, {name}", "accuracy", found, least)


def clapll() -> Iterator[Result]:
    for name, paper in CLAPLL_PAPER.items():
        X, Y, truth = real(name)
        ours, plain = (
            float(np.mean(model.fit(X, Y).transduction_ == truth))
            for model in (partial.CLAPLL(), partial.IPAL())
        )
        detail = f"the paper {paper:.4f}, IPAL {plain:.4f}"
        yield Result(f"CLAPLL, {name}", "disambiguated", ours, max(paper, plain), None, detail)


def autopl_on_generated() -> Iterator[Result]:
    for file, folds in UCI_FOLDS.items():
        data = datasets.load(data_path(f"uci/{file}"))
        X, truth = datasets.TableEncoder().fit_transform(data.X), np.asarray(data.y_true)
        Y = datasets.make_candidates(truth, p=0.7, r=3, random_state=1).to_numpy()
        if Y.shape[1] <= 4:  # three false candidates would leave nothing out
            Y = datasets.make_candidates(truth, p=0.7, r=2, random_state=1).to_numpy()
        found = {
            method: accuracy(getattr(partial, method)(), X, Y, truth, folds)
            for method in partial.__all__
        }
        ours, best = found.pop("AutoPL"), max(found, key=found.__getitem__)
        detail = f"the best other is {best}, {found[best]:.4f}"
        yield Result(f"AutoPL, {file:.28}", "accuracy", ours, found[best] - 0.02, None, detail)


def autopl_on_real() -> Iterator[Result]:
    found = []
    for name in PARTIAL_SETS:
        found.append(accuracy(partial.AutoPL(), *real(name)))
        yield Result(f"AutoPL, {name}", "accuracy", found[-1], 0.81 if name == "lost" else None)
    yield Result("AutoPL, the four sets", "mean accuracy", float(np.mean(found)), 0.54)


def autopl_on_all_rows() -> Iterator[Result]:
    for name, most_seconds in zip(PARTIAL_SETS, (10, None, 60, None), strict=True):
        yield from timed_triage(name, most_seconds)


def timed_triage(name: str, most_seconds: float | None) -> Iterator[Result]:
    """The time of a fit, and how much more often its surer rows are right."""
    (X, Y, truth), model, subject = real(name), partial.AutoPL(), f"AutoPL.fit, {name}"
    yield Result(subject, "seconds", race(ours=lambda: model.fit(X, Y))["ours"], None, most_seconds)
    ambiguous = Y.sum(axis=1) > 1
    order = np.argsort(model.label_distributions_[ambiguous].max(axis=1))
    right = (model.transduction_ == truth)[ambiguous][order]
    thirds = [float(third.mean()) for third in np.array_split(right, 3)]
    detail = f"the middle third {thirds[1]:.3f}, the least sure {thirds[0]:.3f}"
    yield Result(subject, "right in the surest third", thirds[2], thirds[0], None, detail)


def real(name: str) -> tuple[Floats, Mask, Indices]:
    data = datasets.load(data_path(f"partial/{name}.mat"))
    return data.X, data.Y > 0, np.asarray(data.y_true)


def accuracy(model: Any, X: Floats, Y: Mask, truth: Indices, folds: int = 10) -> float:
    splits = islice(KFold(10, shuffle=True, random_state=0).split(X), folds)
    scores = [model.fit(X[train], Y[train]).score(X[test], truth[test]) for train, test in splits]
    return float(np.mean(scores))
