"""Wide tables of votes, of rows x sources, as Python objects."""

from collections.abc import Mapping, Set
from typing import Any

import numpy as np
import pandas as pd

from .._utils.frames import to_pandas
from .._utils.types import Array, Indices, MatrixLike, is_sparse
from .annotations import Annotations
from .doubts import abstains_with_minus_one
from .notation import COLLECTIONS
from .notes import Notes, quoted
from .vote_cells import FilledCells

LONG_COLUMNS = ("id", "source", "label")
# With fewer rows, votes can look like something else by chance.
_TELLING_ROWS = 20


def as_frame(votes: MatrixLike | None, name: str) -> pd.DataFrame:
    """Any wide table as a DataFrame. A vector is one column."""
    if votes is None:
        raise ValueError("This estimator requires y to be passed, but the target y is None.")
    if isinstance(votes, Annotations):
        return votes.to_frame()
    if is_sparse(votes := to_pandas(votes)):
        raise ValueError(
            f"{name} is a sparse matrix, in which the label 0 looks like a missing vote. Pass its "
            "entries to votes.from_long or, if it marks candidates, use partial.AutoPL."
        )
    if isinstance(votes, pd.DataFrame):
        frame = votes
    elif isinstance(votes, pd.Series | Mapping):
        frame = pd.DataFrame(votes)
    elif isinstance(votes, pd.api.extensions.ExtensionArray):
        frame = pd.Series(votes).to_frame()
    else:
        # NumPy would turn numbers and NaN beside text into text.
        values = np.asarray(votes, dtype=object if isinstance(votes, list | tuple) else None)
        if values.ndim not in (1, 2):
            raise ValueError(
                f"{name} must be a table of rows x sources or a vector of labels, but it has "
                f"{values.ndim} dimensions."
            )
        if isinstance(votes, np.ma.MaskedArray):
            values = np.where(np.ma.getmaskarray(votes), np.array(None), values)
        frame = pd.DataFrame(values, copy=False)
    if (twice := frame.columns.duplicated()).any():
        raise ValueError(
            f"{name} has two columns for the source {quoted(frame.columns[twice][:1])}, "
            "which would vote twice on a row. Drop one, or rename it if it is another source."
        )
    if set(LONG_COLUMNS) <= set(frame.columns):
        raise ValueError(f"{name} has one vote in each row. Pass it through votes.from_long first.")
    return frame


def refuse_other_tables(frame: pd.DataFrame, notes: Notes) -> None:
    """Notice a table with one column for each class, and not for each source."""
    n_rows, width = frame.shape
    if width < 2 or not n_rows or any(kind.kind not in "biuf" for kind in frame.dtypes):
        return
    totals, spread, most = np.zeros(n_rows), 0.0, 0.0
    for _, column in frame.items():
        values = column.to_numpy(np.float64, na_value=np.nan)
        if not (values >= 0).all():
            return
        totals, spread, most = totals + values, spread + values.var(), max(most, values.max())
    # Every row has a candidate. Sources that vote on two classes tend to agree, unlike classes.
    indicators = most == 1 and totals.min() > 0 and totals.var() < 1.5 * spread
    fixed_total = totals.var() == 0 < spread and n_rows >= _TELLING_ROWS
    start = "votes seems to have one column for each class, but votes have one for each source."
    remedy = "If they are votes after all, pass them with astype('category')."
    if indicators and (fixed_total or all(kind.kind == "b" for kind in frame.dtypes)):
        raise ValueError(f"{start} For candidate sets use partial.AutoPL. {remedy}")
    if fixed_total:
        raise ValueError(
            f"{start} Write counts of votes as one column of cells such as cat|cat|dog. {remedy}"
        )
    if indicators:
        notes.warn(
            "indicators-as-votes",
            "Read as votes of {count} sources for the classes 0 and 1. If its columns are "
            "classes and 1 marks a candidate, use partial.AutoPL. {remedy}",
            count=width,
            remedy=remedy,
        )


def filled_cells(frame: pd.DataFrame, known: Array | None) -> FilledCells:
    """Find the votes one column at a time, so that nothing of the table's size is made."""
    places: dict[Any, int] = {}
    parts = [np.empty((3, 0), np.intp)]
    abstains = _minus_one_abstains(frame, known)
    for source, (_, column) in enumerate(frame.items()):
        rows, codes, entries = factorize_cells(column)
        numbers = [
            -1 if abstains and entry == -1 else places.setdefault(entry, len(places))
            for entry in entries
        ]
        codes = np.array(numbers, np.intp)[codes]
        rows, codes = rows[codes >= 0], codes[codes >= 0]
        parts.append(np.stack([rows, np.full(len(rows), source), codes]))
    cells = np.hstack(parts)
    rows, sources, codes = cells[:, np.argsort(cells[0], kind="stable")]
    return FilledCells(rows, sources, codes, list(places))


def has_plain_columns(frame: pd.DataFrame) -> bool:
    """False for the columns of `from_long` and their like, in which -1 is always a class."""
    return not any(isinstance(kind, pd.CategoricalDtype | pd.SparseDtype) for kind in frame.dtypes)


def _minus_one_abstains(frame: pd.DataFrame, known: Array | None) -> bool:
    """Whether -1 stands for a missing vote, as it must in an array that can hold no blank."""
    if known is not None:
        return -1 not in known.tolist()
    if not has_plain_columns(frame):
        return False
    labels: set[Any] = set()
    for _, column in frame.items():
        rows, _, entries = factorize_cells(column)
        if len(rows) < len(column) and -1 in entries:  # This source abstains with blanks.
            return False
        labels.update(entries)
    # True is equal to 1, but is spelt otherwise.
    return -1 in labels and labels != {-1, 1} and abstains_with_minus_one(labels)


def factorize_cells(column: Any) -> tuple[Indices, Indices, list[Any]]:
    """The rows that are not missing, a code for each, and the distinct values."""
    if isinstance(column.dtype, pd.SparseDtype) and pd.isna(column.array.fill_value):
        rows, values = column.array.sp_index.indices, column.array.sp_values
        filled = pd.notna(values)
        rows, values = rows[filled], values[filled]
    else:
        rows = np.flatnonzero(column.notna().to_numpy())
        values = column.array[rows]
    if not isinstance(values.dtype, pd.CategoricalDtype | pd.StringDtype):
        values = np.asarray(values)
        if values.dtype == object and pd.api.types.infer_dtype(values) != "string":
            values = np.fromiter(map(_hashable, values), object, len(values))
    codes, distinct = pd.factorize(values)
    return rows, codes, np.asarray(distinct).tolist()


def _hashable(cell: Any) -> Any:
    if isinstance(cell, str) or not isinstance(cell, (*COLLECTIONS, Mapping)):
        return cell
    if isinstance(cell, Mapping):
        return str(dict(cell))  # which the reader of cells refuses, with its row
    return frozenset(cell) if isinstance(cell, Set) else tuple(map(_hashable, cell))
