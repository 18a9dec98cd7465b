"""The multi-label benchmark sets, by name."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.model_selection import KFold

from ambilearn import datasets
from ambilearn._utils.types import Floats

from .data import data_path

FILES = {
    "emotions": ["mulan/emotions.arff"],
    "yeast": ["mulan/yeast.arff"],
    "scene": ["mulan/scene-train.arff", "mulan/scene-test.arff"],
    "enron": ["mulan/enron.arff"],
    "CAL500": ["mulan/cal500.arff"],
    "flags": ["mulan/flags.arff"],
    "corel5k.mat": ["mat/corel5k.mat"],
    "Corel5k": ["mulan/Corel5k-train-sparse.arff", "mulan/Corel5k-test-sparse.arff"],
    "bibtex": ["mulan/bibtex-train.arff", "mulan/bibtex-test.arff"],
    "delicious": ["mulan/delicious-train.arff", "mulan/delicious-test.arff"],
}


def splits(
    name: str, *, stored: bool, n_folds: int = 10
) -> Iterator[tuple[Floats, Floats, Floats, Floats]]:
    """Yield training and test X and Y: the set's own split if asked and stored, or else folds."""
    parts: list[Any] = [datasets.load(data_path(f"multilabel/{file}")) for file in FILES[name]]
    parts += [part.test for part in parts if part.test is not None]
    X = np.vstack([part.X.toarray() if sparse.issparse(part.X) else part.X for part in parts])
    Y = np.vstack([part.Y for part in parts])
    if stored and len(parts) == 2:
        folds = [np.split(np.arange(len(X)), [len(parts[0].Y)])]
    else:
        folds = KFold(n_folds, shuffle=True, random_state=0).split(X)
    for train, test in folds:
        yield X[train], Y[train], X[test], Y[test]


def suggestion_precision(model: Any, X: Any, given: Any, truth: Any) -> float:
    """The share of real omissions among the model's first min(rows, omissions) suggestions."""
    found = model.complete(X, given, top=int(min(len(truth), truth.sum() - given.sum())))
    return float(truth[found["row"], found["label"]].mean())
