"""What a run needs of a data set: features, labels to fit on, labels to score on, and splits."""

from dataclasses import dataclass
from numbers import Integral
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.model_selection import GroupKFold, KFold

from ..._labels.reading import read_assignments
from ..._utils.types import Array, Indices, MatrixLike
from ...base import Task
from ...datasets import Dataset
from .models import is_table

Split: TypeAlias = tuple[Indices, Indices]


@dataclass(frozen=True)
class Labels:
    """Both matrices are rows x classes, of 0, 1 and NaN for unknown."""

    given: Any  # what `fit` receives: a vector, a matrix or a DataFrame
    matrix: Array
    classes: Array
    truth: Array | None


@dataclass(frozen=True)
class Problem:
    X: Any
    labels: Labels
    splits: list[Split]


def from_arrays(
    X: MatrixLike,
    Y: MatrixLike,
    y_true: MatrixLike,
    groups: MatrixLike,
    cv: Any,
    seed: int | None,
    task: Task | None,
) -> Problem:
    if not (task and task.label_sets):
        Y = _column_as_vector(Y)
    X = X.tocsr() if hasattr(X, "tocsr") else X
    n_rows = X.shape[0] if hasattr(X, "shape") else len(X)
    matrix, classes = read_assignments(Y, n_rows, allow_unknown=True)
    given: Any = as_dense(Y)
    truth = None if y_true is None else _read_truth(y_true, n_rows, classes)
    if isinstance(Y, pd.DataFrame):
        given = Y
    elif given.ndim == 1 and _holds_sets(given):
        given = pd.DataFrame(matrix == 1, columns=classes)
    elif given.ndim == 1 and truth is None:
        truth = matrix  # one label a row leaves nothing ambiguous
    splits = _split(cv, X, matrix, groups, seed)
    return Problem(X, Labels(given, matrix, classes, truth), splits)


def from_dataset(data: Dataset, cv: Any, seed: int | None) -> Problem:
    """Labels go by column here, so that the names of a test part can be matched first."""
    if isinstance(cv, str) and cv == "auto":
        cv = 10 if data.test is None else "stored"
    if isinstance(cv, str) and cv == "stored":
        if data.test is not None:
            return _with_test_part(data, data.test)
        if data.folds is None:
            raise ValueError(
                "The data stores neither folds nor a test part. Give a number of folds."
            )
        cv = data.folds
    labels = _labels_of(data.task, _matrix_of(data), _truth_of(data))
    return Problem(data.X, labels, _split(cv, data.X, labels.matrix, data.groups, seed))


def as_dense(values: MatrixLike) -> Array:
    return np.asarray(values.toarray() if hasattr(values, "toarray") else values)


def take(values: Any, rows: Indices) -> Any:
    """Rows of an array, a sparse matrix, a DataFrame or a sequence of bags."""
    if hasattr(values, "iloc"):
        return values.iloc[rows]
    return values[rows] if hasattr(values, "shape") else [values[row] for row in rows]


def columns_of(labels: MatrixLike, classes: Array) -> Indices:
    """The column of each label, or -1. Numbers that fit only as columns are taken as columns."""
    values = np.asarray(labels)
    columns: Indices = pd.Index(classes).get_indexer(pd.Index(values))
    numbered = values.dtype.kind in "iu" and np.all((values >= 0) & (values < len(classes)))
    if numbered and (columns < 0).any():
        columns = values.astype(np.intp)
    return columns


def _column_as_vector(labels: MatrixLike) -> MatrixLike:
    """A single column holds one label a row, unless it is `encode_labels` of a single class."""
    if labels is None or not (hasattr(labels, "shape") or _is_list_of_rows(labels)):
        return labels
    values = as_dense(labels)
    if values.ndim != 2 or values.shape[1] != 1:
        return labels
    one_class = isinstance(labels, pd.DataFrame) and values.dtype == bool and values.all()
    return labels if one_class else values[:, 0]


def _is_list_of_rows(labels: MatrixLike) -> bool:
    return all(isinstance(row, list | tuple) and len(row) == 1 for row in labels)


def _holds_sets(vector: Array) -> bool:
    return any(isinstance(entry, set | frozenset | list | tuple) for entry in vector)


def _read_truth(y_true: MatrixLike, n_rows: int, classes: Array) -> Array:
    y_true = _column_as_vector(y_true) if len(classes) > 1 else y_true
    values = np.asarray(y_true)
    if values.ndim != 1 or _holds_sets(values):
        read = read_assignments(y_true, n_rows, classes=classes, allow_unknown=True, name="y_true")
        return read[0]
    if len(y_true) != n_rows:
        raise ValueError(f"y_true has {len(y_true)} rows, but there are {n_rows} samples.")
    columns = columns_of(y_true, classes)
    # A name may be missing from every candidate set. A bare matrix has no names to miss.
    bare = classes.tolist() == list(range(len(classes)))
    if (columns < 0).all() or (((columns < 0) & ~pd.isna(values)).any() and bare):
        row = int(columns.argmin())
        raise ValueError(
            f"y_true has {values.tolist()[row]!r} in row {row}, which is not a label of "
            f"Y. Give Y's column names, or column numbers from 0 to {len(classes) - 1}."
        )
    truth: Array = (columns[:, None] == np.arange(len(classes))).astype(np.float32)
    truth[pd.isna(values)] = np.nan
    return truth


