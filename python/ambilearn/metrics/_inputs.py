"""Bringing the truth and a model's output to the same columns."""

import numpy as np
import pandas as pd

from .._labels.classes import ClassIndex
from .._labels.forms import as_pandas, as_values, has_named_columns
from .._utils.frames import to_pandas
from .._utils.types import Array, MatrixLike, is_sparse


def has_names(labels: MatrixLike) -> bool:
    """Whether `labels` says which label is which, unlike a matrix with positions only."""
    if isinstance(labels := as_pandas(labels), pd.DataFrame):
        return has_named_columns(labels)
    return not is_sparse(labels) and as_values(labels, "truth").ndim == 1


def match_by_name(truth: MatrixLike, n_labels: int, output: MatrixLike) -> bool:
    """Whether the `n_labels` labels of `truth` are looked up among the output's columns.

    A bare output with one column for each is what a model fitted on such labels gives, so labels
    such as 1, 2, 3 are then its columns in order, and not column numbers.
    """
    bare = not isinstance(output := as_pandas(output), pd.DataFrame) and np.ndim(output) == 2
    return has_names(truth) and not (bare and np.shape(output)[1] == n_labels)


def read_scores(scores: MatrixLike, n_rows: int) -> tuple[Array, Array]:
    """Return a rows x labels matrix of floats without NaN, and the labels of its columns."""
    scores = to_pandas(scores)
    matrix = np.asarray(scores.toarray() if is_sparse(scores) else scores)
    if matrix.dtype.kind != "f":
        matrix = matrix.astype(np.float64)
    if matrix.ndim != 2 or len(matrix) != n_rows:
        raise ValueError(
            f"scores must have one row per sample ({n_rows}) and one column per label, but its "
            f"shape is {matrix.shape}."
        )
    if (undefined := np.isnan(matrix).any(axis=1)).any():
        raise ValueError(f"scores has NaN in row {undefined.argmax()}, which cannot be ranked.")
    named = isinstance(scores, pd.DataFrame)
    return matrix, np.array(scores.columns.tolist()) if named else np.arange(matrix.shape[1])


def match_columns(
    truth: Array, classes: Array, output: Array, output_classes: Array, *, named: bool, fill: float
) -> tuple[Array, Array]:
    """Give both matrices the output's columns, followed by the labels that only the truth has.

    The output is `fill` for those. A label that only the output has is absent in the truth.
    Columns match by position unless the truth is `named` in the same way as the output.
    """
    alike = named and (classes.dtype.kind == "U") == (output_classes.dtype.kind == "U")
    if not alike:
        if truth.shape != output.shape:
            raise ValueError(
                f"truth has {truth.shape[1]} labels, but the output has {output.shape[1]}. Give "
                "both the same columns, or name the columns of both in DataFrames."
            )
        return truth, output
    if np.array_equal(classes, output_classes):
        return truth, output
    unseen = np.flatnonzero(ClassIndex(output_classes).positions(classes) < 0)
    columns = np.concatenate([ClassIndex(classes).positions(output_classes), unseen])
    return (
        np.pad(truth, ((0, 0), (0, 1))).take(columns, axis=1),  # -1 takes the zero column
        np.pad(output, ((0, 0), (0, len(unseen))), constant_values=fill),
    )
