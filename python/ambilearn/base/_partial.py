"""The contract of every partial-label estimator. A method supplies `_fit`, which sets `model_`."""

from typing import Any, Self

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.utils import gen_batches

from .._labels.reading import read_candidates
from .._utils.progress import Report, progress_bar
from .._utils.types import Array, Floats, Indices, Mask, MatrixLike
from ._model import Model, all_or_nothing, dense_rows

# Rows scaled and scored at once, which bounds the memory of a prediction.
_PREDICTION_BLOCK = 65_536
# Confidences closer than this differ by a solver's rounding, and count as tied.
_TIE = 1e-9


class PartialLabelModel(ClassifierMixin, Model):
    """Base of the partial-label estimators."""

    task = "partial"

    # The fitted function: a `State` whose `predict` scores scaled rows.
    model_: Any

    def _fit(self, X: Floats, candidates: Mask, report: Report) -> Floats:
        """Learn from scaled rows, and return their confidences: rows of sum 1 over candidates."""
        raise NotImplementedError

    def _score_rows(self, X: Floats) -> Floats:
        """Return one column of scores a class, for scaled rows."""
        scores: Floats = self.model_.predict(X)
        return scores

    @all_or_nothing
    def fit(self, X: MatrixLike, y: MatrixLike) -> Self:
        """Learn from rows and their candidate labels.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_rows, n_features)
        y : label matrix of shape (n_rows, n_classes), sequence of sets, or label vector
            The candidates of each row. A label vector means one candidate a row.
        """
        self._check_parameters()
        rows = self._read_features(X, fitting=True)
        candidates, self.classes_ = read_candidates(y, len(rows))
        with progress_bar(type(self).__name__, show=getattr(self, "verbose", False)) as report:
            self.label_distributions_ = self._fit(self._fit_scaling(rows), candidates, report)
        self.transduction_ = self.classes_[best_label(self.label_distributions_, candidates)]
        self.seen_classes_ = candidates.any(axis=0)
        return self

    def decision_function(self, X: MatrixLike) -> Floats:
        """Return a score for each class; for two classes, the second's lead over the first."""
        scores = self._class_scores(X)
        return scores[:, 1] - scores[:, 0] if scores.shape[1] == 2 else scores

    def predict(self, X: MatrixLike) -> Array:
        """Return the best class of each row. Ties go to the first of `classes_`."""
        best = self._class_scores(X).argmax(axis=1)
        labels: Array = self.classes_[best]
        return labels

    def disambiguate(self, X: MatrixLike, Y: MatrixLike) -> Array:
        """Return the best class of each row among that row's candidates `Y`."""
        scores = self._class_scores(X)
        candidates, _ = read_candidates(Y, len(scores), classes=self.classes_)
        if not (known := candidates.any(axis=1)).all():
            raise ValueError(
                f"No candidate in row {known.argmin()} of Y is a class that the model knows. "
                "Check the spelling, or fit again with examples of that class."
            )
        labels: Array = self.classes_[np.where(candidates, scores, -np.inf).argmax(axis=1)]
        return labels

    def score(self, X: MatrixLike, y: MatrixLike, sample_weight: MatrixLike = None) -> float:
        """Return the share of predictions inside the candidates `y`: accuracy, for true labels."""
        best = self._class_scores(X).argmax(axis=1)
        candidates, _ = read_candidates(y, len(best), classes=self.classes_)
        return float(np.average(candidates[np.arange(len(best)), best], weights=sample_weight))

    def _class_scores(self, X: MatrixLike) -> Floats:
        rows = self._read_features(X, fitting=False, keep_sparse=True)
        scores = np.empty((rows.shape[0], len(self.classes_)))
        for block in gen_batches(len(scores), _PREDICTION_BLOCK):
            scores[block] = self._score_rows(self.scaler_.transform(dense_rows(rows[block])))
        # A class that was nobody's candidate is never the answer, whatever the method makes of it.
        if not (seen := self.seen_classes_).all():
            lowest = scores[:, seen].min(axis=1, keepdims=True)
            scores[:, ~seen] = np.minimum(scores[:, ~seen], np.nextafter(lowest, -np.inf))
        return scores


class ProbabilisticModel(PartialLabelModel):
    """Base of the estimators whose scores are probabilities."""

    def predict_proba(self, X: MatrixLike) -> Floats:
        """Return each class's probability; 0 for a class that was nobody's candidate."""
        return np.clip(self._class_scores(X), 0, 1)


def best_label(confidences: Floats, candidates: Mask) -> Indices:
    """Return each row's likeliest candidate; ties, up to rounding, go to the lowest index."""
    allowed = np.where(candidates, confidences, -np.inf)
    best: Indices = (allowed >= allowed.max(axis=1, keepdims=True) - _TIE).argmax(axis=1)
    return best


def uniform_confidences(candidates: Mask) -> Floats:
    """Spread each row's confidence evenly over its candidates."""
    uniform: Floats = candidates / candidates.sum(axis=1, keepdims=True)
    return uniform
