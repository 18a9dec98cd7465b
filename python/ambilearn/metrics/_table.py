"""The one table of measures, which scorers, folds and reports read."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from . import _multilabel, _partial
from ._outputs import confidences, predictions, scores


@dataclass(frozen=True)
class Measure:
    """What there is to know about a measure."""

    function: Callable[..., float]
    output: Callable[[Any, Any], Any]
    label_sets: bool
    lower_is_better: bool = False
    needs_truth: bool = False
    usual: bool = True


MEASURES = {
    measure.function.__name__: measure
    for measure in [
        Measure(_partial.accuracy, predictions, label_sets=False, needs_truth=True),
        Measure(_partial.candidate_coverage, predictions, label_sets=False),
        Measure(_partial.approximate_accuracy, confidences, label_sets=False, usual=False),
        Measure(_multilabel.average_precision, scores, label_sets=True),
        Measure(_multilabel.hamming_loss, predictions, label_sets=True, lower_is_better=True),
        Measure(_multilabel.one_error, scores, label_sets=True, lower_is_better=True),
        Measure(_multilabel.coverage, scores, label_sets=True, lower_is_better=True),
        Measure(_multilabel.ranking_loss, scores, label_sets=True, lower_is_better=True),
        Measure(_multilabel.auc, scores, label_sets=True),
        Measure(_multilabel.precision_at_k, scores, label_sets=True, usual=False),
        Measure(_multilabel.tail_recall, scores, label_sets=True, usual=False),
    ]
}
LOWER_IS_BETTER = frozenset(name for name, measure in MEASURES.items() if measure.lower_is_better)
