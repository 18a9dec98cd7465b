"""The shapes that votes come in: wide tables of rows x sources, and long tables of single votes."""

from collections.abc import Callable, Iterable, Mapping, Set
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from .._utils.frames import to_pandas
from .._utils.note import Note, Place
from .._utils.types import Array, Indices, Mask, MatrixLike, is_sparse
from .classes import match_ids
from .doubts import abstains_with_minus_one
from .notation import COLLECTIONS
from .notes import Notes, counted, quoted

_LONG_COLUMNS = ("id", "source", "label")
# A larger frame gets sparse columns. They take less memory, but their rows are slower to slice.
_DENSE_CELLS = 2**28
# With fewer rows, votes can look like something else by chance.
_TELLING_ROWS = 20


class FilledCells(NamedTuple):
    """The cells that are not missing, sorted by row. Each has a code: its place in `entries`."""

    rows: Indices
    sources: Indices
    codes: Indices
    entries: list[Any]


def from_long(table: pd.DataFrame, ids: Iterable[Any] | None = None) -> pd.DataFrame:
    """Turn a table with one vote in each row into a frame of rows x sources.

    Parameters
    ----------
    table : DataFrame with the columns ``id``, ``source`` and ``label``
        A label may be a set, such as ``"cat|dog"``. Rows whose label is missing are passed over.
        If a source votes again on one id, its last vote counts. A `DataWarning` says so, if the
        votes differ.
    ids : iterable of length n_rows, optional
        The id of each row of X, in order. An id may have no vote. By default, the table's ids in
        the order in which they first occur.

    Returns
    -------
    DataFrame of shape (n_rows, n_sources)
        Its index is `ids`, and NaN marks that a source did not vote. The columns are categorical,
        or sparse in a very large frame, so a missing vote costs about one byte at most.

    Examples
    --------
    >>> table = pd.DataFrame({"id": [7, 7, 9], "source": ["p", "q", "q"], "label": list("aba")})
    >>> from_long(table, [7, 8, 9])
         p    q
    7    a    b
    8  NaN  NaN
    9  NaN    a
    """
    table, ids = to_pandas(table), to_pandas(ids)
    names = list(getattr(table, "columns", ()))
    if any(names.count(column) != 1 for column in _LONG_COLUMNS):
        raise ValueError(
            f"table must be a DataFrame with one column each of {quoted(_LONG_COLUMNS)}, but it "
            f"has {quoted(names) or 'no columns'}. Rename them, as table.rename(columns=...) does."
        )
    if ids is None:
        if (blank := table["id"].isna().to_numpy()).any():
            raise ValueError(f"Row {blank.argmax()} of table has no id. Give it, or drop the row.")
        ids = table["id"].unique()
    index = pd.Index(ids if hasattr(ids, "dtype") else list(ids), tupleize_cols=False)
    if (faulty := index.duplicated() | index.isna()).any():
        row = int(faulty.argmax())
        raise ValueError(
            f"ids has {quoted([index[row]])} in row {row}, which is blank or stands in an earlier "
            "row too. Give each row of X an id of its own."
        )
    given, codes, entries = _factorize(table["label"])
    written = np.array([not isinstance(e, str) or bool(e.strip()) for e in entries], bool)[codes]
    given, codes = given[written], codes[written]
    rows, sources, source_names = _places(table.iloc[given], given, index)
    kept = last_votes(rows, sources, codes, notes := Notes(), lambda vote: Place(given[vote]))
    notes.raise_warnings("table")
    rows, sources, codes = rows[kept], sources[kept], codes[kept]
    labels = pd.Index(np.fromiter(entries, object, len(entries)), dtype=object).infer_objects()
    kind, order = pd.CategoricalDtype(labels), np.lexsort((rows, sources))
    bounds = sources[order].searchsorted(np.arange(len(source_names) + 1))
    make = _categorical if len(index) * len(source_names) <= _DENSE_CELLS else _sparse
    parts = (order[bounds[source] : bounds[source + 1]] for source in range(len(source_names)))
    columns = dict(enumerate(make(len(index), rows[part], codes[part], kind) for part in parts))
    frame = pd.DataFrame(columns, index=index, copy=False)
    frame.columns = source_names
    return frame


def last_votes(
    rows: Indices, sources: Indices, labels: Indices, notes: Notes, place: Callable[[int], Place]
) -> Mask:
    """Keep each source's last vote on each row, and say what was dropped. `labels` are codes."""
    pairs = pd.factorize(rows * (sources.max(initial=0) + 1) + sources)[0]
    last = np.zeros(len(pairs), np.intp)
    np.maximum.at(last, pairs, np.arange(len(pairs)))
    kept, changed = last[pairs] == np.arange(len(pairs)), labels != labels[last[pairs]]
    if repeats := np.count_nonzero(~kept & ~changed):
        notes.say(
            Note(
                "repeated-votes",
                "Equal repeats of a vote count once: {count} left out.",
                count=repeats,
            )
        )
    if changed.any():
        notes.warn(
            Note(
                "changed-vote",
                "{place} is a vote that its source changed later ({votes} in all). The last one "
                "counts. If the source meant that either may be true, join them in one cell, as "
                "cat|dog.",
                place(int(changed.argmax())),
                votes=counted(int(changed.sum()), "such vote"),
            )
        )
    mask: Mask = kept
    return mask


