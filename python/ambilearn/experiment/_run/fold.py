"""Fitting one model on one split, and measuring it. The truth is read only after the fit."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pandas as pd
from sklearn.base import clone

from ..._utils.types import Array
from ...metrics._outputs import predictions
from ...metrics._table import MEASURES, Measure
from .models import innermost, movements_of, task_of
from .problem import Labels, Split, columns_of, take

# Plain JSON: "measures", "warnings" and what the report plots, or else "error".
Outcome: TypeAlias = dict[str, Any]
_MOST_PLOTTED_ROWS = 5000


class Job(NamedTuple):
    model: Any
    X: Any
    labels: Labels
    split: Split
    plotted: bool = False


def run_fold(job: Job, *, explain_as: str | None = None) -> Outcome:
    """Fit and measure. With `explain_as`, the fold's name, errors count rows as users do."""
    model, X, labels, (train, _), plotted = job
    given = labels.given
    if given.ndim == 1 and (task := task_of(model)) and task.label_sets:
        given = labels.matrix  # keeps the column of a class that this fold lacks
    fitted, start = clone(model), time.perf_counter()
    with _explained(explain_as, lambda: clone(model).fit(X, given)):
        fitted.fit(take(X, train), take(given, train))
    seconds = time.perf_counter() - start
    with _explained(explain_as, lambda: fitted.predict(X)):
        measures = _measure(fitted, job) | {"fit_seconds": seconds}
    return {"measures": measures} | (_curves(fitted, job) if plotted else {})


@contextmanager
def _explained(fold: str | None, on_all_rows: Callable[[], Any]) -> Iterator[None]:
    """Bad input fails the same step on all rows too, and that message has the user's numbers."""
    try:
        yield
    except ValueError as error:
        if fold is None:
            raise
        try:
            on_all_rows()
        except ValueError as plainer:
            raise plainer from None
        raise ValueError(f"In {fold}: {error}") from error


def _measure(fitted: Any, job: Job) -> dict[str, float]:
    """The model's output shows its kind: one label a row, or a 0/1 matrix."""
    labels, (train, test) = job.labels, job.split
    rows = take(job.X, test)
    output = cache(lambda read: read(fitted, rows))
    if output(predictions).ndim == 2:
        truth = (labels.matrix if labels.truth is None else labels.truth)[test]
        return {
            name: measure.function(truth, output(measure.output).to_numpy())
            for name, measure in MEASURES.items()
            if measure.usual and measure.label_sets
        }
    predicted = columns_of(output(predictions), labels.classes)
    # The best that a model can do without looking at the features.
    constant = np.full(len(test), np.nansum(labels.matrix[train], axis=0).argmax())
    accuracy, coverage = MEASURES["accuracy"], MEASURES["candidate_coverage"]
    values = {
        "accuracy": _one_label(accuracy, labels, test, predicted),
        "disambiguation_accuracy": _one_label(accuracy, labels, train, _chosen(fitted, job)),
        "candidate_coverage": _one_label(coverage, labels, test, predicted),
        "constant_coverage": _one_label(coverage, labels, test, constant),
    }
    return {name: value for name, value in values.items() if value is not None}


def _one_label(measure: Measure, labels: Labels, rows: Array, output: Any) -> float | None:
    """The measure over those of the rows whose labels are known; None if there are none."""
    matrix = labels.truth if measure.needs_truth else labels.matrix
    if matrix is None or output is None or not (known := ~np.isnan(matrix[rows]).all(1)).any():
        return None
    present = matrix[rows[known]] == 1
    present = np.column_stack([present, ~present.any(axis=1)])  # a label that Y does not have
    target = pd.DataFrame(present, columns=np.arange(present.shape[1]))
    return measure.function(target, output[known])


def _chosen(fitted: Any, job: Job) -> Array | None:
    """The column that the method chose for each training row, if it says so."""
    chosen = getattr(innermost(fitted), "transduction_", None)
    complete = chosen is not None and len(chosen) == len(job.split[0])
    return columns_of(chosen, job.labels.classes) if complete else None


def _curves(fitted: Any, job: Job) -> Outcome:
    curves: Outcome = {}
    if (movements := movements_of(fitted)) is not None:
        curves["movements"] = movements.tolist()
    labels, train, chosen = job.labels, job.split[0], _chosen(fitted, job)
    confidences = getattr(innermost(fitted), "label_distributions_", None)
    if not (labels.truth is None or chosen is None or confidences is None):
        hits = labels.truth[train, chosen] * (chosen >= 0)
        rows = np.flatnonzero((labels.matrix[train].sum(axis=1) > 1) & ~np.isnan(hits))
        if (rows := rows[:: 1 + len(rows) // _MOST_PLOTTED_ROWS]).size:
            curves["confidence"] = [np.max(confidences, axis=1)[rows].tolist(), hits[rows].tolist()]
    return curves