def is_unambiguous(data: Dataset) -> bool:
    """Whether each row has exactly one label, where one is wanted."""
    return not Task(data.task).label_sets and bool((_matrix_of(data).sum(axis=1) == 1).all())


def _matrix_of(data: Dataset) -> Array:
    return read_assignments(data.Y, None, allow_unknown=True)[0]


def _truth_of(data: Dataset) -> Array | None:
    if data.y_true is None:
        return _matrix_of(data) if is_unambiguous(data) else None
    return _read_truth(data.y_true, np.shape(data.Y)[0], np.arange(np.shape(data.Y)[1]))


def _labels_of(task: str, Y: Array, truth: Array | None) -> Labels:
    given = Y.argmax(axis=1) if Task(task).one_label else Y
    return Labels(given, Y, np.arange(Y.shape[1]), truth)


def _with_test_part(train: Dataset, test: Dataset) -> Problem:
    """Stack the parts. A label that only the test part has gets a column too."""
    names = list(dict.fromkeys([*train.label_names, *test.label_names]))

    def stack(first: Array, second: Array) -> Array:
        stacked = np.zeros((len(first) + len(second), len(names)), dtype=np.float32)
        stacked[: len(first), : first.shape[1]] = first
        stacked[len(first) :, pd.Index(names).get_indexer(pd.Index(test.label_names))] = second
        stacked[np.isnan(stacked[:, : first.shape[1]]).all(axis=1)] = np.nan  # unlabelled
        return stacked

    Y, truth = _matrix_of(train), None
    if (test_truth := _truth_of(test)) is not None:
        known = _truth_of(train)
        truth = stack(np.full_like(Y, np.nan) if known is None else known, test_truth)
    labels = _labels_of(train.task, stack(Y, _matrix_of(test)), truth)
    rows = np.arange(len(labels.matrix))
    split = (rows[: len(Y)], rows[len(Y) :])
    return Problem(_stack_features(train, test), labels, [split])


def _stack_features(*parts: Dataset) -> Any:
    tabular = any(is_table(part.X) for part in parts)  # blanks may be in one part alone
    train, test = (part.feature_frame if tabular else part.X for part in parts)
    first, second = (X[0] if isinstance(X, list) else X for X in (train, test))
    if isinstance(train, list) != isinstance(test, list) or first.shape[1] != second.shape[1]:
        raise ValueError(
            f"The test data has {second.shape[1]} features and the training data "
            f"{first.shape[1]}. Both need the same columns, and both must be rows or both bags."
        )
    if isinstance(train, list):
        return train + test
    if isinstance(train, pd.DataFrame):
        return pd.concat([train, test], ignore_index=True)
    if sparse.issparse(train) or sparse.issparse(test):
        return sparse.vstack([sparse.csr_array(train), sparse.csr_array(test)], format="csr")
    return np.vstack([train, test])


def _split(cv: Any, X: Any, Y: Array, groups: MatrixLike, seed: int | None) -> list[Split]:
    n_rows = len(Y)
    if groups is not None:
        if np.shape(groups) != (n_rows,):
            raise ValueError(
                f"groups has shape {np.shape(groups)}, but there are {n_rows} samples."
            )
        groups = pd.factorize(np.asarray(groups), use_na_sentinel=False)[0]
    if isinstance(cv, Integral):
        units, count = ("rows", n_rows) if groups is None else ("groups", groups.max() + 1)
        if not 2 <= int(cv) <= count:
            raise ValueError(f"Cannot make {cv} folds of {count} {units}: give from 2 to {count}.")
        cv = (KFold if groups is None else GroupKFold)(int(cv), shuffle=True, random_state=seed)
    if isinstance(cv, str) or not (hasattr(cv, "split") or np.iterable(cv)):
        raise ValueError(
            "cv must be a number of folds, a splitter, (train, test) pairs or, for a Dataset, "
            f'"stored" or "auto"; not {cv!r}.'
        )
    rows = np.arange(n_rows)
    target = Y.argmax(axis=1) if (Y.sum(axis=1) == 1).all() else Y  # stratifying needs a vector
    pairs = cv.split(X, target, groups) if hasattr(cv, "split") else cv
    splits = [(rows[train], rows[test]) for train, test in pairs]
    if not splits or not all(len(part) for split in splits for part in split):
        raise ValueError("cv must give at least one split, each with training and test rows.")
    for fold, (train, test) in enumerate(splits):
        if (both := np.intersect1d(train, test)).size:
            raise ValueError(
                f"cv has row {both[0]} in both the training and the test part of fold {fold}. "
                "If these are 0/1 masks, convert them to bool."
            )
    return splits
