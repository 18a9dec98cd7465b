"""The cells of a table that hold votes: wide, long, or as counts."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..._labels.indicators import BLANK_IS_ABSENT, read_indicators, yes_or_no_marks
from ..._labels.notes import Notes, quoted
from ..._labels.people import ANONYMOUS, public_names
from ..._labels.spelling import label_key
from ..._labels.vote_arrays import kept_places, number_rows
from ..._utils.note import Place, refusal
from ..._utils.types import Array, Indices, Mask
from ...base import Task
from .._files import check_cells
from .._names import column_key
from .._options import Options
from .column import Column, labels_cell
from .grid import Grid

_VOTE_BYTES = 100  # while it is read
_MOST_MARKS = 6  # spellings of yes and no in one column


class VoteCells(NamedTuple):
    """The cells that are not blank, each with the row of the data that it is about."""

    rows: Indices
    sources: Array | pd.Categorical | None  # None if the table does not say who voted
    cells: Column
    place: Callable[[int], Place]
    declared: bool = False  # as categories, so that every value is a class
    sizes: Sequence[int] = ()  # of a wide table, the cells of one column after the other
    pooled: tuple[str, ...] = ()  # sources that stand for many people
    are_tags: bool = False  # all the labels of a cell apply, and a blank one is a vote for none

    def only(self, kept: Mask) -> "VoteCells":
        lines, edges = np.flatnonzero(kept), np.cumsum([0, *self.sizes])
        return self._replace(
            rows=self.rows[lines],
            sources=None if self.sources is None else self.sources[lines],
            cells=self.cells.take(lines),
            place=lambda cell: self.place(int(lines[cell])),
            sizes=[size for size in np.diff(lines.searchsorted(edges)).tolist() if size],
        )


def wide_cells(grid: Grid, columns: list[int], rows: Indices, categorical: list[int]) -> VoteCells:
    """One column for each source. `rows` are the data's that the table's rows are about."""
    texts = [Column(grid.column(column).text) for column in columns]
    filled = [np.flatnonzero(~cells.blank) for cells in texts]
    lines, owners = np.concatenate(filled), np.repeat(columns, list(map(len, filled)))
    return VoteCells(
        rows[lines],
        pd.Categorical(np.array(grid.header.names, dtype=object))[owners],
        Column.joined(list(map(Column.take, texts, filled))),
        lambda n: grid.place(lines[n], owners[n]),
        any(c in categorical or grid.column(c).declared == "categorical" for c in columns),
        sizes=list(map(len, filled)),
    )


def rules_against(grid: Grid, options: Options, notes: Notes) -> list[str]:
    """The columns of votes, if two or more say only "not this class", as a set of the others."""
    names, mark = grid.header.names, options.notation.separator
    taken = {column_key(name) for name in ("id", "truth", "gold")} | options.named_columns()
    cells = {
        name: [set(text.split(mark)) for text in grid.column(column).distinct.texts if text]
        for column, name in enumerate(names)
        if column_key(name) not in taken
    }
    rules = [own for own in cells.values() if any(len(one) > 1 for one in own)]
    classes = {label for own in rules for one in own for label in one}
    if len(rules) < 2 or any(len(one) != len(classes) - 1 for own in rules for one in own):
        return []
    found = [name for name, own in cells.items() if own and classes.issuperset(set().union(*own))]
    template = "The columns {names} are read as votes. To choose others, pass {--vote-columns}."
    notes.warn("guessed-votes", template, names=quoted(found, len(found)))
    return found


def long_cells(
    grid: Grid, source: int | None, labels: list[int], rows: Indices, options: Options, notes: Notes
) -> VoteCells:
    """One vote in each row. Sources keep an address only if the user has named their column.

    `labels` are the one column of names, or with `label_columns` one for each tag.
    """
    cells, sources, names = grid.column(label := labels[0]), None, list[str]()
    given, are_tags = ~cells.blank, options.task == Task.TAG_VOTES
    if options.label_columns is not None:
        cells, given = _ticked_columns(grid, labels, options, notes)
    elif are_tags:
        given = given | (True if source is None else ~grid.column(source).blank)
        cells = _ticked_lines(grid, source, label, rows, notes)
    lines = kept_places(given)
    if source is not None:
        codes, texts = grid.column(source).distinct
        if (blank := grid.column(source).blank & given).any():
            template = "{place} is blank. Name the source, or another column with {--source}."
            raise refusal("blank-source", template, grid.place(int(blank.argmax()), source))
        column = grid.header.names[source]
        names = texts.tolist() if options.source else public_names(texts, column, notes)
        sources = pd.Categorical(np.array(names, object))[codes[lines]]
    cells = cells.take(lines)
    declared = cells.declared == "categorical"
    return VoteCells(
        rows[lines],
        sources,
        cells,
        lambda n: grid.place(np.flatnonzero(given)[n], label),
        declared,
        pooled=(ANONYMOUS,) if ANONYMOUS in names else (),
        are_tags=are_tags,
    )


def _ticked_columns(
    grid: Grid, columns: list[int], options: Options, notes: Notes
) -> tuple[Column, Mask]:
    """Each line's tags, and whether it is a vote. Among zeros, a line of blanks is none."""
    texts, notation = np.column_stack([grid.column(c).texts for c in columns]), options.notation
    marks = read_indicators(
        texts, notation.unlabelled, notes, lambda line, c: grid.place(line, columns[c])
    )
    ticks, names = marks == 1, np.array(grid.header.names)[columns]
    codes = number_rows(ticks, np.arange(len(ticks)))
    sets = ticks[np.unique(codes, return_index=True)[1]]
    cells = Column.of_texts(labels_cell(names[own].tolist(), notation.separator) for own in sets)
    no_zeros = BLANK_IS_ABSENT in notes.lines
    return cells.take(codes), ~np.isnan(marks).all(axis=1) | (no_zeros & (texts == "").all(axis=1))


