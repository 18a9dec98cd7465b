"""The methods that turn another problem into MIML: InsDif on yeast, SubCod on four sets."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn.model_selection import KFold, RepeatedKFold, cross_val_score, cross_validate

from ambilearn import datasets, metrics
from ambilearn.miml import MIMLSVM, SubCod
from ambilearn.multilabel import InsDif

from ..data import MULTI_INSTANCE_FILES, data_path
from ..timing import Result

SLOW = True
MEASURES = ("hamming_loss", "one_error", "coverage", "ranking_loss", "average_precision")
# The sets are small, so one cross-validation is noisy. The first repeat is the usual KFold.
REPEATS = 5


def run() -> Iterator[Result]:
    yeast = datasets.load(data_path("multilabel/mulan/yeast.arff"))
    folds = cross_validate(
        InsDif(random_state=0),
        yeast.X,
        yeast.Y,
        cv=KFold(10, shuffle=True, random_state=0),
        scoring={name: metrics.scorer(name) for name in MEASURES},
    )
    for name in MEASURES:
        target = 0.76 if name == "average_precision" else None
        yield Result("InsDif, yeast", name, abs(folds[f"test_{name}"].mean()), target)

    leads = []
    for file in MULTI_INSTANCE_FILES:
        data = datasets.load(data_path(f"mil/{file}"))
        ours = accuracies(SubCod(random_state=0), data)
        direct = accuracies(MIMLSVM(random_state=0), data)
        leads.append(100 * (ours - direct))
        detail = f"MIMLSVM on the class: {direct.mean():.3f}"
        yield Result(f"SubCod, {file}", "accuracy", ours.mean(), detail=detail)
    detail = f"by repeat: {np.mean(leads, axis=0).round(1)}"
    yield Result("SubCod", "points ahead of MIMLSVM", float(np.mean(leads)), 0, detail=detail)


def accuracies(model: Any, data: datasets.Dataset) -> Any:
    """One mean accuracy a repeat."""
    splits = RepeatedKFold(n_splits=10, n_repeats=REPEATS, random_state=0)
    scoring = None if isinstance(model, SubCod) else top_label_accuracy
    scores = cross_val_score(model, data.X, data.y_true, cv=splits, scoring=scoring)
    return scores.reshape(REPEATS, -1).mean(axis=1)


def top_label_accuracy(model: Any, bags: Any, y: Any) -> float:
    return float(np.mean(model.decision_function(bags).argmax(axis=1) == y))
