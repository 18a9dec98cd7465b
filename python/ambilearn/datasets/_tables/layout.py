"""Finding the table among a file's records: its header, and the rows that are data."""

import re
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pyarrow as pa

from ..._labels.notes import Notes, counted
from ..._labels.spelling import fold, tidy
from ..._utils.cached import cached_property
from ..._utils.note import Place, refusal
from ..._utils.types import Indices
from .._names import Header, column_key
from .._options import Options
from .column import Column
from .grid import INDEX, Grid

_NUMBER = re.compile(r"[-+]?(?:[0-9]++[.,]?[0-9]*+|[.,][0-9]++)(?:[eE][-+]?[0-9]++)?")
_TOTALS = {"total", "totals", "grand total", "sum", "summe", "gesamt", "合计", "总计"}
SEARCHED_ROWS = 30


@dataclass(frozen=True)
class Records:
    """The cells of a text file or a sheet. `table` has nulls past the end of a short record."""

    table: pa.Table
    numbers: Indices  # of each record, as an editor or a spreadsheet shows it
    sizes: Indices  # the cells of each record
    sep: str | None  # None for a sheet

    def __len__(self) -> int:
        return len(self.numbers)

    def __getitem__(self, rows: slice | Indices) -> Self:
        table = self.table[rows] if isinstance(rows, slice) else self.table.take(rows)
        return replace(self, table=table, numbers=self.numbers[rows], sizes=self.sizes[rows])

    def lists(self) -> list[list[str]]:
        rows = zip(*(cells.to_pylist() for cells in self.table.columns), strict=True)
        pairs = zip(rows, self.sizes.tolist(), strict=True)
        return [[(cell or "").strip() for cell in row[:size]] for row, size in pairs]

    @cached_property
    def head(self) -> list[list[str]]:
        return self[:SEARCHED_ROWS].lists()

    def row(self, position: int) -> list[str]:
        in_head = position < SEARCHED_ROWS
        return self.head[position] if in_head else self[position : position + 1].lists()[0]


def find_grid(records: Records, options: Options, notes: Notes) -> Grid:
    if len(records) and len(blank := blank_rows(records.table)):
        records = records[np.delete(np.arange(len(records)), blank)]
    if not len(records):
        raise ValueError("It is empty.")
    top = _header_position(records, options)
    start, stop = top + 1, len(records)
    if top < 0:
        names = [str(number) for number in range(1, records.sizes.max() + 1)]
        template = "There is no header, so the columns are named 1, 2, ...; see {--header-row}."
        notes.say("no-header", template)
    elif start == stop:
        raise ValueError("It has a header, but no data rows.")
    else:
        names = list(map(tidy, records.row(top)))
        if top:
            template = "The header is row {place.row}; what is above it is passed over."
            notes.say("header-row", template, Place(int(records.numbers[top])))
        longer = records.sep and (records.sizes[start:] == len(names) + 1).all()
        if longer and not Column(records.table[len(names)][start:]).blank.any():
            names.insert(0, "")
            template = "Every row has one cell more than the header: its first is its name."
            notes.warn("row-names", template)
        if stop > start + 1 and not "".join(records.row(start)).strip("-\u2013\u2014"):
            template = "{place} has only dashes, so it is left out."
            notes.warn("dashes", template, Place(int(records.numbers[start])))
            start += 1
    while stop > start + 1 and _is_footer(records, stop - 1, len(names)):
        stop -= 1
        template = "{place} is left out as a total or a footnote."
        notes.warn("footer", template, Place(int(records.numbers[stop])))
    rows = records[start:stop]
    width = max(position for position, name in enumerate(names, 1) if name)
    columns = list(map(Column, rows.table.columns))
    _check_sizes(rows, columns[width:], width)
    kept = [c for c in range(width) if (names[c] and top >= 0) or not columns[c].is_empty]
    names[kept[0]] = names[kept[0]] or INDEX
    if unnamed := [column for column in kept if not names[column]]:
        template = "Column {number} has no name. Name it, or give {--header-row}."
        raise refusal("unnamed-column", template, number=unnamed[0] + 1)
    header = Header([names[c] for c in kept])
    return Grid(header, [columns[c] for c in kept].__getitem__, rows.numbers, rows.sep, top >= 0)


def blank_rows(table: pa.Table) -> Indices:
    """The first column holds texts or numbers; others may also be dictionaries of texts."""
    blank = np.flatnonzero(Column(table[0]).blank)
    for column in range(1, table.num_columns):
        if not len(blank):
            break
        blank = blank[Column(table[column].take(blank).cast(pa.string())).blank]
    return blank


def _header_position(records: Records, options: Options) -> int:
    """The header's place among the records, or -1."""
    if (given := options.header_row) is not None:
        if given and given not in records.numbers:
            template = "{--header-row} {place.row} is blank, or past the end of the file."
            raise refusal("no-such-row", template, Place(given))
        return int(records.numbers.searchsorted(given)) if given else -1
    rows, wanted = records.head, options.named_columns()
    filled = [sum(map(bool, row)) for row in rows]
    # A title or a line of metadata fills a cell or two; a header fills most of the table's width.
    wide = [
        p for p, size in enumerate(filled) if size > max(2, max(filled) / 2) or size == max(filled)
    ]
    matches = [
        len(wanted & set(map(column_key, row))) * (size > 1 or max(filled) == 1) if wanted else 0
        for row, size in zip(rows, filled, strict=True)
    ]
    if any(matches):
        return max(range(len(rows)), key=lambda p: (matches[p], p in wide))
    first = [cell for cell in rows[wide[0]] if cell]
    if wide[0] == 1 and filled[0] == filled[1] - 1 and not rows[0][0]:
        return 0  # above a column of row names
    counts = first == [str(number) for number in range(len(first))]  # as pandas names columns
    if counts or not all(map(_NUMBER.fullmatch, first)):
        return wide[0]
    # Features may be named by numbers, such as wavelengths.
    return 0 if options.like and set(options.like.feature_names) <= set(rows[0]) else -1


def _is_footer(records: Records, position: int, width: int) -> bool:
    row = records.row(position)
    filled = [cell for cell in row if cell]
    if fold(filled[0]).rstrip(":") in _TOTALS and filled[0] not in records.row(position - 1):
        return all(map(_NUMBER.fullmatch, filled[1:]))
    return width > 2 and len(filled) == 1 and row[0].count(" ") > 1


def _check_sizes(rows: Records, unnamed: list[Column], width: int) -> None:
    wrong = (rows.sizes < width) & bool(rows.sep)
    for column in unnamed:
        wrong |= ~column.blank
    if wrong.any():
        first = int(wrong.argmax())
        row = rows.row(first)
        size = max(position for position, cell in enumerate(row, 1) if cell)
        raise refusal(
            "uneven-row",
            "{place} has {cells}, but there are {width} named columns. Name every column and "
            "quote cells that hold the separator, or give {--sep} or {--header-row}.",
            Place(int(rows.numbers[first])),
            cells=counted(max(size, min(len(row), width)), "cell"),
            width=width,
        )
