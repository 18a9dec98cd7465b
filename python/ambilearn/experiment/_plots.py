"""Plots of comparisons, models and labels. Each returns a matplotlib Figure."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from .._labels.reading import read_assignments
from .._utils.types import MatrixLike
from .._utils.wrappers import innermost
from ._report import plots, summary_plots
from ._result import Comparison
from ._run.models import movements_of

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def plot_scores(result: Comparison) -> "Figure":
    """Plot each method's mean and standard deviation over folds, with a panel for each case."""
    return summary_plots.draw_scores(result.summary, result.measure)


def plot_critical_difference(result: Comparison) -> "Figure":
    """Plot the mean ranks over all cases. A bar joins methods that are not shown to differ."""
    if np.isnan(result.ranking.p_value):
        raise ValueError(
            "Run compare with two methods or more on two data sets or more to plot their ranks. "
            + " ".join(result.ranking.notes)
        )
    return summary_plots.draw_ranks(result.ranking)


def plot_ambiguity(result: Comparison) -> "Figure":
    """Plot a comparison's measure against `p`, `r`, `epsilon` or the share of dropped labels.

    There is a line for each method, and a panel for each data set and value of the other settings.
    Bars show one standard deviation over folds.
    """
    if not (panels := plots.ambiguity_panels(result.summary, result.scores)):
        raise ValueError("Run compare with several values in candidates or drop to plot them.")
    return plots.draw_lines(panels, result.measure)


def plot_sensitivity(result: Comparison) -> "Figure":
    """Plot a comparison's measure against each swept parameter, with a line for each data set.

    A point is the mean over the settings, and over the values of any other swept parameter.
    """
    if not (panels := plots.sensitivity_panels(result.summary, result._details.sweeps)):
        raise ValueError("Run compare with a sweep over several values to plot their effect.")
    return plots.draw_lines(panels, result.measure)


def plot_convergence(models: Any) -> "Figure":
    """Plot how far the confidences moved in each round, for a fitted model or a dict of them."""
    if not isinstance(models, Mapping):
        models = {type(innermost(models)).__name__: models}
    lines = {}
    for name, model in models.items():
        if (movements := movements_of(model)) is None:
            raise ValueError(
                f"{name} records no rounds. Pass a fitted iterative model, like PLSRD."
            )
        lines[str(name)] = movements.tolist()
    return plots.draw_convergence({"": lines})


def plot_confidence(confidence: MatrixLike, correct: MatrixLike) -> "Figure":
    """Plot the share of correct labels against their confidence, in up to ten groups of rows.

    Both arguments have one value per row, such as ``model.label_distributions_.max(axis=1)`` and
    ``model.transduction_ == y_true``.
    """
    confidence, correct = np.asarray(confidence), np.asarray(correct)
    if confidence.ndim != 1 or confidence.shape != correct.shape or not len(correct):
        raise ValueError("confidence and correct must be vectors of the same length.")
    return plots.draw_confidence({"": {"": [confidence, correct]}})


def plot_cooccurrence(Y: MatrixLike) -> "Figure":
    """Plot, for each of the 25 commonest labels, the share of its rows that have each other one."""
    matrix, classes = read_assignments(Y, None, allow_unknown=True)
    return plots.draw_cooccurrence({"": plots.cooccurrence(matrix, classes.tolist())})
