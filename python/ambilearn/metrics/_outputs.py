"""What a measure needs of a fitted estimator. Each matrix comes with its columns named."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from .._blocks import outside
from .._utils.types import Array, MatrixLike, is_sparse
from ._partial import as_confidences


def predictions(estimator: Any, X: MatrixLike) -> Any:
    """A vector of labels, or a 0/1 frame."""
    output = estimator.predict(X)
    return np.asarray(output) if np.ndim(output) == 1 else _named(estimator, output)


def scores(estimator: Any, X: MatrixLike) -> pd.DataFrame:
    """Values that rank the labels."""
    return _named(estimator, outside.scores(estimator, X))


def confidences(estimator: Any, X: MatrixLike) -> pd.DataFrame:
    """Probabilities, or else weights that stand in for them."""
    if hasattr(estimator, "predict_proba"):
        return _named(estimator, outside.probabilities(estimator, X))
    return _named(estimator, as_confidences(outside.scores(estimator, X)))


def classes_of(estimator: Any, width: int) -> Array | None:
    """The labels of `width` columns; scikit-learn's multi-output models keep no such vector."""
    classes = getattr(estimator, "classes_", None)
    return classes if isinstance(classes, np.ndarray) and classes.shape == (width,) else None


def _named(estimator: Any, output: MatrixLike) -> pd.DataFrame:
    matrix = output.toarray() if is_sparse(output) else np.asarray(output)
    matrix = matrix.reshape(len(matrix), -1)
    return pd.DataFrame(matrix, columns=classes_of(estimator, matrix.shape[1]), copy=False)


def _scores_if_any(estimator: Any, X: MatrixLike) -> pd.DataFrame | None:
    graded = hasattr(estimator, "decision_function") or hasattr(estimator, "predict_proba")
    return scores(estimator, X) if graded else None


OUTPUTS: dict[str, Callable[[Any, MatrixLike], Any]] = {
    "predictions": predictions,
    "scores": scores,
    "scores if any": _scores_if_any,
    "confidences": confidences,
}
