"""The peers of AutoVote. Each returns the labels of the voted rows, and those of the new rows."""

import warnings
from typing import Any

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, KFold, cross_val_predict
from sklearn.preprocessing import StandardScaler

from ambilearn._utils.types import Array, is_sparse
from ambilearn.votes import MajorityVote

from ..vote_data import VoteSet, voted_rows


class Peers:
    """They end in a logistic regression, whose C suits the majority vote best in three folds."""

    def __init__(self, data: VoteSet) -> None:
        voted = voted_rows(data)
        self._X, self._new_X = data.X[voted], data.new_X
        if not is_sparse(data.X):
            scaler = StandardScaler().fit(self._X)
            self._X, self._new_X = scaler.transform(self._X), scaler.transform(self._new_X)
        majority = MajorityVote().fit(None, data.votes[voted])
        self._classes = majority.classes_
        self._majority = self._classes.searchsorted(majority.transduction_)
        codes = {
            source: pd.Index(self._classes).get_indexer(column)
            for source, column in data.votes[voted].items()
        }
        self._votes = pd.DataFrame(codes).where(lambda table: table >= 0)
        self._folds = KFold(3, shuffle=True, random_state=0)
        grid = {"C": [0.01, 0.1, 1, 10, 100]}
        search = GridSearchCV(
            LogisticRegression(max_iter=1000), grid, scoring=_log_likelihood, cv=self._folds
        )
        self._learner = search.fit(self._X, self._majority).best_estimator_

    def majority(self) -> tuple[Array, Array]:
        return self._finish(self._majority)

    def crowdlab(self) -> tuple[Array, Array]:
        from cleanlab.multiannotator import get_label_quality_multiannotator

        chances = np.zeros((len(self._majority), len(self._classes)))
        chances[:, np.unique(self._majority)] = cross_val_predict(
            self._learner, self._X, self._majority, cv=self._folds, method="predict_proba"
        )
        with warnings.catch_warnings(action="ignore"):  # of rules that overlap with no other
            found = get_label_quality_multiannotator(
                self._votes,
                chances,
                return_detailed_quality=False,
                return_annotator_stats=False,
                verbose=False,
            )
        return self._finish(found["label_quality"]["consensus_label"].to_numpy(int))

    def dawid_skene(self) -> tuple[Array, Array]:
        from crowdkit.aggregation import DawidSkene

        codes = self._votes.to_numpy()
        rows, sources = np.nonzero(~np.isnan(codes))
        labels = codes[rows, sources].astype(int)
        long = pd.DataFrame({"task": rows, "worker": sources, "label": labels})
        return self._finish(DawidSkene().fit_predict(long).sort_index().to_numpy(int))

    def _finish(self, codes: Array) -> tuple[Array, Array]:
        if (codes == codes[0]).all():
            return self._classes[codes], np.full(self._new_X.shape[0], self._classes[codes[0]])
        return self._classes[codes], self._classes[
            self._learner.fit(self._X, codes).predict(self._new_X)
        ]


def _log_likelihood(model: Any, X: Any, codes: Array) -> float:
    """Unlike scikit-learn's log loss, it allows a fold to lack a rare class."""
    chances = (model.predict_proba(X) * (model.classes_ == codes[:, None])).sum(axis=1)
    return float(np.log(chances + 1e-9).mean())
