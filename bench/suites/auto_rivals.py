"""AutoMultiLabel beside extra trees and logistic regression, with unknown and with false labels.

It tests on a third of the rows. Tox21 is given as TF-IDF of character n-grams, and 17% of its
labels are unknown. In yeastBP, 7% of the given tags are false. The rivals are 100 extra trees, and
logistic regression with C = 10 on TF-IDF; their suspects are the given tags with the lowest scores.
The defaults were chosen with these sets in view. No method finds many of yeastBP's false tags, and
the gaps between them there are little more than noise.
"""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pandas as pd
from scipy import io, sparse
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.feature_extraction.text import TfidfTransformer, TfidfVectorizer
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import KFold

from ambilearn import metrics
from ambilearn._blocks.outside import logistic_regression
from ambilearn._utils.types import Floats
from ambilearn.multilabel import AutoMultiLabel

from ..data import data_path
from ..timing import Result

SLOW = True
FOLDS = KFold(3, shuffle=True, random_state=0)


def trees(X: Any, Y: Floats, new: Any) -> Floats:
    """100 extra trees. On 0 and 1, squared error splits as Gini does, in far less memory."""
    forest = ExtraTreesRegressor(max_features="sqrt", random_state=0)
    if not np.isnan(Y).any():
        return np.asarray(forest.fit(X, Y).predict(new))
    return each_label(lambda rows, y: forest.fit(rows, y).predict(new), X, Y)


def logistic(X: Any, Y: Floats, new: Any) -> Floats:
    """One logistic regression for each label, with C = 10, on TF-IDF rows."""
    model = logistic_regression(10, solver="liblinear")
    return each_label(lambda rows, y: model.fit(rows, y).predict_proba(new)[:, 1], X, Y)


def each_label(fit: Callable[[Any, Floats], Any], X: Any, Y: Floats) -> Floats:
    return np.column_stack([fit(X[~np.isnan(y)], y[~np.isnan(y)]) for y in Y.T])


def ahead(subject: str, measure: str, ours: float, rivals: dict[str, float]) -> Result:
    detail = ", ".join(f"{name} {value:.3f}" for name, value in rivals.items())
    return Result(subject, measure, ours, round(max(rivals.values()), 4), detail=detail)


def tox21() -> Iterator[Result]:
    table = pd.read_csv(data_path("multilabel/tox21.csv"))
    Y = table.drop(columns=["mol_id", "smiles"]).to_numpy(float)
    train, test = next(FOLDS.split(Y))
    words = TfidfVectorizer(analyzer="char", ngram_range=(1, 4), lowercase=False, min_df=2)
    X, new = words.fit_transform(table["smiles"][train]), words.transform(table["smiles"][test])

    def auc(scores: Floats) -> float:
        columns = zip(Y[test].T, scores.T, ~np.isnan(Y[test].T), strict=True)
        return float(np.mean([roc_auc_score(y[known], s[known]) for y, s, known in columns]))

    ours = auc(AutoMultiLabel().fit(X, Y[train]).decision_function(new))
    rivals = {rival.__name__: auc(rival(X, Y[train], new)) for rival in (trees, logistic)}
    yield ahead("Tox21", "mean AUC", ours, rivals)


def yeast_bp() -> Iterator[Result]:
    file = io.loadmat(data_path("multilabel/mat/yeastBP.mat"))
    X = sparse.csr_matrix(file["data"], dtype=float)
    given, truth = (file[name].T.astype(float) for name in ("partial_labels", "target"))
    train, test = next(FOLDS.split(X))
    tags, false = given[test], (given - truth)[test]
    precisions, suspects, top = {}, {}, int(false.sum())
    for rival, rows in (trees, X), (logistic, TfidfTransformer().fit_transform(X)):
        scores = rival(rows[train], given[train], rows[test])
        precisions[rival.__name__] = metrics.average_precision(truth[test], scores)
        lowest = np.argsort(scores[tags == 1], kind="stable")[:top]
        suspects[rival.__name__] = false[tags == 1][lowest].mean()
    model = AutoMultiLabel().fit(X[train], given[train])
    yield ahead("yeastBP", "average precision", model.score(X[test], truth[test]), precisions)
    found = model.suspect(X[test], tags, top=top)
    ours = false[found["row"], found["label"]].mean()
    yield ahead("yeastBP", "precision of suspect", ours, suspects)


def run() -> Iterator[Result]:
    yield from tox21()
    yield from yeast_bp()