def _ticked_lines(
    grid: Grid, source: int | None, label: int, rows: Indices, notes: Notes
) -> Column:
    """The labels. If every vote lists every tag, a column of yes and no says which apply."""
    tags = grid.column(label)
    voters = np.zeros_like(rows) if source is None else grid.column(source).codes
    found = {}
    for column in sorted(set(range(len(grid.header.names))) - {source, label, *grid.faults}):
        cells = grid.column(column)
        if len(cells.head.distinct.texts) > _MOST_MARKS:
            continue
        if (marks := yes_or_no_marks(cells.distinct.texts)) is not None:
            ticks = pd.Series(marks[cells.distinct.codes])
            # Any other column is about the item, or about the person.
            if all(ticks.groupby(keys).nunique().max() > 1 for keys in (rows, voters)):
                found[grid.header.names[column]] = ticks.to_numpy()
    if not found:
        return tags
    sizes = pd.Series(tags.codes).groupby([rows, voters]).nunique()
    if len(found) == 1 and sizes.min() == len(tags.distinct.texts):
        [(name, ticked)] = found.items()
        template = "Every vote lists every tag, so {name!r} is read as whether the tag applies."
        notes.warn("tick-column", template, name=name)
        return Column.of_texts(np.where(ticked, tags.texts, ""))
    template = (
        "Each line is read as a tick, whatever {names} says. If that tells whether the tag "
        "applies, make the label blank where it does not."
    )
    notes.warn("unused-ticks", template, names=quoted(found))
    return tags


def counted_cells(grid: Grid, columns: list[int], rows: Indices, options: Options) -> VoteCells:
    """One column for each class, with the number of its votes."""
    counts = np.column_stack([_counts(grid, column, options) for column in columns])
    check_cells((int(counts.sum(dtype=float)),), "The list of votes", _VOTE_BYTES)
    lines, owners = np.divmod(np.arange(counts.size).repeat(counts.ravel()), len(columns))
    cells = Column.of_texts(grid.header.names[column] for column in columns).take(owners)
    return VoteCells(
        rows[lines], None, cells, lambda n: grid.place(lines[n], columns[owners[n]]), declared=True
    )


def _counts(grid: Grid, column: int, options: Options) -> Indices:
    codes, texts = grid.column(column).distinct
    keys = [
        "0" if key in {"", *options.notation.unlabelled} else key for key in map(label_key, texts)
    ]
    for code in (code for code, key in enumerate(keys) if not key.isdecimal() or len(key) > 9):
        raise refusal(
            "not-a-count",
            "{place} has {cell}, but {--count-columns} takes whole numbers of votes. Turn shares "
            "into counts; for columns that hold labels, use {--vote-columns}.",
            grid.place(int(np.argmax(codes == code)), column),
            cell=quoted([texts[code]]),
        )
    return np.array(list(map(int, keys)), np.intp)[codes]


def joined_cells(pieces: Sequence[VoteCells]) -> VoteCells:
    """The votes of several tables, each of which names its sources."""
    starts = np.cumsum([0, *(len(piece.rows) for piece in pieces)])

    def place(cell: int) -> Place:
        piece = int(starts.searchsorted(cell, "right")) - 1
        return pieces[piece].place(cell - starts[piece])

    return VoteCells(
        np.concatenate([piece.rows for piece in pieces]),
        np.concatenate([np.asarray(piece.sources) for piece in pieces]),
        Column.joined([Column(piece.cells.text) for piece in pieces]),
        place,
        all(piece.declared for piece in pieces),
        pooled=tuple(name for piece in pieces for name in piece.pooled),
        are_tags=any(piece.are_tags for piece in pieces),
    )
