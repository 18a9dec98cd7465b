"""Real and generated candidate sets, and the folds on which partial-label methods are scored."""

from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.datasets import load_digits, load_wine, make_classification
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.model_selection import KFold

from ambilearn import datasets
from ambilearn._utils.types import Indices, Mask

from .data import data_path

UCI_FILES = {
    "Ecoli": "ecoli.arff",
    "Dermatology": "dermatology.arff",
    "Vehicle": "statlog-vehicle-silhouettes.arff",
    "Movement": "movement-libras.arff",
    "Segment": "statlog-image-segmentation.arff",
    "CTG": "ctg21.npz",
    "USPS": "usps.npz",
}


class Problem(NamedTuple):
    X: Any
    Y: Mask
    truth: Indices


def real(name: str) -> Problem:
    data = datasets.load(data_path(f"partial/{name}.mat"))
    return Problem(data.X, data.Y > 0, np.asarray(data.y_true))


def generated(name: str, kind: str) -> Problem:
    """A labelled table with "uniform" or "paired" false candidates."""
    X, labels = _labelled(name)
    truth = np.unique(labels, return_inverse=True)[1]
    return Problem(X, {"uniform": uniform, "paired": paired}[kind](truth), truth)


def uniform(truth: Indices) -> Mask:
    """70% of the rows get three false labels; fewer, if that would leave no class out."""
    false = min(3, int(truth.max()) - 1)
    candidates: Mask = datasets.make_candidates(truth, p=0.7, r=false, random_state=1).to_numpy()
    return candidates


def paired(truth: Indices) -> Mask:
    """Every row gets one false label, which is the next class 70% of the time."""
    random, classes = np.random.default_rng(1), int(truth.max()) + 1
    steps = np.where(random.random(len(truth)) < 0.7, 1, random.integers(2, classes, len(truth)))
    one_hot = np.eye(classes, dtype=bool)
    candidates: Mask = one_hot[truth] | one_hot[(truth + steps) % classes]
    return candidates


def splits(truth: Indices, folds: int = 10) -> Iterator[tuple[Indices, Indices]]:
    """The first `folds` of the ten folds."""
    return islice(KFold(10, shuffle=True, random_state=0).split(truth), folds)


def accuracy(model: Any, X: Any, Y: Mask, truth: Indices, folds: int = 10) -> float:
    scores = [
        model.fit(X[train], Y[train]).score(X[test], truth[test])
        for train, test in splits(truth, folds)
    ]
    return float(np.mean(scores))


def _labelled(name: str) -> tuple[Any, Any]:
    if name in UCI_FILES:
        data = datasets.load(data_path(f"uci/{UCI_FILES[name]}"))
        first = slice(2000 if name == "USPS" else None)
        return datasets.TableEncoder().fit_transform(data.X)[first], np.asarray(data.y_true)[first]
    if name in ("digits", "wine"):
        table = load_digits() if name == "digits" else load_wine()
        return table.data, table.target
    if name == "imbalanced":
        shares = [0.5, 0.25, 0.12, 0.07, 0.04, 0.02]
        X, y = make_classification(
            1200, 30, n_informative=8, n_classes=6, weights=shares, class_sep=1.5, random_state=0
        )
        return X, y
    items, truth = (pd.read_csv(data_path(f"votes/{name}/{f}.csv")) for f in ("items", "truth"))
    rows = items.merge(truth, on="id")[:1500]
    if "text" in rows:
        return TfidfVectorizer(min_df=2).fit_transform(rows["text"]), rows.iloc[:, -1]
    return rows.iloc[:, 1:-1].to_numpy(float), rows.iloc[:, -1]
