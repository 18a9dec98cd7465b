"""Ordinary tables with wrong labels, beside boosted trees and cleanlab on those trees.

Each table has 4,000 training rows (thyroid 3,017), and figures are means over two splits.
*Uniform* flips 15% of the labels. *By class* flips each class to the next smaller one, in 5% and
30% of its rows by turns. The trees are LightGBM's, on five folds that stop early together.
"Kernels" is AutoPL without its trees. The design was chosen on other splits of these tables.

Then three generated annotators, each right in 80% of the rows, label the same tables.
"""

import time
from collections.abc import Iterator
from unittest.mock import patch

import lightgbm
import numpy as np
import pandas as pd
from cleanlab.rank import get_label_quality_scores
from sklearn.metrics import average_precision_score
from sklearn.model_selection import KFold

from ambilearn._auto.single_label import candidates
from ambilearn._utils.types import Floats, Indices
from ambilearn.partial import AutoPL
from ambilearn.votes import AutoVote, MajorityVote

from ..timing import Result
from ..vote_crowds import World
from ..wrong_label_data import FLIPS, TABLES, Split, read_table, split

SLOW = True
_SEEDS = 21, 22
_MOST_WRONG = {"adult": 10, "churn": 13, "thyroid": 1.3}


def run() -> Iterator[Result]:
    for name in TABLES:
        X, truth = read_table(name)
        for flips in FLIPS:
            found = pd.DataFrame(_measure(split(X, truth, flips, seed)) for seed in _SEEDS).mean()
            yield from _results(name, flips, found)
        ours, trees = np.mean([_voted(split(X, truth, "clean", seed), seed) for seed in _SEEDS], 0)
        detail = f"AutoVote {ours:.3f}, trees on the majority {trees:.3f}"
        yield Result(
            f"{name}, votes", "points over trees", 100 * (ours - trees), -0.5, None, detail
        )


def _results(name: str, flips: str, found: pd.Series) -> Iterator[Result]:
    subject, lead = f"{name}, {flips}", 100 * (found["ours"] - found[["kernels", "trees"]].max())
    detail = "AutoPL {ours:.3f}, kernels {kernels:.3f}, trees {trees:.3f}".format(**found)
    yield Result(subject, "points over the better, on new rows", lead, -1, None, detail)
    most = 1 if flips == "clean" else _MOST_WRONG.get(name) if flips == "uniform" else None
    detail = "from {given:.1%}; stated {low:.1%} to {high:.1%}".format(**found)
    yield Result(subject, "% wrong after repair", 100 * found["wrong"], None, most, detail)
    if flips != "clean":
        lead, detail = found["doubts"] - found["cleanlab"], f"doubts {found['doubts']:.3f}"
        yield Result(subject, "average precision over cleanlab's", lead, -0.01, None, detail)
    yield Result(subject, "of the kernels' CPU time for trees", found["time"], None, 0.4)


def _measure(data: Split) -> dict[str, float]:
    seconds, fit_trees = [], candidates.fit_trees

    def timed(*arguments: object) -> object:
        start = time.process_time()
        found = fit_trees(*arguments)
        seconds.append(time.process_time() - start)
        return found

    with patch.object(candidates, "fit_trees", timed):
        model = AutoPL(noise="auto").fit(data.X, data.labels)
    with patch.object(candidates, "fit_trees", lambda *_: []):
        start = time.process_time()
        kernels = AutoPL().fit(data.X, data.labels)
        rest = time.process_time() - start
    held_out, new = boosted_trees(data.X, data.labels, data.new_X)
    wrong, quality = data.labels != data.truth, get_label_quality_scores(data.labels, held_out)
    ranks = {"doubts": model.doubts_, "cleanlab": -quality} if wrong.any() else {}
    return {name: average_precision_score(wrong, own) for name, own in ranks.items()} | {
        "ours": model.score(data.new_X, data.new_truth),
        "kernels": kernels.score(data.new_X, data.new_truth),
        "trees": np.mean(new.argmax(axis=1) == data.new_truth),
        "given": wrong.mean(),
        "wrong": np.mean(model.transduction_ != data.truth),
        "low": model.wrong_share_[0],
        "high": model.wrong_share_[1],
        "time": seconds[0] / rest,
    }


def _voted(data: Split, seed: int) -> tuple[float, float]:
    world = World(data.X, data.truth, data.truth.max() + 1, np.random.default_rng(seed))
    votes = world.people([0.8] * 3)
    new = boosted_trees(data.X, MajorityVote().fit(None, votes).transduction_, data.new_X)[1]
    ours = AutoVote().fit(data.X, votes).predict(data.new_X)
    return np.mean(ours == data.new_truth), np.mean(new.argmax(axis=1) == data.new_truth)


def boosted_trees(X: Floats, labels: Indices, new_X: Floats) -> tuple[Floats, Floats]:
    """The held-out probabilities, and the folds' mean for new rows."""
    n_classes, folds = labels.max() + 1, list(KFold(5, shuffle=True, random_state=0).split(X))
    settings = {"objective": "multiclass", "num_class": n_classes, "num_leaves": 15}
    found = lightgbm.cv(
        settings | {"lambda_l2": 1, "verbose": -1},
        lightgbm.Dataset(X, labels),
        300,
        folds=folds,
        callbacks=[lightgbm.early_stopping(10, verbose=False)],
        return_cvbooster=True,
    )["cvbooster"]
    held_out = np.zeros((len(X), n_classes))
    for booster, (_, held) in zip(found.boosters, folds, strict=True):
        held_out[held] = booster.predict(X[held])
    return held_out, np.mean(found.predict(new_X), axis=0)
