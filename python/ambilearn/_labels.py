"""Every form in which labels arrive, read into a rows x labels matrix and its classes."""

import warnings
from collections.abc import Iterable, Set
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.exceptions import DataConversionWarning

from ._typing import Array, Mask, MatrixLike


class _Labels(NamedTuple):
    present: Mask
    classes: Array
    named: bool  # False for a bare matrix, whose columns have positions only
    unknown: Mask | None = None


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
    found = _read_sets([_members(entry, separator) for entry in labels], "labels")
    present, columns = found.present, found.classes
    if classes is not None:
        columns = _class_array(list(classes), "classes")
        _refuse_repeats(columns, "classes")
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
    values = _as_values(Y, name)
    if values.ndim == 2 and values.shape[1] == 1 and not _is_one_class_frame(values):
        warnings.warn(
            "A column-vector y was passed when a 1d array was expected. It is read as one "
            "candidate a row; pass a vector, such as y.ravel(), to say so.",
            DataConversionWarning,
            stacklevel=3,
        )
        values = np.asarray(values)[:, 0]
    labels = _read(values, n_rows, name)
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
    labels = _read(_as_values(Y, name), n_rows, name)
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


def _as_values(Y: MatrixLike, name: str) -> Array | pd.DataFrame:
    if Y is None:
        raise ValueError("This estimator requires y to be passed, but the target y is None.")
    if isinstance(Y, pd.DataFrame):
        return Y
    if sparse.issparse(Y):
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


def _is_one_class_frame(values: Array | pd.DataFrame) -> bool:
    """Whether this is what `encode_labels` gives for rows that all have the same label."""
    if not isinstance(values, pd.DataFrame):
        return False
    return values.dtypes.iloc[0] == np.bool_ and bool(values.to_numpy().all())


def _read(values: Array | pd.DataFrame, n_rows: int | None, name: str) -> _Labels:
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
        return _read_sets([_members(row, None) for row in values], name)
    return _read_vector(values, name)


def _read_vector(values: Array, name: str) -> _Labels:
    missing = pd.isna(values)
    if missing.any():
        raise ValueError(
            f"{name} has no label (NaN or None) in row {missing.argmax()}. Drop the row, or pass "
            "a rows x labels matrix."
        )
    if values.dtype == object:
        values = _class_array(values.tolist(), name)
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
    return _Labels(codes[:, None] == np.arange(len(classes)), classes, named=True)


def _members(entry: Any, separator: str | None) -> list[Any]:
    if isinstance(entry, str) and separator:
        return [name for part in entry.split(separator) if (name := part.strip())]
    if isinstance(entry, Set | list | tuple | np.ndarray):
        return list(entry)
    return [] if pd.isna(entry) else [entry]


def _read_sets(rows: list[list[Any]], name: str) -> _Labels:
    members = _class_array([label for row in rows for label in row], name)
    owners = np.repeat(np.arange(len(rows)), [len(row) for row in rows])
    if (missing := pd.isna(members)).any():
        raise ValueError(f"{name} has NaN as a label in row {owners[missing.argmax()]}. Remove it.")
    classes, codes = np.unique(members, return_inverse=True)
    present = np.zeros((len(rows), len(classes)), dtype=bool)
    present[owners, codes] = True
    return _Labels(present, classes, named=True)


def _class_array(labels: list[Any], name: str) -> Array:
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


def _refuse_repeats(classes: Array, name: str) -> None:
    repeated = classes[pd.Index(classes).duplicated()].tolist()
    if repeated:
        raise ValueError(f"{name} names the label {repeated[0]!r} twice. Merge or rename the two.")


def _read_matrix(values: Array | pd.DataFrame, name: str) -> _Labels:
    classes, named = np.arange(values.shape[1]), False
    if isinstance(values, pd.DataFrame):
        named = not values.columns.equals(pd.Index(classes))
        classes = _class_array(values.columns.tolist(), name)
        _refuse_repeats(classes, name)
    matrix = np.asarray(values)
    if matrix.dtype == bool:
        return _Labels(matrix.copy(), classes, named)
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
        return _Labels(present, classes, named)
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
    return _Labels(present, classes, named, unknown if unknown.any() else None)


def label_positions(wanted: Array, available: Array) -> Array:
    """Where each wanted label stands among the available ones, or -1."""
    places = {label: place for place, label in enumerate(available.tolist())}
    return np.array([places.get(label, -1) for label in wanted.tolist()], dtype=np.intp)


def _take_columns(mask: Mask, positions: Array) -> Mask:
    """The columns at `positions`; -1 gives a column of False."""
    return np.pad(mask, ((0, 0), (0, 1))).take(positions, axis=1)


def _align(labels: _Labels, classes: Array | None, name: str) -> _Labels:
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
    return _Labels(_take_columns(labels.present, positions), classes, True, unknown)