def _places(table: pd.DataFrame, lines: Indices, index: Any) -> tuple[Indices, Indices, Any]:
    """Each vote's row and source, and the sources' names. `lines` are the votes' own rows."""
    rows = match_ids(table["id"], index)
    if (rows < 0).any():
        first = int(rows.argmin())
        remedy = (
            'Correct it, or drop the votes on other rows with table[table["id"].isin(ids)].'
            if (rows >= 0).any()
            else "No id matches: give both the same spelling and type, as astype(str) does."
        )
        raise ValueError(
            f"Row {lines[first]} of table has the id {table['id'].tolist()[first]!r:.60}, which is "
            f"not among the ids, such as {index[:2].tolist()!r:.80}. {remedy}"
        )
    sources, names = pd.factorize(table["source"].to_numpy(), sort=True)
    if (sources < 0).any():
        raise ValueError(
            f"Row {lines[sources.argmin()]} of table has no source. Name it, or drop the row."
        )
    return rows, sources, pd.Index(names, tupleize_cols=False)


def _categorical(n_rows: int, rows: Indices, codes: Indices, kind: Any) -> Any:
    column = np.full(n_rows, -1, np.min_scalar_type(-len(kind.categories) - 1))
    column[rows] = codes
    return pd.Categorical.from_codes(column, dtype=kind, validate=False)


def _sparse(n_rows: int, rows: Indices, codes: Indices, kind: Any) -> Any:
    values = kind.categories.to_numpy(object)[codes]
    array: Any = pd.arrays.SparseArray
    if hasattr(array, "from_indices"):  # since pandas 3.1, which deprecates the other way
        return array.from_indices(values, indices=rows, length=n_rows, fill_value=np.nan)
    pattern = sparse.csc_array((np.ones(len(rows)), (rows, np.zeros_like(rows))), shape=(n_rows, 1))
    places = array.from_spmatrix(pattern).sp_index
    return array(values, sparse_index=places, fill_value=np.nan)


def as_frame(votes: MatrixLike, name: str) -> pd.DataFrame:
    """Any wide table as a DataFrame. A vector is one column."""
    if votes is None:
        raise ValueError("This estimator requires y to be passed, but the target y is None.")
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
    if set(_LONG_COLUMNS) <= set(frame.columns):
        raise ValueError(f"{name} has one vote in each row. Pass it through votes.from_long first.")
    return frame


def refuse_other_tables(frame: pd.DataFrame, name: str, notes: Notes) -> None:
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
    start = f"{name} seems to have one column for each class, but votes have one for each source."
    remedy = "If they are votes after all, pass them with astype('category')."
    if indicators and (fixed_total or all(kind.kind == "b" for kind in frame.dtypes)):
        raise ValueError(f"{start} For candidate sets use partial.AutoPL. {remedy}")
    if fixed_total:
        raise ValueError(
            f"{start} Write counts of votes as one column of cells such as cat|cat|dog. {remedy}"
        )
    if indicators:
        notes.warn(
            Note(
                "indicators-as-votes",
                "Read as votes of {count} sources for the classes 0 and 1. If its columns are "
                "classes and 1 marks a candidate, use partial.AutoPL. {remedy}",
                count=width,
                remedy=remedy,
            )
        )


def filled_cells(frame: pd.DataFrame, known: Array | None, notes: Notes) -> FilledCells:
    """Find the votes one column at a time, so that nothing of the table's size is made."""
    places: dict[Any, int] = {}
    parts = [np.empty((3, 0), np.intp)]
    abstains = _minus_one_abstains(frame, known)
    for source, (_, column) in enumerate(frame.items()):
        rows, codes, entries = _factorize(column)
        numbers = [
            -1 if abstains and entry == -1 else places.setdefault(entry, len(places))
            for entry in entries
        ]
        codes = np.array(numbers, np.intp)[codes]
        rows, codes = rows[codes >= 0], codes[codes >= 0]
        parts.append(np.stack([rows, np.full(len(rows), source), codes]))
    if known is None and frame.shape[1] > 1 and places.keys() == {-1, 1} and _is_plain(frame):
        notes.warn(
            Note(
                "minus-one-and-one",
                "-1 and 1 are read as two classes. If -1 means no vote, there is only one class: "
                "add sources that vote for another.",
            )
        )
    cells = np.hstack(parts)
    rows, sources, codes = cells[:, np.argsort(cells[0], kind="stable")]
    return FilledCells(rows, sources, codes, list(places))


def _is_plain(frame: pd.DataFrame) -> bool:
    return not any(isinstance(kind, pd.CategoricalDtype | pd.SparseDtype) for kind in frame.dtypes)


def _minus_one_abstains(frame: pd.DataFrame, known: Array | None) -> bool:
    """Whether -1 stands for a missing vote, as it must in an array that can hold no blank."""
    if known is not None:
        return -1 not in known.tolist()
    if not _is_plain(frame):
        return False
    labels: set[Any] = set()
    for _, column in frame.items():
        rows, _, entries = _factorize(column)
        if len(rows) < len(column) and -1 in entries:  # This source abstains with blanks.
            return False
        labels.update(entries)
    return -1 in labels and abstains_with_minus_one(labels)


def _factorize(column: Any) -> tuple[Indices, Indices, list[Any]]:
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
