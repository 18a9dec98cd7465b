"""Every form in which labels arrive, read into a rows x labels matrix and its classes."""

from collections.abc import Iterable
from functools import partial
from typing import Any, LiteralString

import numpy as np
import pandas as pd
from sklearn.exceptions import DataConversionWarning

from .._utils.frames import to_pandas
from .._utils.note import Note, Place
from .._utils.types import Array, Mask, MatrixLike
from .._utils.warn import warn_user
from .annotations import Annotations
from .cells import read_cells
from .classes import ClassIndex, refuse_repeats, take_columns
from .forms import as_values, check_shape, class_array, from_cells, is_one_class, read_labels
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
    matrix, names = _encode(labels, notation, notes)
    if columns is not None:
        refuse_repeats(columns, "classes")
        if names is not None:
            outside = ClassIndex(columns).positions(names) < 0
            if (strange := matrix[:, outside] == 1).any():
                row, column = np.argwhere(strange)[0]
                raise ValueError(
                    f"labels has {names[outside].tolist()[column]!r} in row {row}, which is "
                    "not in classes. Add it to classes, or leave classes out."
                )
        matrix, names = _align(matrix, names, columns, "labels")
    notes.raise_warnings("labels")
    index = labels.index if isinstance(labels, pd.Series | pd.DataFrame) else None
    return pd.DataFrame(matrix if unlabelled is None else matrix.astype(np.float32), index, names)


def _encode(labels: Iterable[Any], notation: Notation, notes: Notes) -> tuple[Array, Array | None]:
    if isinstance(labels, pd.DataFrame):
        columns = labels.columns

        def place(row: int, column: int) -> Place:
            return Place(row, columns[column], "Row {row} of column {column!r}")

        answers = labels.to_numpy(dtype=object)
        matrix = read_indicators(answers, notation.unlabelled, notes, place, notation.caller)
        return read_labels(pd.DataFrame(matrix, columns=columns), None, "labels")
    cells = read_cells(labels, notation, notes, partial(Place.in_argument, "labels"))
    matrix, names = from_cells(cells, "labels")
    if notation.unlabelled and cells.indicators is None:
        matrix = np.where(cells.unlabelled[:, None], np.float32(np.nan), matrix)
    return matrix, names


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
    if isinstance(Y, Annotations) and Y.unknown is None:  # whose reader has warned of blank rows
        check_shape(Y.shape, n_rows, name)
        mask, blank = Y.mask, Y.counts == 0
        names: Array | None = Y.classes
    else:
        values = as_values(Y, name)
        if values.shape[1:] == (1,) and not is_one_class(values):
            warn_user(_COLUMN_VECTOR, DataConversionWarning)
            values = np.asarray(values)[:, 0]
        matrix, names = read_labels(values, n_rows, name, classes)
        mask, blank = _without_nan(matrix, name)
    if not (has_candidate := mask.any(axis=1) | blank).all():
        transposed = mask.shape[0] == mask.shape[1] and mask.any(axis=0).all()
        raise ValueError(
            f"{name} has an empty candidate set in row {has_candidate.argmin()}. Drop the row, or "
            "mark every label as a candidate if nothing is known about it."
            + (f" If {name} is transposed (labels x rows), pass {name}.T." if transposed else "")
        )
    mask, names = _align(mask, names, classes, name)
    mask = mask.copy(order="C")
    if blank.any():
        # Annotations may have a class that only the truth names, which must not reach a fit.
        only_named = isinstance(Y, Annotations) and classes is None and mask.any()
        mask[blank] = mask.any(axis=0) if only_named else True
    return mask, names


def _without_nan(matrix: Array, name: str) -> tuple[Mask, Mask]:
    """The candidates, and the rows that are NaN throughout. Any other NaN is refused."""
    if matrix.dtype == bool:
        return matrix, np.zeros(len(matrix), bool)
    mask, unknown = matrix == 1, np.isnan(matrix)
    blank = unknown.all(axis=1) & mask.any()
    if (partly := unknown.any(axis=1) & ~blank).any():
        raise ValueError(
            f"{name} has NaN in row {partly.argmax()}. Mark every label that the row might "
            "have as a candidate, as fillna(1) does."
        )
    template = "Labels are blank in {rows} (first {place}): every label is a candidate there."
    _warn_of_rows("blank-labels", template, blank, name)
    return mask, blank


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
    matrix, names = read_labels(values, n_rows, name, classes)
    if matrix.dtype != bool and not allow_unknown:
        raise ValueError(
            f"{name} has NaN in row {np.isnan(matrix).any(axis=1).argmax()}, and this method needs "
            "every label to be known. Fill in or drop such rows, or use an automatic learner, "
            "EMC or SLRM, which accept unknown labels."
        )
    is_vector = isinstance(values, np.ndarray) and values.ndim == 1
    if is_vector and matrix.dtype == bool and (blank := pd.isna(np.asarray(values))).any():
        template = (
            "None or NaN stands in {rows} (first {place}), and is read as having no label. If the "
            'labels are not known there, pass datasets.encode_labels({name}, unlabelled=""); if '
            "there are none, write set()."
        )
        _warn_of_rows("blank-tags", template, blank, name)
    matrix, names = _align(matrix, names, classes, name)
    return np.ascontiguousarray(matrix, np.float32), names


def _warn_of_rows(code: str, template: LiteralString, rows: Mask, name: str) -> None:
    first, count = Place(int(rows.argmax()), form="row {row}"), counted(rows.sum(), "row")
    warn_of_data(Note(code, template, first, rows=count, name=name), name)


def _align(
    matrix: Array, names: Array | None, classes: Array | None, name: str
) -> tuple[Array, Array]:
    """The columns of `classes`, or else the matrix's own, and their names."""
    width = matrix.shape[1]
    if classes is None:
        if not width:
            raise ValueError(f"{name} has no label in any row.")
        return matrix, np.arange(width) if names is None else names
    if names is not None:
        moved = take_columns(matrix, ClassIndex(classes).columns_in(names, name))
        if matrix.dtype != bool:  # a row without labels says nothing of the other classes either
            moved[np.isnan(matrix).all(axis=1)] = np.nan
        return moved, np.asarray(classes)
    if width != len(classes):
        raise ValueError(
            f"{name} has {width} label columns, but the model has {len(classes)} classes. "
            "Pass one column per class, or a DataFrame whose columns name them."
        )
    return matrix, np.asarray(classes)
