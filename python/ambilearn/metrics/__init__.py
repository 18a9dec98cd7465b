"""Measures in the papers' conventions, as ``f(truth, output)`` and as scorers."""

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
from ._table import LOWER_IS_BETTER

__all__ = [
    "LOWER_IS_BETTER",
    "accuracy",
    "approximate_accuracy",
    "auc",
    "average_precision",
    "candidate_coverage",
    "coverage",
    "hamming_loss",
    "one_error",
    "precision_at_k",
    "ranking_loss",
    "scorer",
    "tail_recall",
]
