"""Measures in the papers' conventions, as ``f(truth, output)`` and as scorers."""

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
