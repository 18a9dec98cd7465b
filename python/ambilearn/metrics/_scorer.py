"""The measures as scorers for scikit-learn's model selection."""

from collections.abc import Callable
from dataclasses import dataclass
from inspect import signature
from typing import Any

import numpy as np

from .._labels.reading import label_positions
from .._utils.types import MatrixLike
from ._inputs import has_names
from ._outputs import classes_of
from ._table import MEASURES, Measure


def scorer(name: str, **options: Any) -> Callable[[Any, MatrixLike, MatrixLike], float]:
    """Return a measure as a function of ``(estimator, X, y)``, for ``scoring=``.

    Greater is better, as scikit-learn requires, so the measures in `LOWER_IS_BETTER` are negated.
    Named labels are matched with the estimator's ``classes_``; a label that it never saw is never
    predicted and ranks last.

    Parameters
    ----------
    name : str
        The name of a measure in this module.
    **options
        The measure's own arguments, such as ``k=3``.

    Examples
    --------
    >>> from sklearn.dummy import DummyClassifier
    >>> model = DummyClassifier().fit([[0], [1], [2]], ["cat", "cat", "dog"])
    >>> scorer("candidate_coverage")(model, [[0], [1]], [{"cat", "dog"}, {"dog"}])
    0.5
    """
    if name not in MEASURES:
        raise ValueError(f"There is no measure {name!r}. Choose from {', '.join(MEASURES)}.")
    signature(MEASURES[name].function).bind(None, None, **options)  # fail now, not in every fold
    return Scorer(MEASURES[name], options)


@dataclass(frozen=True, eq=False)
class Scorer:
    measure: Measure
    options: dict[str, Any]

    def __call__(self, estimator: Any, X: MatrixLike, y: MatrixLike) -> float:
        output = self.measure.output(estimator, X)
        # A matrix without names knows a class by its column.
        numbered = np.ndim(output) == 1 and not has_names(y)
        if numbered and (classes := classes_of(estimator, np.shape(y)[1])) is not None:
            output = label_positions(output, classes)
        value = self.measure.function(y, output, **self.options)
        return -value if self.measure.lower_is_better else value
