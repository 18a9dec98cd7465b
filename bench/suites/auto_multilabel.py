"""AutoMultiLabel with its defaults on the seven sets that those were chosen on.

The figures are therefore optimistic. On emotions and CAL500, a point or two is noise. It uses the
stored split of scene, corel5k.mat and bibtex, and the first three of ten folds of the others. "Half
removed" deletes half of the training tags. Suggestion precision is the share of deleted tags among
the first suggestions of `complete`. It takes as many suggestions as there are rows, or deleted tags
if those are fewer.
"""

from collections.abc import Iterator
from itertools import islice

import numpy as np
from sklearn.metrics import f1_score

from ambilearn import datasets
from ambilearn._utils.types import Floats
from ambilearn.multilabel import AutoMultiLabel

from ..multilabel_data import splits, suggestion_precision
from ..timing import Result

SLOW = True
SETS = ("emotions", "yeast", "scene", "enron", "CAL500", "corel5k.mat", "bibtex")
TARGETS = {
    "average precision": 0.695,
    "micro-F1": 0.61,
    "average precision, half removed": 0.668,
    "suggestion precision, half removed": 0.655,
}


def run() -> Iterator[Result]:
    table = {}
    for name in SETS:
        folds = enumerate(islice(splits(name, stored=True), 3))
        table[name] = np.mean([measure(index, *fold) for index, fold in folds], axis=0)
        for title, value in zip(TARGETS, table[name], strict=True):
            yield Result(name, title, value)
    means = np.mean(list(table.values()), axis=0)
    for (title, target), value in zip(TARGETS.items(), means, strict=True):
        yield Result("seven sets", title, value, target)

    X, Y, new, truth = next(splits("bibtex", stored=True))
    found = AutoMultiLabel(mode="approximate").fit(X, Y).score(new, truth)
    yield Result(
        "bibtex on landmarks", "points lost", 100 * (table["bibtex"][0] - found), None, 1.5
    )


def measure(index: int, X: Floats, Y: Floats, new: Floats, truth: Floats) -> list[float]:
    given = datasets.drop_labels(Y, 0.5, random_state=100 + index)
    whole, halved = AutoMultiLabel().fit(X, Y), AutoMultiLabel().fit(X, given)
    return [
        whole.score(new, truth),
        f1_score(truth, whole.predict(new), average="micro"),
        halved.score(new, truth),
        suggestion_precision(halved, X, given, Y),
    ]
