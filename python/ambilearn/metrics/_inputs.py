"""Bringing the truth and a model's output to the same columns."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import pandas as pd

from .._labels.classes import ClassIndex, take_columns
from .._labels.forms import as_pandas, as_values, has_named_columns
from .._utils.frames import to_pandas
from .._utils.types import Array, MatrixLike, is_sparse


def has_names(labels: MatrixLike) -> bool:
    """Whether `labels` says which label is which, unlike a matrix with positions only."""
    if isinstance(labels := as_pandas(labels), pd.DataFrame):
        return has_named_columns(labels)
    return not is_sparse(labels) and as_values(labels, "truth").ndim == 1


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
    truth: MatrixLike,
    output: MatrixLike,
    read_truth: Callable[[MatrixLike], tuple[Array, Array]],
    read_output: Callable[[MatrixLike, int], tuple[Array, Array]],
    fill: float,
) -> tuple[Array, Array]:
    """Read both into the output's columns, followed by the labels that only the truth has.

    The output is `fill` for those. A label that only the output has is absent in the truth.
    Columns match by position unless the truth is named in the same way as the output.
    """
    matrix, classes = read_truth(truth)
    values, columns = read_output(output, len(matrix))
    # A bare output with one column for each label is what a model fitted on them gives, so labels
    # such as 1, 2, 3 are then its columns in order, and not column numbers.
    bare = not isinstance(output := as_pandas(output), pd.DataFrame) and np.ndim(output) == 2
    by_position = not has_names(truth) or (bare and np.shape(output)[1] == len(classes))
    if by_position or (classes.dtype.kind == "U") != (columns.dtype.kind == "U"):
        check_widths(len(classes), len(columns))
        return matrix, values
    if np.array_equal(classes, columns):
        return matrix, values
    every, _ = ClassIndex(columns).extended(classes, exact=True)
    padded = np.pad(values, ((0, 0), (0, len(every) - len(columns))), constant_values=fill)
    return spread_truth(matrix, classes, every), padded


def spread(matrix: Array, own: Array, labels: Iterable[Any], fill: float) -> Array:
    """From the columns `own` to those of `labels`. A new one is `fill`."""
    return take_columns(matrix, ClassIndex(own).positions(labels), fill)


def spread_truth(matrix: Array, own: Array, labels: Iterable[Any]) -> Array:
    """A new label is absent, except from a row of which nothing is known."""
    wide = spread(matrix, own, labels, 0)
    if matrix.dtype != bool:
        wide[np.isnan(matrix).all(axis=1)] = np.nan
    return wide


def check_widths(of_truth: int, of_output: int) -> None:
    if of_truth != of_output:
        raise ValueError(
            f"truth has {of_truth} labels, but the output has {of_output}. Give both the same "
            "columns, or name the columns of both in DataFrames."
        )
