"""Fitting one model on one split, and measuring it. The truth is read only after the fit."""

from typing import Any

import numpy as np
from sklearn.base import clone

from ... import metrics
from ..._utils.types import Array, Indices
from .models import innermost, task_of
from .problem import Labels, Split, as_dense, columns_of, take

LOWER_IS_BETTER = metrics.LOWER_IS_BETTER | {"fit_seconds"}
MULTI_LABEL_MEASURES = (
    "average_precision",
    "hamming_loss",
    "one_error",
    "coverage",
    "ranking_loss",
    "auc",
)
SINGLE_LABEL_MEASURES = ("accuracy", "candidate_coverage", "disambiguation_accuracy")


def fit_fold(model: Any, X: Any, labels: Labels, split: Split) -> Any:
    given = labels.given
    if given.ndim == 1 and task_of(model) in ("multilabel", "miml"):
        given = labels.matrix  # keeps the column of a class that this fold lacks
    fitted = clone(model)
    fitted.fit(take(X, split[0]), take(given, split[0]))
    return fitted


def measure_fold(fitted: Any, X: Any, labels: Labels, split: Split) -> dict[str, float]:
    """The model's output shows its kind: one label a row, or a 0/1 matrix."""
    rows = take(X, split[1])
    output = as_dense(fitted.predict(rows))
    if output.ndim == 1:
        return _single_label(fitted, columns_of(output, labels.classes), labels, split)
    truth = (labels.matrix if labels.truth is None else labels.truth)[split[1]]
    scores = _scores(fitted, rows, output)
    return {
        name: float(getattr(metrics, name)(truth, output if name == "hamming_loss" else scores))
        for name in MULTI_LABEL_MEASURES
    }


def disambiguation_hits(fitted: Any, labels: Labels, train: Indices) -> Array | None:
    """For each training row 1 if its chosen label is true, 0 if not, and NaN if nobody knows."""
    chosen = getattr(innermost(fitted), "transduction_", None)
    if chosen is None or labels.truth is None or len(chosen) != len(train):
        return None
    return _hits(labels.truth[train], columns_of(chosen, labels.classes))


def _single_label(fitted: Any, columns: Indices, labels: Labels, split: Split) -> dict[str, float]:
    train, test = split
    # The best that a model can do without looking at the features.
    constant = np.full(len(test), np.nansum(labels.matrix[train], axis=0).argmax())
    hits: dict[str, Array | None] = {}
    if labels.truth is not None:
        hits["accuracy"] = _hits(labels.truth[test], columns)
        hits["disambiguation_accuracy"] = disambiguation_hits(fitted, labels, train)
    hits["candidate_coverage"] = _hits(labels.matrix[test], columns)
    hits["constant_coverage"] = _hits(labels.matrix[test], constant)
    return {
        name: float(np.nanmean(values, dtype=np.float64))
        for name, values in hits.items()
        if values is not None and not np.isnan(values).all()
    }


def _hits(matrix: Array, columns: Indices) -> Array:
    hits = np.where(columns >= 0, matrix[np.arange(len(columns)), columns], 0.0)
    return np.where(np.isnan(matrix).all(axis=1), np.nan, hits)


def _scores(fitted: Any, rows: Any, output: Array) -> Array:
    if hasattr(fitted, "decision_function"):
        return np.asarray(fitted.decision_function(rows))
    if not hasattr(fitted, "predict_proba"):
        return output
    scores = fitted.predict_proba(rows)
    if not isinstance(scores, list):
        return np.asarray(scores)
    # scikit-learn's multi-output classifiers give one array a label, with a column a value seen.
    return np.column_stack(
        [part @ (values == 1) for part, values in zip(scores, fitted.classes_, strict=True)]
    )
