"""What a measure needs of a fitted estimator. Each matrix comes with its columns named."""

from typing import Any

import numpy as np
import pandas as pd

from .._utils.types import Array, MatrixLike, is_sparse
from ._partial import as_confidences


def predictions(estimator: Any, X: MatrixLike) -> MatrixLike:
    """A vector of labels, or a 0/1 frame."""
    output = estimator.predict(X)
    return np.asarray(output) if np.ndim(output) == 1 else _named(estimator, output)


def scores(estimator: Any, X: MatrixLike) -> pd.DataFrame:
    """Values that rank the labels."""
    if hasattr(estimator, "decision_function"):
        values = estimator.decision_function(X)
        if np.ndim(values) == 1 and classes_of(estimator, 2) is not None:
            values = np.column_stack([-values, values])
    elif not hasattr(estimator, "predict_proba"):
        values = estimator.predict(X)
        values = np.asarray(values)[:, None] == estimator.classes_ if values.ndim == 1 else values
    elif isinstance(values := estimator.predict_proba(X), list):  # one matrix for each label
        pairs = zip(values, estimator.classes_, strict=True)
        values = np.column_stack([shares @ (classes == 1) for shares, classes in pairs])
    return _named(estimator, values)


def confidences(estimator: Any, X: MatrixLike) -> pd.DataFrame:
    """Probabilities, or else weights that stand in for them."""
    if hasattr(estimator, "predict_proba"):
        return _named(estimator, estimator.predict_proba(X))
    return _named(estimator, as_confidences(scores(estimator, X).to_numpy(np.float64)))


def classes_of(estimator: Any, width: int) -> Array | None:
    """The labels of `width` columns; scikit-learn's multi-output models keep no such vector."""
    classes = getattr(estimator, "classes_", None)
    return classes if isinstance(classes, np.ndarray) and classes.shape == (width,) else None


def _named(estimator: Any, output: MatrixLike) -> pd.DataFrame:
    matrix = output.toarray() if is_sparse(output) else np.asarray(output)
    matrix = matrix.reshape(len(matrix), -1)
    return pd.DataFrame(matrix, columns=classes_of(estimator, matrix.shape[1]), copy=False)
