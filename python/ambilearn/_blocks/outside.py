"""Outside estimators: their scores and probabilities, whichever methods they offer."""

from typing import Any

import numpy as np
from sklearn.linear_model import LogisticRegression

from .._utils.types import Floats, MatrixLike, is_sparse


def probabilities(estimator: Any, X: MatrixLike) -> Floats:
    """Return `predict_proba` as one matrix, with a column for each class or label."""
    found = estimator.predict_proba(X)
    if isinstance(found, list):  # a multi-output model: for each label, a column for each value
        pairs = zip(found, estimator.classes_, strict=True)
        found = np.column_stack([table @ (values == 1) for table, values in pairs])
    return _floats(found)


def scores(estimator: Any, X: MatrixLike, classes: Any = None) -> Floats:
    """Return a column for each class or label: decision values, probabilities, or else 0 and 1.

    `classes` serves for an estimator that keeps no `classes_`.
    """
    classes = getattr(estimator, "classes_", classes)
    if hasattr(estimator, "decision_function"):
        found = _floats(estimator.decision_function(X))
        if found.ndim == 1 and classes is not None and len(classes) == 2:
            return np.column_stack([-found, found]) / 2
        return found.reshape(len(found), -1)
    if hasattr(estimator, "predict_proba"):
        return probabilities(estimator, X)
    found = estimator.predict(X)
    return _floats(found if np.ndim(found) == 2 else np.asarray(found)[:, None] == classes)


def margins(estimator: Any, X: MatrixLike) -> Floats:
    """Return the lead of a binary classifier's second class over its first."""
    found = scores(estimator, X, (0, 1))
    return found[:, 1] - found[:, 0]


def label_margins(estimator: Any, X: MatrixLike) -> Floats:
    """Return a multi-label model's scores, shifted so that above 0 means present."""
    found = scores(estimator, X)
    return found if hasattr(estimator, "decision_function") else 2 * found - 1


def _floats(values: MatrixLike) -> Floats:
    return np.asarray(values.toarray() if is_sparse(values) else values, np.float64)


def logistic_regression(C: float, max_iter: int = 100, **settings: Any) -> LogisticRegression:
    """scikit-learn 1.10 replaces the parameter C by alpha, which is 1 / C."""
    model = LogisticRegression(max_iter=max_iter, **settings)
    return model.set_params(**{"alpha": 1 / C} if "alpha" in model.get_params() else {"C": C})
