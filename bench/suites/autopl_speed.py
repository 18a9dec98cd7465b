"""AutoPL on an ordinary table beside five folds of default LightGBM, and on many classes.

Both get the encoded rows of adult, with their true labels. The generated rows have 64 features and
two candidates each. "Points lost" are against a fit that spares no effort: one with large kernels
beside the trees, or one in which every space has a search of its own. They are means of three
draws for adult, and of one for the classes.
"""

from collections.abc import Iterator
from unittest.mock import patch

import numpy as np
from lightgbm import LGBMClassifier
from sklearn.model_selection import cross_val_predict

from ambilearn._auto.single_label import candidate_search, candidates
from ambilearn._utils.types import Floats, Indices
from ambilearn.partial import AutoPL

from ..partial_scale import generate
from ..timing import Result, race
from ..wrong_label_data import read_table

_MOST_LOST = 0.3


def run() -> Iterator[Result]:
    X, truth = read_table("adult")
    for rows in 2000, 7500, 30_000:
        yield from beside_lightgbm(X, truth, rows)
    yield from many_classes()


def beside_lightgbm(X: Floats, truth: Indices, rows: int) -> Iterator[Result]:
    draws = [np.split(np.random.default_rng(seed).permutation(len(X)), [rows]) for seed in range(3)]
    own, labels, trees = X[draws[0][0]], truth[draws[0][0]], LGBMClassifier(verbose=-1)
    seconds = race(
        ours=lambda: AutoPL().fit(own, labels),
        trees=lambda: cross_val_predict(trees, own, labels, cv=5, method="predict_proba"),
    )
    subject, ratio = f"AutoPL, adult, {rows:,} rows", seconds["ours"] / seconds["trees"]
    detail = "{ours:.2f} s against {trees:.2f} s".format(**seconds)
    yield Result(subject, "x the time of LightGBM", ratio, None, 4, detail)

    def accuracy() -> float:
        models = (AutoPL().fit(X[train], truth[train]) for train, _ in draws)
        tests = (new[:6000] for _, new in draws)
        return np.mean([m.score(X[new], truth[new]) for m, new in zip(models, tests, strict=True)])

    with patch.object(candidates, "small_kernels", lambda *_: None):
        thorough = accuracy()
    yield _lost(subject, accuracy(), thorough)


def many_classes(rows: int = 3000) -> Iterator[Result]:
    (X, Y, truth), few = generate(rows + 10_000, 64, 500), generate(rows, 64, 50)
    model = AutoPL()
    seconds = race(many=lambda: model.fit(X[:rows], Y[:rows]), few=lambda: AutoPL().fit(*few[:2]))
    subject, ratio = f"AutoPL, {rows:,} rows, 500 classes", seconds["many"] / seconds["few"]
    detail = "{many:.1f} s against {few:.1f} s".format(**seconds)
    yield Result(subject, "x the time of 50 classes", ratio, None, 5, detail)
    with patch.object(candidate_search, "_DEAR_ROWS", rows):
        thorough = AutoPL().fit(X[:rows], Y[:rows])
    yield _lost(subject, *(one.score(X[rows:], truth[rows:]) for one in (model, thorough)))


def _lost(subject: str, found: float, thorough: float) -> Result:
    detail = f"{found:.4f} against {thorough:.4f}"
    return Result(subject, "points lost", 100 * (thorough - found), None, _MOST_LOST, detail)
