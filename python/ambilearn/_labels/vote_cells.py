"""The filled cells of a table of rows x sources: the way from them to votes, and to a frame."""

from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from .._utils.types import Array, Indices, Mask
from .classes import ClassIndex
from .vote_arrays import number_sets, spans

# A larger frame gets sparse columns. They take less memory, but their rows are slower to slice.
_DENSE_CELLS = 2**28


class FilledCells(NamedTuple):
    """The cells that are not missing. Each has a code: its place in `entries`."""

    rows: Indices
    sources: Indices
    codes: Indices
    entries: list[Any]

    def take(self, which: Indices | Mask | slice) -> "FilledCells":
        return FilledCells(self.rows[which], self.sources[which], self.codes[which], self.entries)


def list_votes(
    cells: FilledCells, classes: Array, n_sources: int, tallied: Mask | None
) -> tuple[tuple[Indices, Indices, Indices, Mask], Mask]:
    """The rows, sources and choices of the votes, the choices' members, and `tallied`.

    Each entry is a list of labels. By default, a source holds tallies if it repeats a label in some
    cell. Such a cell is always a tally.
    """
    columns = ClassIndex(classes).positions(chain.from_iterable(cells.entries))
    lengths = np.fromiter(map(len, cells.entries), np.intp, len(cells.entries))
    if (lengths == 1).all():  # each cell is one vote
        at, by = (np.ascontiguousarray(own, np.intp) for own in (cells.rows, cells.sources))
        votes = at, by, columns[cells.codes], np.eye(len(classes), dtype=bool)
        return votes, np.zeros(n_sources, bool) if tallied is None else tallied
    repeats = np.array([len(set(entry)) < len(entry) for entry in cells.entries], bool)[cells.codes]
    if tallied is None:
        tallied = np.bincount(cells.sources[repeats], minlength=n_sources) > 0
    is_tally, n_entries = tallied[cells.sources] | repeats, len(cells.entries)
    # Only sets get a row of a mask: a column of ids, given by mistake, has a class for each row.
    is_set = (np.bincount(cells.codes[~is_tally], minlength=n_entries) > 0) & (lengths > 1)
    sets = np.zeros((is_set.sum(), len(classes)), bool)
    sets[np.arange(len(sets)).repeat(lengths[is_set]), columns[is_set.repeat(lengths)]] = True
    members, choices = number_sets(sets)
    # An entry has two readings: as one choice if it is a set, and as a tally.
    readings, sizes = np.append(choices, columns), np.append(is_set, lengths)
    reading = cells.codes + (is_tally | ~is_set[cells.codes]) * n_entries
    found = readings[spans((sizes.cumsum() - sizes)[reading], sizes[reading])]
    rows, sources = (np.repeat(values, sizes[reading]) for values in (cells.rows, cells.sources))
    return (rows, sources, found, members), tallied


def wide_frame(cells: FilledCells, index: Any, source_names: Any) -> pd.DataFrame:
    """The frame of rows x sources, with categorical columns, or sparse ones if it is very large."""
    rows, sources, codes, entries = cells
    labels = pd.Index(np.fromiter(entries, object, len(entries)), dtype=object).infer_objects()
    kind, order = pd.CategoricalDtype(labels), np.lexsort((rows, sources))
    bounds = sources[order].searchsorted(np.arange(len(source_names) + 1))
    make = _categorical if len(index) * len(source_names) <= _DENSE_CELLS else _sparse
    parts = (order[bounds[source] : bounds[source + 1]] for source in range(len(source_names)))
    columns = dict(enumerate(make(len(index), rows[part], codes[part], kind) for part in parts))
    frame = pd.DataFrame(columns, index=index, copy=False)
    frame.columns = source_names
    return frame


def same_frame(ours: pd.DataFrame, theirs: pd.DataFrame) -> bool:
    """As `DataFrame.equals`, which would fill in every blank of a sparse column to compare it."""
    if not all(isinstance(kind, pd.SparseDtype) for kind in (*ours.dtypes, *theirs.dtypes)):
        return ours.dtypes.equals(theirs.dtypes) and ours.equals(theirs)
    return all(map(pd.Index.equals, ours.axes, theirs.axes)) and all(
        _same_sparse(one.array, other.array)
        for (_, one), (_, other) in zip(ours.items(), theirs.items(), strict=True)
    )


def _same_sparse(one: Any, other: Any) -> bool:
    same_blanks = one.dtype == other.dtype and one.sp_index.equals(other.sp_index)
    return bool(same_blanks and np.array_equal(one.sp_values, other.sp_values))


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
