"""The methods that turn another problem into MIML: InsDif on yeast, SubCod on four sets.

InsDif runs ten folds. SubCod runs five repeats of ten folds, beside its own learner trained
directly on the class. Its default form has the class among its labels, and is nearly that learner,
so sub-concepts buy no accuracy on these sets. Out-of-fold scores are less accurate and need five
more fits, so SubCod does not offer them. So its lead over that learner has no target. Its rival is
what a user of scikit-learn would fit: an SVM on each bag's mean instance.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import KFold, RepeatedKFold, StratifiedKFold, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from ambilearn import datasets, metrics
from ambilearn._utils.types import Floats, Indices
from ambilearn.miml import MIMLSVM, BagScaler, SubCod
from ambilearn.multilabel import InsDif

from ..data import MULTI_INSTANCE_FILES, data_path
from ..timing import Result

SLOW = True
MEASURES = ("hamming_loss", "one_error", "coverage", "ranking_loss", "average_precision")
# The sets are small, so one cross-validation is noisy. The first repeat is the usual KFold.
REPEATS = 5
DIRECT = "MIMLSVM on the class"
POOLED = "SVC on the mean instance"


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

    accuracies = []
    for file in MULTI_INSTANCE_FILES:
        data = datasets.load(data_path(f"mil/{file}"))
        scores = held_out_scores(data)
        right = (scores > 0).eq(np.tile(data.y_true == 1, REPEATS), axis=0)
        accuracies.append(right.groupby(level="repeat").mean())
        for name, correlation in scores.corrwith(scores[DIRECT]).items():
            detail = "" if name == DIRECT else f"correlation with MIMLSVM: {correlation:.2f}"
            yield Result(f"{name}, {file}", "accuracy", right[name].mean(), detail=detail)
    by_repeat = 100 * pd.concat(accuracies).groupby(level="repeat").mean()
    for name, rival, least in ("MIMLSVM", DIRECT, None), ("SVC", POOLED, 0):
        leads = (by_repeat["SubCod"] - by_repeat[rival]).to_numpy()
        detail = f"by repeat: {leads.round(1)}"
        yield Result("SubCod", f"points ahead of {name}", leads.mean(), least, detail=detail)


def held_out_scores(data: datasets.Dataset) -> pd.DataFrame:
    """Each bag's lead of class 1 over class 0, by repeat and bag, with a column for each method."""
    y, parts = np.asarray(data.y_true), []
    means = np.array([np.mean(bag, axis=0) for bag in data.X])
    splits = RepeatedKFold(n_splits=10, n_repeats=REPEATS, random_state=0).split(y)
    for number, (train, test) in enumerate(splits):
        bags, new = ([data.X[bag] for bag in part] for part in (train, test))
        direct = MIMLSVM().fit(bags, y[train]).decision_function(new)
        scaler, model = BagScaler().fit(bags), SubCod().fit(bags, y[train])
        pooled = make_pipeline(StandardScaler(), SVC()).fit(means[train], y[train])
        scores = {
            DIRECT: direct[:, 1] - direct[:, 0],
            POOLED: pooled.decision_function(means[test]),
            "SubCod": model.decision_function(new),
            "SubCod, out of fold": out_of_fold(
                model, scaler.transform(bags), y[train], scaler.transform(new)
            ),
            "SubCod, paper": SubCod(form="paper").fit(bags, y[train]).decision_function(new),
        }
        index = pd.MultiIndex.from_product([[number // 10], test], names=["repeat", "bag"])
        parts.append(pd.DataFrame(scores, index))
    return pd.concat(parts).sort_index()


def out_of_fold(model: SubCod, scaled: Any, y: Indices, new: Any) -> Floats:
    """The scores if the classifier had learned from bags that the learner had not seen."""
    labels = model.concepts_.astype(np.int64)
    unseen = np.empty(labels.shape)
    for train, test in StratifiedKFold(5, shuffle=True, random_state=0).split(labels, y):
        learner = clone(model.estimator_).fit([scaled[bag] for bag in train], labels[train])
        unseen[test] = learner.decision_function([scaled[bag] for bag in test])
    # A label that is constant in a fold gets a huge score there.
    classifier = LogisticRegression(max_iter=1000).fit(unseen.clip(-3, 3), y)
    return classifier.decision_function(model.estimator_.decision_function(new))
