"""AutoMIML with its defaults on six sets of bags, and with half of the labels removed.

Scene and Reuters give average precision over three splits with 500 test bags. The four small sets
give ten-fold accuracy, where a point or two is noise. The defaults were chosen on these sets, so
the figures are optimistic.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn.model_selection import KFold, ShuffleSplit

from ambilearn import datasets
from ambilearn.miml import AutoMIML

from ..data import BAG_FILES, MULTI_INSTANCE_FILES, data_path
from ..multilabel_data import suggestion_precision
from ..timing import Result

SLOW = True
LEAST_PRECISION = {"Scene": 0.84, "Reuters": 0.975}


def run() -> Iterator[Result]:
    figures = []
    for name, target in LEAST_PRECISION.items():
        data = datasets.load(data_path(BAG_FILES[name]))
        splits = ShuffleSplit(3, test_size=500, random_state=0).split(data.Y)
        table = [measure(data, index, *split) for index, split in enumerate(splits)]
        whole, halved, suggested = np.mean(table, axis=0)
        figures.append(whole)
        yield Result(name, "average precision", whole, target)
        detail = f"suggestion precision {suggested:.3f}"
        yield Result(f"{name}, half removed", "average precision", halved, detail=detail)
    for file in MULTI_INSTANCE_FILES:
        data = datasets.load(data_path(f"mil/{file}"))
        y = data.Y.argmax(axis=1)
        values = [
            AutoMIML().fit(bags(data, train), y[train]).score(bags(data, test), y[test])
            for train, test in KFold(10, shuffle=True, random_state=0).split(y)
        ]
        figures.append(np.mean(values))
        yield Result(file, "accuracy", figures[-1])
    yield Result("six sets", "mean", float(np.mean(figures)), 0.85)


def bags(data: datasets.Dataset, rows: Any) -> list[Any]:
    return [data.X[row] for row in rows]


def measure(data: datasets.Dataset, index: int, train: Any, test: Any) -> list[float]:
    X, Y, new = bags(data, train), data.Y[train], bags(data, test)
    given = datasets.drop_labels(Y, 0.5, random_state=100 + index)
    whole, halved = (AutoMIML().fit(X, labels) for labels in (Y, given))
    scores = [model.score(new, data.Y[test]) for model in (whole, halved)]
    return [*scores, suggestion_precision(halved, X, given, Y)]
