"""Every form in which labels arrive, read into a rows x labels matrix and its classes."""

from collections.abc import Iterable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn.exceptions import DataConversionWarning

from .._utils.frames import to_pandas
from .._utils.note import Note, Place
from .._utils.types import Array, Mask, MatrixLike
from .._utils.warn import warn_user
from .annotations import Annotations
from .cells import read_cells
from .classes import ClassIndex, take_columns
from .forms import Labels, as_values, class_array, from_cells, read_labels, refuse_repeats
from .indicators import read_indicators
from .notation import Notation, label_keys
from .notes import Notes, counted, warn_of_data

_COLUMN_VECTOR = Note(
    "column-vector",
    "A column-vector y was passed when a 1d array was expected. It is read as one candidate per "
    "row; pass a vector, such as y.ravel(), to say so.",
)


def encode_labels(
    labels: Iterable[Any],
    *,
    separator: str = "|",
    classes: Iterable[Any] | None = None,
    unlabelled: Any = None,
    match_case: bool | None = None,
) -> pd.DataFrame:
    """Turn sets of labels, or strings such as ``"cat|dog"``, into a label matrix.

    It reads cells as `load` reads a table's, and gives the same warnings.

    Parameters
    ----------
    labels : iterable of length n_rows
        For each row a set, list, tuple or array of labels, the text of one (``"['a', 'b']"``),
        one label, or a string of names. Spaces around a name are dropped. None, NaN and a blank
        string give a row with no label. Lists such as ``[0, 1, 1]`` are rows of a label matrix.
    separator : str, default="|"
        What stands between two names in a string.
    classes : iterable, optional
        The columns, in order; a label outside them is an error. By default the sorted labels.
    unlabelled : label or list of labels, optional
        What stands for "not known", such as -1. Such rows, and blank ones, are NaN throughout.
        With this option `labels` may also be a DataFrame with one 0/1 column for each label.
    match_case : bool, optional
        Whether ``Cat`` and ``cat`` are different labels. By default they are, with a warning.

    Returns
    -------
    DataFrame of shape (n_rows, n_labels)
        One column for each label: bool, or float32 if NaN marks what is not known. A Series keeps
        its index.

    Examples
    --------
    >>> encode_labels(["cat|dog", "dog"])
         cat   dog
    0   True  True
    1  False  True
    >>> encode_labels([0, -1, 1], unlabelled=-1)
         0    1
    0  1.0  0.0
    1  NaN  NaN
    2  0.0  1.0
    """
    labels = to_pandas(labels)
    if isinstance(labels, str) or (isinstance(labels, pd.DataFrame) and unlabelled is None):
        raise ValueError("labels must hold one entry per row: pass a list or a single column.")
    if not separator:
        raise ValueError("separator must not be empty.")
    columns = None if classes is None else class_array(list(classes), "classes")
    known = frozenset(() if columns is None else columns.tolist())
    notes = Notes()
    notation = Notation(
        separator, label_keys(unlabelled), match_case, known, caller="encode_labels"
    )
    found = _encode(labels, notation, notes)
    if columns is not None:
        refuse_repeats(columns, "classes")
        outside = np.flatnonzero(ClassIndex(columns).positions(found.classes) < 0)
        if found.named and (found.present[:, outside]).any():
            row, column = np.argwhere(found.present[:, outside])[0]
            raise ValueError(
                f"labels has {found.classes[outside].tolist()[column]!r} in row {row}, which is "
                "not in classes. Add it to classes, or leave classes out."
            )
        found = _align(found, columns, "labels")
    notes.raise_warnings("labels")
    index = labels.index if isinstance(labels, pd.Series | pd.DataFrame) else None
    matrix = found.present if found.unknown is None and unlabelled is None else _with_nan(found)
    names = found.classes if found.named or columns is not None else None
    return pd.DataFrame(matrix, index=index, columns=names)


def _encode(labels: Iterable[Any], notation: Notation, notes: Notes) -> Labels:
    if isinstance(labels, pd.DataFrame):
        names = labels.columns

        def place(row: int, column: int) -> Place:
            return Place(row, names[column], "Row {row} of column {column!r}")

        answers = labels.to_numpy(dtype=object)
        matrix = read_indicators(answers, notation.unlabelled, notes, place, notation.caller)
        return read_labels(pd.DataFrame(matrix, columns=names), None, "labels")
    cells = read_cells(labels, notation, notes, partial(Place.in_argument, "labels"))
    found = from_cells(cells, "labels")
    if notation.unlabelled and cells.indicators is None:
        return found._replace(
            unknown=np.broadcast_to(cells.unlabelled[:, None], found.present.shape)
        )
    return found


def _with_nan(labels: Labels) -> Array:
    matrix = labels.present.astype(np.float32, order="C")
    if labels.unknown is not None:
        matrix[labels.unknown] = np.nan
    return matrix


