"""Cross-validation, comparisons with significance tests, and their plots and reports."""

from ._compare import compare
from ._evaluate import evaluate, split_per_class
from ._plots import (
    plot_ambiguity,
    plot_confidence,
    plot_convergence,
    plot_cooccurrence,
    plot_critical_difference,
    plot_scores,
    plot_sensitivity,
)
from ._result import Comparison
from ._splits import IterativeStratifiedKFold
from ._tuning import Tuned

__all__ = [
    "Comparison",
    "IterativeStratifiedKFold",
    "Tuned",
    "compare",
    "evaluate",
    "plot_ambiguity",
    "plot_confidence",
    "plot_convergence",
    "plot_cooccurrence",
    "plot_critical_difference",
    "plot_scores",
    "plot_sensitivity",
    "split_per_class",
]
