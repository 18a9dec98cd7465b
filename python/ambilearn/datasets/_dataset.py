"""The record that `load` returns."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from .._labels.reading import label_positions
from .._utils.types import Array, Indices, MatrixLike, is_sparse
from ..base import Task

TASKS = tuple(Task)
BAG_TASKS = tuple(task for task in Task if task.bags)
SINGLE_LABEL_TASKS = tuple(task for task in Task if task.one_label)


class _TaskField:
    """A field that is set by a task's name, and holds the `Task`."""

    def __get__(self, data: object, owner: type | None = None) -> Task:
        return Task.PARTIAL if data is None else Task(vars(data)["task"])

    def __set__(self, data: object, name: str) -> None:
        vars(data)["task"] = Task(name)


@dataclass(eq=False, repr=False)
class Dataset:
    """Features, labels and what else a file says about its rows.

    Attributes
    ----------
    X : array, CSR array, DataFrame, or a list of bags
        From `load`, a DataFrame (or a list of them) means that there are categories or blank
        cells, so that a `TableEncoder` must come before the estimator.
    Y : array of shape (n_rows, n_labels)
        From `load`, float32: 1 for a candidate or an assigned label, NaN for unknown.
    task : {"partial", "multilabel", "miml", "multi-instance", "multiclass", "mipl"}
        Held as a `base.Task`, which is equal to its name.
    label_names, feature_names : list
        By default a DataFrame's columns, or else "0", "1", ... and "x1", "x2", ...
    y_true : array of shape (n_rows,) or None
        Each row's true label, as a column index of `Y`. Label names are turned into those.
    ids, groups : arrays of shape (n_rows,) or None
        Each row's identifier, and the group that cross-validation must keep together.
    folds : list of (train, test) index arrays, or None
    test : Dataset or None
        The test part of a file that holds two.
    notes : list of str
        What was read and assumed, warnings included.
    """

    X: MatrixLike
    Y: MatrixLike
    task: _TaskField = _TaskField()
    label_names: list[Any] = field(default_factory=list)
    y_true: Indices | None = None
    feature_names: list[str] = field(default_factory=list)
    ids: Array | None = None
    groups: Array | None = None
    folds: list[tuple[Indices, Indices]] | None = None
    test: "Dataset | None" = None
    notes: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        if np.ndim(self.Y) != 2:
            raise ValueError("Y must be a rows x labels matrix: see datasets.encode_labels.")
        if len(self.label_names) == 0:
            named = isinstance(self.Y, pd.DataFrame)
            self.label_names = list(self.Y if named else map(str, range(np.shape(self.Y)[1])))
        if self.y_true is not None and np.ndim(self.y_true) == 1:
            self.y_true = _as_columns(np.asarray(self.y_true), self.label_names)
        if len(self.feature_names) == 0:
            rows = self.X[0] if self.task.bags else self.X
            named = isinstance(rows, pd.DataFrame)
            self.feature_names = list(map(str, rows)) if named else numbered(np.shape(rows)[1])

    @property
    def label_frame(self) -> pd.DataFrame:
        """`Y` with `label_names` as its columns: a model fitted on it predicts names."""
        matrix = self.Y.toarray() if is_sparse(self.Y) else np.asarray(self.Y)
        return pd.DataFrame(matrix, columns=self.label_names)

    @property
    def feature_frame(self) -> MatrixLike:
        """`X`, or each bag, with `feature_names` as its columns. Sparse `X` stays as it is."""
        columns = pd.Index(self.feature_names)

        def named(rows: MatrixLike) -> MatrixLike:
            if is_sparse(rows) or isinstance(rows, pd.DataFrame):
                return rows
            return pd.DataFrame(rows, columns=columns)

        return [named(bag) for bag in self.X] if self.task.bags else named(self.X)

    def __repr__(self) -> str:
        return (
            f"<Dataset: {self.task}, {np.shape(self.Y)[0]} "
            f"{'bags' if self.task.bags else 'rows'}, "
            f"{len(self.feature_names)} features, {len(self.label_names)} labels>"
        )


def _as_columns(truth: Array, label_names: list[Any]) -> Indices:
    """Values that can be column indices stay so; others may be the labels' names."""
    if truth.dtype.kind in "iu" and ((truth >= 0) & (truth < len(label_names))).all():
        return truth
    columns = label_positions(truth, np.array(label_names, dtype=object))
    return columns if (columns >= 0).all() else truth


def numbered(n_features: int) -> list[str]:
    """Names for the features of a file that has none."""
    return [f"x{number}" for number in range(1, n_features + 1)]
