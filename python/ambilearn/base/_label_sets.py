"""What the multi-label and MIML families share: the decision rule, the score and the tags."""

from typing import Any

import numpy as np
from sklearn.base import ClassifierMixin

from .._utils.types import Array, Floats, Indices, MatrixLike
from ..metrics import scorer
from ._model import Model
from ._rules import flag


class LabelSetModel(ClassifierMixin, Model):
    """Base of the estimators that predict a set of labels.

    A subclass sets `classes_` in `fit`, takes the parameter `at_least_one`, and has a
    `decision_function` that is above 0 where a label is present.
    """

    _rules = {"at_least_one": flag}  # noqa: RUF012

    at_least_one: bool
    classes_: Array

    def decision_function(self, X: MatrixLike) -> Floats:
        """Return a score for each sample and label; above 0 means present."""
        raise NotImplementedError

    def predict(self, X: MatrixLike) -> Indices:
        """Return a 0/1 matrix of shape (n_samples, n_labels), with columns as in `classes_`.

        With `at_least_one`, a sample that would get no label gets its best one (the T-criterion).
        """
        scores = self.decision_function(X)
        present = (scores > 0).astype(np.int64)
        if self.at_least_one:
            present[np.arange(len(scores)), scores.argmax(axis=1)] = 1
        return present

    def score(self, X: MatrixLike, Y: MatrixLike) -> float:
        """Return the average precision of the label ranking; named labels are matched by name."""
        return float(scorer("average_precision")(self, X, Y))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = True
        tags.target_tags.multi_output = True
        tags.target_tags.single_output = False
        return tags
