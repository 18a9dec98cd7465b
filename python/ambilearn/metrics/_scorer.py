"""The measures as scorers for scikit-learn's model selection."""

from collections.abc import Callable
from dataclasses import dataclass
from inspect import signature
from typing import Any

import numpy as np
import pandas as pd

from .._labels.reading import label_positions
from .._utils.types import Array, MatrixLike, is_sparse
from . import _multilabel, _partial
from ._inputs import has_names

LOWER_IS_BETTER = frozenset({"coverage", "hamming_loss", "one_error", "ranking_loss"})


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
    if name not in _MEASURES:
        raise ValueError(f"There is no measure {name!r}. Choose from {', '.join(_MEASURES)}.")
    signature(_MEASURES[name][0]).bind(None, None, **options)  # fail now, not in every fold
    return _Scorer(name, options)


@dataclass(frozen=True, eq=False)
class _Scorer:
    name: str
    options: dict[str, Any]

    def __call__(self, estimator: Any, X: MatrixLike, y: MatrixLike) -> float:
        measure, output = _MEASURES[self.name]
        value = measure(y, output(estimator, X, y), **self.options)
        return -value if self.name in LOWER_IS_BETTER else value


def _classes(estimator: Any, width: int) -> Array | None:
    """The labels of `width` columns; scikit-learn's multi-output models keep no such vector."""
    classes = getattr(estimator, "classes_", None)
    return classes if isinstance(classes, np.ndarray) and classes.shape == (width,) else None


def _named(estimator: Any, output: MatrixLike) -> pd.DataFrame:
    matrix = output.toarray() if is_sparse(output) else np.asarray(output)
    matrix = matrix.reshape(len(matrix), -1)
    return pd.DataFrame(matrix, columns=_classes(estimator, matrix.shape[1]), copy=False)


def _predicted_class(estimator: Any, X: MatrixLike, y: MatrixLike) -> Array:
    predictions = np.asarray(estimator.predict(X))
    if not has_names(y) and (classes := _classes(estimator, np.shape(y)[1])) is not None:
        return label_positions(predictions, classes)
    return predictions


def _predicted_labels(estimator: Any, X: MatrixLike, y: MatrixLike) -> MatrixLike:
    predictions = estimator.predict(X)
    return predictions if np.ndim(predictions) == 1 else _named(estimator, predictions)


def _scores(estimator: Any, X: MatrixLike, y: MatrixLike) -> pd.DataFrame:
    if hasattr(estimator, "decision_function"):
        scores = estimator.decision_function(X)
        if np.ndim(scores) == 1 and _classes(estimator, 2) is not None:
            scores = np.column_stack([-scores, scores])
        return _named(estimator, scores)
    scores = estimator.predict_proba(X)
    if isinstance(scores, list):  # a multi-output model: one matrix a label
        pairs = zip(scores, estimator.classes_, strict=True)
        scores = np.column_stack([shares @ (classes == 1) for shares, classes in pairs])
    return _named(estimator, scores)


def _confidences(estimator: Any, X: MatrixLike, y: MatrixLike) -> pd.DataFrame:
    if hasattr(estimator, "predict_proba"):
        return _named(estimator, estimator.predict_proba(X))
    if hasattr(estimator, "decision_function"):
        return _named(estimator, _partial.as_confidences(_scores(estimator, X, y).to_numpy()))
    return _named(estimator, np.asarray(estimator.predict(X))[:, None] == estimator.classes_)


_MEASURES: dict[str, tuple[Callable[..., float], Callable[..., MatrixLike]]] = {
    "accuracy": (_partial.accuracy, _predicted_class),
    "candidate_coverage": (_partial.candidate_coverage, _predicted_class),
    "approximate_accuracy": (_partial.approximate_accuracy, _confidences),
    "hamming_loss": (_multilabel.hamming_loss, _predicted_labels),
    "one_error": (_multilabel.one_error, _scores),
    "coverage": (_multilabel.coverage, _scores),
    "ranking_loss": (_multilabel.ranking_loss, _scores),
    "average_precision": (_multilabel.average_precision, _scores),
    "auc": (_multilabel.auc, _scores),
    "precision_at_k": (_multilabel.precision_at_k, _scores),
    "tail_recall": (_multilabel.tail_recall, _scores),
}