def read_candidates(
    Y: MatrixLike, n_rows: int | None, *, classes: Array | None = None, name: str = "Y"
) -> tuple[Mask, Array]:
    """Return the C-contiguous rows x labels mask of candidates, and the classes.

    `Y` is `Annotations`, a 0/1, boolean or -1/+1 matrix (dense, sparse or a DataFrame), a sequence
    of sets, or a label vector or single column, which means one candidate per row. Text is read as
    by `encode_labels`. A row of NaN has every label as a candidate. `n_rows=None` skips the check
    of its length.

    With `classes`, the mask has exactly those columns, matched by name, or by position for a bare
    matrix. Labels outside `classes` are dropped, so a row whose candidates the model never saw
    comes back all False: any prediction for it is wrong.
    """
    values = Y if isinstance(Y, Annotations) else as_values(Y, name)
    if values.shape[1:] == (1,) and not _is_one_class(values):
        warn_user(_COLUMN_VECTOR, DataConversionWarning)
        values = np.asarray(values)[:, 0]
    labels = read_labels(values, n_rows, name, classes)
    unlabelled: Any = np.zeros(len(labels.present), dtype=bool)
    if isinstance(Y, Annotations) and Y.unknown is None:  # whose reader has warned of blank rows
        unlabelled, labels = Y.counts == 0, labels._replace(unknown=None)
    elif labels.unknown is not None and labels.unknown.any():
        unlabelled = labels.unknown.all(axis=1) & labels.present.any()
        if (partly := labels.unknown.any(axis=1) & ~unlabelled).any():
            raise ValueError(
                f"{name} has NaN in row {partly.argmax()}. Mark every label that the row might "
                "have as a candidate, as fillna(1) does."
            )
        note = Note(
            "blank-labels",
            "Labels are blank in {rows} (first {place}): every label is a candidate there.",
            _first(unlabelled),
            rows=counted(unlabelled.sum(), "row"),
        )
        warn_of_data(note, name)
    has_candidate = labels.present.any(axis=1) | unlabelled
    if not has_candidate.all():
        square = labels.present.shape[0] == labels.present.shape[1]
        transposed = square and labels.present.any(axis=0).all()
        raise ValueError(
            f"{name} has an empty candidate set in row {has_candidate.argmin()}. Drop the row, or "
            "mark every label as a candidate if nothing is known about it."
            + (f" If {name} is transposed (labels x rows), pass {name}.T." if transposed else "")
        )
    labels = _align(labels, classes, name)
    if unlabelled.any():
        # Annotations may have a class that only the truth names, which must not reach a fit.
        named = labels.present.any(axis=0)
        only_named = isinstance(Y, Annotations) and classes is None and named.any()
        labels.present[unlabelled] = named if only_named else True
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
    label. A vector gives one column per class. NaN, for unknown, needs `allow_unknown`.

    With `classes`, the matrix has exactly those columns: other labels are dropped, and a class
    that `Y` does not mention is 0.
    """
    values = Y if isinstance(Y, Annotations) else as_values(Y, name)
    labels = read_labels(values, n_rows, name, classes)
    is_vector = isinstance(values, np.ndarray) and values.ndim == 1
    if is_vector and labels.unknown is None and (blank := pd.isna(np.asarray(values))).any():
        note = Note(
            "blank-tags",
            "None or NaN stands in {rows} (first {place}), and is read as having no label. If the "
            'labels are not known there, pass datasets.encode_labels({name}, unlabelled=""); if '
            "there are none, write set().",
            _first(blank),
            rows=counted(blank.sum(), "row"),
            name=name,
        )
        warn_of_data(note, name)
    if labels.unknown is not None and not allow_unknown:
        raise ValueError(
            f"{name} has NaN in row {labels.unknown.any(axis=1).argmax()}, and this method needs "
            "every label to be known. Fill in or drop such rows, or use an automatic learner, "
            "EMC or SLRM, which accept unknown labels."
        )
    labels = _align(labels, classes, name)
    return _with_nan(labels), labels.classes


def _is_one_class(values: Array | pd.DataFrame | Annotations) -> bool:
    """Whether a single column is a matrix, as `encode_labels` gives if all rows have one label."""
    if not isinstance(values, pd.DataFrame):
        return isinstance(values, Annotations)
    return values.dtypes.iloc[0] == np.bool_ and bool(values.to_numpy().all())


def _first(rows: Mask) -> Place:
    return Place(int(rows.argmax()), form="row {row}")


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
                "Pass one column per class, or a DataFrame whose columns name them."
            )
        return labels._replace(classes=classes)
    positions = ClassIndex(classes).columns_in(labels.classes, name)
    unknown = labels.unknown
    if unknown is not None:  # a row without labels says nothing of the other classes either
        unknown = take_columns(unknown, positions) | unknown.all(axis=1, keepdims=True)
    return Labels(take_columns(labels.present, positions), classes, True, unknown)
