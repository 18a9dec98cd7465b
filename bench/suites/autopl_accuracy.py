"""The accuracy of AutoPL and AutoMIPL with default settings, and how sure they are.

Figures are means over ten folds. The defaults were chosen on the four real sets and on Ecoli,
Dermatology, Vehicle and Movement, so their figures are optimistic. The other tables and the bags
only checked the choice.

The tables have generated candidates. *Uniform*: 70% of the rows get three false labels (two in
Vehicle, one in wine). *Paired*: every row gets one, which is the next class 70% of the time. The
tables that only checked the choice run three of the ten folds. Their bound is PL-SRD's accuracy
less two points.

The thirds are of the training rows with several candidates, by `label_distributions_`. "Corrected"
is the share of folds in which class mass was corrected. That can also harm, as the "uncorrected"
line for SemEval shows. With paired candidates that set is behind PL-SRD. It also misses its own
bound, which is logistic regression in `PLWrapper`. On FG-NET the gain is within chance.
"""

from collections.abc import Iterator
from itertools import product
from typing import Any
from unittest.mock import patch

import numpy as np

from ambilearn import datasets
from ambilearn._auto.single_label import disambiguation
from ambilearn.miml import AutoMIPL
from ambilearn.partial import PLSRD, AutoPL, PLWrapper

from ..data import BAG_FILES, data_path
from ..partial_data import Problem, accuracy, generated, real, splits, uniform
from ..timing import Result

SLOW = True
KINDS = ("uniform", "paired")
LEAST_ACCURACY = {"lost": 0.845, "MSRCv2": 0.72, "BirdSong": 0.765, "FG-NET": 0.07}
TUNED_ON = ("Ecoli", "Dermatology", "Vehicle", "Movement")
OTHERS = ("wine", "digits", "Segment", "CTG", "USPS", "music", "imbalanced", "semeval", "trec")


def run() -> Iterator[Result]:
    yield from real_sets()
    yield from generated_sets()
    yield from other_sets()
    yield from bags()
    yield from without_correction()


def real_sets() -> Iterator[Result]:
    for name, least in LEAST_ACCURACY.items():
        problem = real(name)
        exact = measure(f"AutoPL, {name}", AutoPL(), problem, least)
        yield exact
        if name == "BirdSong":
            rough = accuracy(AutoPL(mode="approximate"), *problem)
            lost, detail = 100 * (exact.value - rough), f"accuracy {rough:.3f}"
            yield Result("AutoPL on landmarks, BirdSong", "points lost", lost, None, 1.5, detail)


def generated_sets() -> Iterator[Result]:
    found = []
    for name, kind in product(TUNED_ON, KINDS):
        found.append(measure(f"AutoPL, {name}, {kind}", AutoPL(), generated(name, kind)))
        yield found[-1]
    mean = float(np.mean([result.value for result in found]))
    yield Result("AutoPL, those eight tables", "mean accuracy", mean, 0.865)


def other_sets() -> Iterator[Result]:
    """Sets that had no say in the defaults, on three folds. PL-SRD gets text as it is."""
    for name, kind in product(OTHERS, KINDS):
        problem = generated(name, kind)
        rival = PLSRD(scaling="unit" if name in ("semeval", "trec") else "auto")
        least = round((found := accuracy(rival, *problem, folds=3)) - 0.02, 3)
        if (name, kind) == ("semeval", "paired"):
            yield Result("PLSRD, semeval, paired", "accuracy", found)
            least = round(accuracy(PLWrapper(scaling="unit"), *problem, 3), 3)
        yield measure(f"AutoPL, {name}, {kind}", AutoPL(), problem, least, folds=3)


def bags() -> Iterator[Result]:
    """The bags that have a single label, with generated candidates."""
    for name, path in BAG_FILES.items():
        data = datasets.load(data_path(path))
        single = np.flatnonzero(data.Y.sum(axis=1) == 1)
        X, truth = np.fromiter((data.X[bag] for bag in single), object), data.Y[single].argmax(1)
        problem = Problem(X, uniform(truth), truth)
        yield measure(f"AutoMIPL, {name}", AutoMIPL(), problem, 0.69 if name == "Scene" else None)


def without_correction() -> Iterator[Result]:
    """The same learner, made to believe that false candidates are always random."""
    with patch.object(disambiguation, "_DEPENDENCE", np.inf):
        yield measure(
            "uncorrected, semeval, paired", AutoPL(), generated("semeval", "paired"), None, 3
        )
        for name in LEAST_ACCURACY:
            yield measure(f"uncorrected, {name}", AutoPL(), real(name))


def measure(
    subject: str, model: Any, problem: Problem, least: float | None = None, folds: int = 10
) -> Result:
    """The test accuracy; also the mean top probability, and how the training rows fare."""
    X, Y, truth = problem
    table = []
    for train, test in splits(truth, folds):
        probabilities = model.fit(X[train], Y[train]).predict_proba(X[test])
        right, ambiguous = model.transduction_ == truth[train], Y[train].sum(axis=1) > 1
        order = np.argsort(model.label_distributions_[ambiguous].max(axis=1))
        unsure, _, sure = (third.mean() for third in np.array_split(right[ambiguous][order], 3))
        hits, tops = probabilities.argmax(axis=1) == truth[test], probabilities.max(axis=1)
        corrected = "was corrected" in model.summary_
        table.append([hits.mean(), tops.mean(), corrected, right.mean(), sure, unsure])
    value, *rest = np.mean(table, axis=0)
    detail = (
        "sd {:.3f}, top probability {:.2f}, corrected {:.0%}; disambiguated {:.3f} "
        "(surest third {:.2f}, least sure {:.2f})"
    ).format(np.std(table, axis=0, ddof=1)[0], *rest)
    return Result(subject, "accuracy", value, least, None, detail)
