"""Finding the table among a file's records: its header, and the rows that are data."""

import re
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pyarrow as pa

from ..._labels.notes import Notes, counted
from ..._labels.spelling import fold, tidy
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


def find_grid(records: Records, options: Options, notes: Notes) -> Grid:
    if not len(records) or not len(records := _without_blanks(records)):
        raise ValueError("It is empty.")
    top = _header_position(records, options)
    rows = records[top + 1 :]
    if top < 0:
        names = [str(number) for number in range(1, rows.sizes.max() + 1)]
        template = "There is no header, so the columns are named 1, 2, ...; see {--header-row}."
        notes.say("no-header", template)
    else:
        names = list(map(tidy, records[top : top + 1].lists()[0]))
        if top:
            template = "The header is row {place.row}; what is above it is passed over."
            notes.say("header-row", template, Place(int(records.numbers[top])))
        if _has_row_names(rows, len(names)):
            names.insert(0, "")
            template = "Every row has one cell more than the header: its first is its name."
            notes.warn("row-names", template)
        if len(rows) > 1 and not "".join(rows[:1].lists()[0]).strip("-\u2013\u2014"):
            template = "{place} has only dashes, so it is left out."
            notes.warn("dashes", template, Place(int(rows.numbers[0])))
            rows = rows[1:]
    while len(rows) > 1 and _is_footer(rows[-2:], len(names)):
        template = "{place} is left out as a total or a footnote."
        notes.warn("footer", template, Place(int(rows.numbers[-1])))
        rows = rows[:-1]
    if not len(rows):
        raise ValueError("It has a header, but no data rows.")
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


def _without_blanks(records: Records) -> Records:
    first, *others = map(Column, records.table.columns)
    blank = np.flatnonzero(first.blank)
    for column in others:
        if not len(blank):
            return records
        blank = blank[column.take(blank).blank]
    return records[np.delete(np.arange(len(records)), blank)] if len(blank) else records


def _header_position(records: Records, options: Options) -> int:
    """The header's place among the records, or -1."""
    if (given := options.header_row) is not None:
        if given and given not in records.numbers:
            template = "{--header-row} {place.row} is blank, or past the end of the file."
            raise refusal("no-such-row", template, Place(given))
        return int(records.numbers.searchsorted(given)) if given else -1
    rows, wanted = records[:SEARCHED_ROWS].lists(), options.named_columns()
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


def _has_row_names(rows: Records, n_names: int) -> bool:
    longer = rows.sep and len(rows) and (rows.sizes == n_names + 1).all()
    return bool(longer and not Column(rows.table[n_names]).blank.any())


def _is_footer(last: Records, width: int) -> bool:
    above, row = last.lists()
    filled = [cell for cell in row if cell]
    if fold(filled[0]).rstrip(":") in _TOTALS and filled[0] not in above:
        return all(map(_NUMBER.fullmatch, filled[1:]))
    return width > 2 and len(filled) == 1 and row[0].count(" ") > 1


def _check_sizes(rows: Records, unnamed: list[Column], width: int) -> None:
    wrong = (rows.sizes < width) & bool(rows.sep)
    for column in unnamed:
        wrong |= ~column.blank
    if wrong.any():
        first = int(wrong.argmax())
        [row] = rows[first : first + 1].lists()
        size = max(position for position, cell in enumerate(row, 1) if cell)
        raise refusal(
            "uneven-row",
            "{place} has {cells}, but there are {width} named columns. Name every column and "
            "quote cells that hold the separator, or give {--sep} or {--header-row}.",
            Place(int(rows.numbers[first])),
            cells=counted(max(size, min(len(row), width)), "cell"),
            width=width,
        )
