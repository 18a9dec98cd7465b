"""Matrices, vectors and sets of labels, each read into the same record."""

import warnings
from collections.abc import Set
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from .._utils.types import Array, Mask, MatrixLike, is_sparse


class Labels(NamedTuple):
    present: Mask
    classes: Array
    named: bool  # False for a bare matrix, whose columns have positions only
    unknown: Mask | None = None


def has_named_columns(frame: pd.DataFrame) -> bool:
    """False for pandas' default columns. Those of `encode_labels` are names, even 0, 1, 2."""
    columns = frame.columns
    return not (isinstance(columns, pd.RangeIndex) and columns.equals(pd.RangeIndex(len(columns))))


def as_values(Y: MatrixLike, name: str) -> Array | pd.DataFrame:
    if Y is None:
        raise ValueError("This estimator requires y to be passed, but the target y is None.")
    if isinstance(Y, pd.DataFrame):
        return Y
    if is_sparse(Y):
        return np.asarray(Y.toarray())
    try:
        values = np.asarray(Y)
    except ValueError as error:
        raise ValueError(
            f"{name} has rows of different lengths. Give each row's labels as a set, or pass the "
            "lists through datasets.encode_labels."
        ) from error
    if values.ndim not in (1, 2):
        raise ValueError(
            f"{name} must be a rows x labels matrix, a vector of labels or a sequence of sets, "
            f"but it has {values.ndim} dimensions."
        )
    # NumPy turns a NaN in a list of strings into the text "nan".
    return np.array(Y, dtype=object) if values.dtype.kind == "U" and type(Y) is list else values


def read_labels(values: Array | pd.DataFrame, n_rows: int | None, name: str) -> Labels:
    if n_rows is not None and len(values) != n_rows:
        transposed = values.ndim == 2 and values.shape[1] == n_rows
        raise ValueError(
            f"{name} has {len(values)} rows, but there are {n_rows} samples. "
            + (
                f"It looks transposed (labels x rows): pass {name}.T."
                if transposed
                else "Their lengths must be equal: give one row of labels a sample."
            )
        )
    if 0 in values.shape:
        raise ValueError(f"{name} is empty: its shape is {values.shape}.")
    if isinstance(values, pd.DataFrame) or values.ndim == 2:
        return _read_matrix(values, name)
    if values.dtype == object and any(isinstance(row, Set | list | tuple) for row in values):
        return read_sets([members_of(row, None) for row in values], name)
    return _read_vector(values, name)


def _read_vector(values: Array, name: str) -> Labels:
    missing = pd.isna(values)
    if missing.any():
        raise ValueError(
            f"{name} has no label (NaN or None) in row {missing.argmax()}. Drop the row, or pass "
            "a rows x labels matrix."
        )
    if values.dtype == object:
        values = class_array(values.tolist(), name)
    if values.dtype.kind in "fc":
        whole = np.isfinite(values) & (values == np.round(values.real))
        if not whole.all():
            raise ValueError(
                f"Unknown label type: continuous. {name} has {values[whole.argmin()]} in row "
                f"{whole.argmin()}, but labels must be names or whole numbers."
            )
    classes, codes = np.unique(values, return_inverse=True)
    if classes.dtype.kind == "U" and (joined := [c for c in classes.tolist() if "|" in c]):
        warnings.warn(
            f"{name} has {joined[0]!r}, which is read as one label. If it means several, pass "
            f"datasets.encode_labels({name}).",
            stacklevel=5,
        )
    return Labels(codes[:, None] == np.arange(len(classes)), classes, named=True)


def members_of(entry: Any, separator: str | None) -> list[Any]:
    if isinstance(entry, str) and separator:
        return [name for part in entry.split(separator) if (name := part.strip())]
    if isinstance(entry, Set | list | tuple | np.ndarray):
        return list(entry)
    return [] if pd.isna(entry) else [entry]


def read_sets(rows: list[list[Any]], name: str) -> Labels:
    members = class_array([label for row in rows for label in row], name)
    owners = np.repeat(np.arange(len(rows)), [len(row) for row in rows])
    if (missing := pd.isna(members)).any():
        raise ValueError(f"{name} has NaN as a label in row {owners[missing.argmax()]}. Remove it.")
    classes, codes = np.unique(members, return_inverse=True)
    present = np.zeros((len(rows), len(classes)), dtype=bool)
    present[owners, codes] = True
    return Labels(present, classes, named=True)


def class_array(labels: list[Any], name: str) -> Array:
    """A plain array of text or of numbers; NumPy alone would turn a mixture into text."""
    kinds = set(map(type, labels))
    if not any(
        all(issubclass(kind, family) for kind in kinds)
        for family in (str, (int, float, np.number, np.bool_))
    ):
        raise ValueError(
            f"Unknown label type: the labels of {name} must be all text or all numbers, but they "
            f"are {', '.join(sorted(kind.__name__ for kind in kinds))}."
        )
    return np.array(labels)


def refuse_repeats(classes: Array, name: str) -> None:
    repeated = classes[pd.Index(classes).duplicated()].tolist()
    if repeated:
        raise ValueError(f"{name} names the label {repeated[0]!r} twice. Merge or rename the two.")


def _read_matrix(values: Array | pd.DataFrame, name: str) -> Labels:
    classes, named = np.arange(values.shape[1]), False
    if isinstance(values, pd.DataFrame):
        named = has_named_columns(values)
        classes = class_array(values.columns.tolist(), name)
        refuse_repeats(classes, name)
    matrix = np.asarray(values)
    if matrix.dtype == bool:
        return Labels(matrix.copy(), classes, named)
    if matrix.dtype.kind not in "iuf":
        try:
            matrix = np.where(pd.isna(matrix), np.nan, matrix).astype(np.float64)
        except (TypeError, ValueError) as error:
            raise ValueError(
                f"{name} must hold 0/1, booleans or -1/+1 ({error}). Turn label names into a "
                "matrix with datasets.encode_labels."
            ) from error
    present, zero = matrix == 1, matrix == 0
    if np.count_nonzero(present) + np.count_nonzero(zero) == matrix.size:
        return Labels(present, classes, named)
    negative, unknown = matrix == -1, np.isnan(matrix)
    if (other := ~(present | zero | negative | unknown)).any():
        row, column = np.argwhere(other)[0]
        raise ValueError(
            f"{name} has {matrix[row, column]} in row {row}, column {column}, but a label matrix "
            "holds 0/1, booleans or -1/+1. Turn lists of labels into a matrix with "
            "datasets.encode_labels."
        )
    if negative.any() and zero.any():
        raise ValueError(
            f"{name} has both -1 (first in row {negative.any(axis=1).argmax()}) and 0 (first in "
            f"row {zero.any(axis=1).argmax()}), so either could mean absent or unknown. Recode it "
            "as 1 for present, 0 for absent and, where the method allows it, NaN for unknown."
        )
    return Labels(present, classes, named, unknown if unknown.any() else None)
