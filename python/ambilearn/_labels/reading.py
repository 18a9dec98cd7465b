"""Every form in which labels arrive, read into a rows x labels matrix and its classes."""

import warnings
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from sklearn.exceptions import DataConversionWarning

from .._utils.types import Array, Mask, MatrixLike
from .forms import (
    Labels,
    as_values,
    class_array,
    members_of,
    read_labels,
    read_sets,
    refuse_repeats,
)


def encode_labels(
    labels: Iterable[Any], *, separator: str = "|", classes: Iterable[Any] | None = None
) -> pd.DataFrame:
    """Turn sets of labels, or strings such as ``"cat|dog"``, into a label matrix.

    Parameters
    ----------
    labels : iterable of length n_rows
        For each row a set, list or tuple of labels, one label, or a string of names. Spaces
        around a name are dropped. None, NaN and a blank string give a row with no label.
    separator : str, default="|"
        What stands between two names in a string.
    classes : iterable, optional
        The columns, in order; a label outside them is an error. By default the sorted labels.

    Returns
    -------
    DataFrame of bool, shape (n_rows, n_labels)
        One column a label. A Series keeps its index.

    Examples
    --------
    >>> encode_labels(["cat|dog", "dog"])
         cat   dog
    0   True  True
    1  False  True
    """
    if isinstance(labels, str | pd.DataFrame):
        raise ValueError("labels must hold one entry a row: pass a list or a single column.")
    if not separator:
        raise ValueError("separator must not be empty.")
    found = read_sets([members_of(entry, separator) for entry in labels], "labels")
    present, columns = found.present, found.classes
    if classes is not None:
        columns = class_array(list(classes), "classes")
        refuse_repeats(columns, "classes")
        outside = np.flatnonzero(label_positions(found.classes, columns) < 0)
        if outside.size:
            row, column = np.argwhere(present[:, outside])[0]
            raise ValueError(
                f"labels has {found.classes[outside].tolist()[column]!r} in row {row}, which is "
                "not in classes. Add it to classes, or leave classes out."
            )
        present = _take_columns(present, label_positions(columns, found.classes))
    index = labels.index if isinstance(labels, pd.Series) else None
    return pd.DataFrame(present, index=index, columns=columns)


def read_candidates(
    Y: MatrixLike, n_rows: int | None, *, classes: Array | None = None, name: str = "Y"
) -> tuple[Mask, Array]:
    """Return the C-contiguous rows x labels mask of candidates, and the classes.

    `Y` is a 0/1, boolean or -1/+1 matrix (dense, sparse or a DataFrame), a sequence of sets, or a
    label vector or single column, which means one candidate a row. `n_rows=None` skips the check
    of its length.

    With `classes`, the mask has exactly those columns, matched by name, or by position for a bare
    matrix. Labels outside `classes` are dropped, so a row whose candidates the model never saw
    comes back all False: any prediction for it is wrong.
    """
    values = as_values(Y, name)
    if values.ndim == 2 and values.shape[1] == 1 and not _is_one_class_frame(values):
        warnings.warn(
            "A column-vector y was passed when a 1d array was expected. It is read as one "
            "candidate a row; pass a vector, such as y.ravel(), to say so.",
            DataConversionWarning,
            stacklevel=3,
        )
        values = np.asarray(values)[:, 0]
    labels = read_labels(values, n_rows, name)
    if labels.unknown is not None:
        raise ValueError(
            f"{name} has NaN in row {labels.unknown.any(axis=1).argmax()}. Mark every label that "
            "the row might have as a candidate."
        )
    has_candidate = labels.present.any(axis=1)
    if not has_candidate.all():
        square = labels.present.shape[0] == labels.present.shape[1]
        transposed = square and labels.present.any(axis=0).all()
        raise ValueError(
            f"{name} has an empty candidate set in row {has_candidate.argmin()}. Drop the row, or "
            "mark every label as a candidate if nothing is known about it."
            + (f" If {name} is transposed (labels x rows), pass {name}.T." if transposed else "")
        )
    labels = _align(labels, classes, name)
    return np.ascontiguousarray(labels.present), labels.classes


def read_assignments(
    Y: MatrixLike,
    n_rows: int | None,
    *,
    classes: Array | None = None,
    allow_unknown: bool = False,
    name: str = "Y",
) -> tuple[Array, Array]:
    """Return a new C-contiguous float32 rows x labels matrix of 0 and 1, and the classes.

    `Y` takes the forms of `read_candidates`, but rows may be empty and a single column is one
    label. A vector gives one column a class. NaN, for unknown, needs `allow_unknown`.

    With `classes`, the matrix has exactly those columns: other labels are dropped, and a class
    that `Y` does not mention is 0.
    """
    labels = read_labels(as_values(Y, name), n_rows, name)
    if labels.unknown is not None and not allow_unknown:
        raise ValueError(
            f"{name} has NaN in row {labels.unknown.any(axis=1).argmax()}, and this method needs "
            "every label to be known. Fill in or drop such rows, or use EMC or SLRM, which accept "
            "unknown labels."
        )
    labels = _align(labels, classes, name)
    matrix = labels.present.astype(np.float32, order="C")
    if labels.unknown is not None:
        matrix[labels.unknown] = np.nan
    return matrix, labels.classes


def _is_one_class_frame(values: Array | pd.DataFrame) -> bool:
    """Whether this is what `encode_labels` gives for rows that all have the same label."""
    if not isinstance(values, pd.DataFrame):
        return False
    return values.dtypes.iloc[0] == np.bool_ and bool(values.to_numpy().all())


def label_positions(wanted: Array, available: Array) -> Array:
    """Where each wanted label stands among the available ones, or -1."""
    places = {label: place for place, label in enumerate(available.tolist())}
    return np.array([places.get(label, -1) for label in wanted.tolist()], dtype=np.intp)


def _take_columns(mask: Mask, positions: Array) -> Mask:
    """The columns at `positions`; -1 gives a column of False."""
    return np.pad(mask, ((0, 0), (0, 1))).take(positions, axis=1)


def _align(labels: Labels, classes: Array | None, name: str) -> Labels:
    if classes is None:
        if not labels.classes.size:
            raise ValueError(f"{name} has no label in any row.")
        return labels
    classes = np.asarray(classes)
    width = len(labels.classes)
    if not labels.named:
        if width != len(classes):
            raise ValueError(
                f"{name} has {width} label columns, but the model has {len(classes)} classes. "
                "Pass one column a class, or a DataFrame whose columns name them."
            )
        return labels._replace(classes=classes)
    if width and isinstance(labels.classes[0], str) != isinstance(classes[0], str):
        raise ValueError(
            f"{name} has labels such as {labels.classes.tolist()[0]!r}, but the model's classes "
            f"are such as {classes.tolist()[0]!r}. Name the labels as they were named in fit."
        )
    positions = label_positions(classes, labels.classes)
    unknown = None if labels.unknown is None else _take_columns(labels.unknown, positions)
    return Labels(_take_columns(labels.present, positions), classes, True, unknown)
