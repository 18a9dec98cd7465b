"""Measures in the papers' conventions, as ``f(truth, output)`` and as scorers.

`MEASURES` holds a `Measure` for each name. `LOWER_IS_BETTER` is the set of `hamming_loss`,
`one_error`, `coverage` and `ranking_loss`.

Named labels are matched by name with the output's columns, or with an estimator's `classes_`. A
bare matrix is matched by position, in a DataFrame's order or else sorted.

NaN in the truth is unknown, and is skipped. If nothing is left to score, the result is NaN with a
warning. NaN in the scores is an error.

Without `predict_proba`, the scorer of `approximate_accuracy` takes as a label's confidence the
amount by which its `decision_function` exceeds the row's mean.
"""

from ._classes import auc_macro, f1_macro, f1_micro, per_class
from ._multilabel import (
    auc,
    average_precision,
    coverage,
    hamming_loss,
    one_error,
    precision_at_k,
    ranking_loss,
    tail_recall,
)
from ._partial import accuracy, approximate_accuracy, candidate_coverage
from ._scorer import scorer
from ._table import LOWER_IS_BETTER, MEASURES, Measure

__all__ = [
    "LOWER_IS_BETTER",
    "MEASURES",
    "Measure",
    "accuracy",
    "approximate_accuracy",
    "auc",
    "auc_macro",
    "average_precision",
    "candidate_coverage",
    "coverage",
    "f1_macro",
    "f1_micro",
    "hamming_loss",
    "one_error",
    "per_class",
    "precision_at_k",
    "ranking_loss",
    "scorer",
    "tail_recall",
]
