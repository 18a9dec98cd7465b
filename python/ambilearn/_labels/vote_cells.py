"""The filled cells of a table of rows x sources: the way from them to votes, and to a frame."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from .._utils.note import Place
from .._utils.types import Array, Indices, Mask
from .cells import Cells
from .choices import number_sets, spans
from .classes import ClassIndex
from .joined import Joined, number_names
from .notes import Notes, counted

# A larger frame gets sparse columns. They take less memory, but their rows are slower to slice.
_DENSE_CELLS = 2**28


class FilledCells(NamedTuple):
    """The cells that are not missing. Each has a code: its place in `entries`."""

    rows: Indices
    sources: Indices
    codes: Indices
    entries: list[Any]

    def take(self, which: Indices | Mask) -> "FilledCells":
        return FilledCells(self.rows[which], self.sources[which], self.codes[which], self.entries)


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
            "repeated-votes",
            "Equal repeats of a vote count once: {count} left out.",
            count=repeats,
        )
    if changed.any():
        notes.warn(
            "changed-vote",
            "{place} is a vote that its source changed later ({votes} in all). The last one "
            "counts. If the source meant that either may be true, join them in one cell, as "
            "cat|dog.",
            place(int(changed.argmax())),
            votes=counted(int(changed.sum()), "such vote"),
        )
    mask: Mask = kept
    return mask


def number_votes(
    cells: Cells, rows: Indices, sources: Array | None, notes: Notes, place: Callable[[int], Place]
) -> tuple[FilledCells, Array]:
    """The cells of a file that count, in the order of a frame, and the sorted names of sources."""
    entries = [names or [] for names in cells.members]
    given = np.flatnonzero(np.array(list(map(bool, entries)), bool)[cells.codes])
    columns, names = np.zeros(len(given), np.intp), np.array(["votes"], object)
    if sources is not None:
        columns, names = pd.factorize(sources[given], sort=True)
    found = FilledCells(rows[given], columns, cells.codes[given], entries)
    if sources is not None:
        meanings = number_names([tuple(sorted(entry)) for entry in entries])[1][found.codes]
        found = found.take(
            last_votes(found.rows, columns, meanings, notes, lambda n: place(given[n]))
        )
    found = found.take(np.lexsort((found.sources, found.rows)))
    codes, used = pd.factorize(found.codes)
    return found._replace(codes=codes, entries=[entries[code] for code in used]), names


def list_votes(
    cells: FilledCells, classes: Array, n_sources: int, tallied: Mask | None
) -> tuple[tuple[Indices, Indices, Indices, Mask], Mask]:
    """The rows, sources and choices of the votes, the choices' members, and `tallied`.

    Each entry is a list of labels. By default, a source holds tallies if it repeats a label in some
    cell. Such a cell is always a tally.
    """
    repeats = np.array([len(set(entry)) < len(entry) for entry in cells.entries], bool)[cells.codes]
    if tallied is None:
        tallied = np.bincount(cells.sources[repeats], minlength=n_sources) > 0
    is_tally, n_entries = tallied[cells.sources] | repeats, len(cells.entries)
    joined = Joined.of(cells.entries)
    columns = ClassIndex(classes).positions(joined.names)[joined.items]
    lengths = np.bincount(joined.owners, minlength=n_entries)
    # Only sets get a row of a mask: a column of ids, given by mistake, has a class for each row.
    is_set = (np.bincount(cells.codes[~is_tally], minlength=n_entries) > 0) & (lengths > 1)
    sets, in_set = np.zeros((is_set.sum(), len(classes)), bool), is_set[joined.owners]
    sets[(is_set.cumsum() - 1)[joined.owners[in_set]], columns[in_set]] = True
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
