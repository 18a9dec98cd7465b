"""The frame of every multi-label estimator: read and scale, fit, and predict block by block."""

from collections.abc import Iterator
from typing import Any, ClassVar, Self

import numpy as np

from .._labels.reading import read_assignments
from .._utils.memory import require_memory
from .._utils.types import Floats, MatrixLike
from ._label_sets import LabelSetModel
from ._model import all_or_nothing, dense_rows

BLOCK_ROWS = 4096


def row_blocks(n_rows: int) -> Iterator[slice]:
    """Cut the rows into runs that are long enough for BLAS and short enough to copy."""
    # Not scikit-learn's gen_batches, which refuses zero rows.
    return (slice(first, first + BLOCK_ROWS) for first in range(0, n_rows, BLOCK_ROWS))


class MultiLabelModel(LabelSetModel):
    """Base of the multi-label estimators, which supply `_fit` and `_decide`."""

    task = "multilabel"
    # Whether Y may hold NaN.
    _accepts_unknown: ClassVar[bool] = False

    @all_or_nothing
    def fit(self, X: MatrixLike, Y: MatrixLike) -> Self:
        """Learn from rows and their labels.

        Parameters
        ----------
        X : array-like, sparse matrix or DataFrame of shape (n_rows, n_features)
        Y : label matrix of shape (n_rows, n_labels), or a sequence of sets
            0/1, boolean or -1/+1; dense, sparse, or a DataFrame whose columns name the labels.
            `EMC` and `SLRM` also take NaN for unknown.
        """
        self._check_parameters()
        rows = self._read_features(X, fitting=True, keep_sparse=True)
        labels, classes = read_assignments(Y, rows.shape[0], allow_unknown=self._accepts_unknown)
        if self._accepts_unknown:
            _check_something_is_known(labels)
        self._fit(self._scale_training_rows(rows), labels)
        self.classes_ = classes
        return self

    def decision_function(self, X: MatrixLike) -> Floats:
        """Return scores of shape (n_rows, n_labels); above 0 means present."""
        rows = self._read_features(X, fitting=False, keep_sparse=True)
        shape = (rows.shape[0], len(self.classes_))
        require_memory(8 * shape[0] * shape[1], "The table of scores", "Pass X in parts.")
        scores = np.empty(shape)
        for block in row_blocks(len(scores)):
            scores[block] = self._decide(self._scale_new_rows(rows[block]))
        return scores

    def _fit(self, rows: Floats, labels: Floats) -> None:
        """Learn from scaled rows and a float32 0/1 matrix; both are the method's to overwrite."""
        raise NotImplementedError

    def _decide(self, rows: Floats) -> Floats:
        """Score one block of scaled rows."""
        raise NotImplementedError

    def _scale_training_rows(self, rows: Any) -> Any:
        return self._fit_scaling(dense_rows(rows))

    def _scale_new_rows(self, rows: Any) -> Any:
        return self.scaler_.transform(dense_rows(rows))


def _check_something_is_known(labels: Floats) -> None:
    unknown = np.isnan(labels)
    if unknown.all():
        raise ValueError("Y is NaN throughout. At least one row needs a known label.")
    if not (labels == 0).any() and unknown[~unknown.all(axis=1)].any():
        raise ValueError(
            "Y holds only 1 and NaN, so nothing tells its labels apart. Write a label that was not "
            "given as 0: this method allows that a 0 may be a missing label."
        )
