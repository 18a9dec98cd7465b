"""Finding the table among a file's cells: its header, and the rows that are data."""

import re

import numpy as np

from .._files import check_cells
from .._names import Header, column_key, fold, tidy
from .._notes import Notes, counted
from .._options import ROLES, Options
from .cells import Cells
from .cost import check_cost, table_cost
from .grid import INDEX, Grid

_NUMBER = re.compile(r"[-+]?(?:[0-9]++[.,]?[0-9]*+|[.,][0-9]++)(?:[eE][-+]?[0-9]++)?")
_TOTALS = {"total", "totals", "grand total", "sum", "summe", "gesamt", "合计", "总计"}
SEARCHED_ROWS = 30


def find_grid(cells: Cells, options: Options, notes: Notes) -> Grid:
    if not cells.rows:
        raise ValueError("It is empty.")
    check_cost(table_cost(n_columns=max(map(len, cells.rows))))
    top = _header_position(cells, options.header_row, wanted_columns(options))
    if top < 0 and options.header_row is None and options.like:
        # Features may be named by numbers, such as wavelengths.
        top = 0 if set(options.like.feature_names) <= set(cells.rows[0]) else -1
    rows, numbers = cells.rows[top + 1 :], cells.numbers[top + 1 :]
    if top < 0:
        names = [str(number) for number in range(1, max(map(len, rows)) + 1)]
        notes.say("There is no header, so the columns are named 1, 2, ...; see --header-row.")
    else:
        names = [tidy(name) for name in cells.rows[top]]
        if top:
            notes.say(f"The header is row {cells.numbers[top]}; what is above it is passed over.")
        if cells.sep and rows and all(len(row) == len(names) + 1 and row[-1] for row in rows):
            names.insert(0, "")
            notes.warn("Every row has one cell more than the header: its first is its name.")
    if top >= 0 and len(rows) > 1 and not "".join(rows[0]).strip("-\u2013\u2014"):
        notes.warn(f"Row {numbers.pop(0)} has only dashes, so it is left out.")
        rows.pop(0)
    while len(rows) > 1 and _is_footer(rows[-1], rows[-2], len(names)):
        notes.warn(f"Row {numbers.pop()} is left out as a total or a footnote.")
        rows.pop()
    if not rows:
        raise ValueError("It has a header, but no data rows.")
    width = max(position for position, name in enumerate(names, 1) if name)
    check_cells((len(rows), width), "The table")
    check_cost(table_cost(len(rows), len(rows) * width))
    for row, number in zip(rows, numbers, strict=True):
        if any(row[width:]) or (cells.sep and len(row) < width):
            size = max(position for position, cell in enumerate(row, 1) if cell)
            raise ValueError(
                f"Row {number} has {counted(max(size, min(len(row), width)), 'cell')}, but there "
                f"are {width} named columns. Name every column and quote cells that hold the "
                "separator, or give --sep or --header-row."
            )
        row[width:] = []
        row += [""] * (width - len(row))
    table = np.array(rows, dtype=object)
    kept = [c for c in range(width) if (names[c] and top >= 0) or (table[:, c] != "").any()]
    names[kept[0]] = names[kept[0]] or INDEX
    if unnamed := [column for column in kept if not names[column]]:
        raise ValueError(f"Column {unnamed[0] + 1} has no name. Name it, or give --header-row.")
    return Grid(
        Header([names[c] for c in kept]), [table[:, c] for c in kept], numbers, cells.sep, top >= 0
    )


def wanted_columns(options: Options, roles: tuple[str, ...] = ROLES) -> set[str]:
    """The keys of the columns that the options name for these roles."""
    names = list(options.like.feature_names) if options.like and "features" in roles else []
    for role in roles:
        if (given := getattr(options, role)) is not None:
            for name in map(str, np.ravel(given).tolist()):
                names += [*re.split("[,:]", name), name]
    # A number may be a position in a table with no header, and would then match its data.
    return {column_key(str(name)) for name in names if not str(name).isdigit()}


def _header_position(cells: Cells, header_row: int | None, wanted: set[str]) -> int:
    """The header's place among the rows that are not blank, or -1."""
    if header_row is not None:
        if header_row and header_row not in cells.numbers:
            raise ValueError(f"--header-row {header_row} is blank, or past the end of the file.")
        return cells.numbers.index(header_row) if header_row else -1
    rows = cells.rows[:SEARCHED_ROWS]
    filled = [sum(map(bool, row)) for row in rows]
    # A title or a line of metadata fills a cell or two; a header fills most of the table's width.
    wide = [
        p for p, size in enumerate(filled) if size > max(2, max(filled) / 2) or size == max(filled)
    ]
    matches = [
        len(wanted & set(map(column_key, row))) * (size > 1 or max(filled) == 1)
        for row, size in zip(rows, filled, strict=True)
    ]
    if any(matches):
        return max(range(len(rows)), key=lambda p: (matches[p], p in wide))
    first = [cell for cell in rows[wide[0]] if cell]
    if wide[0] == 1 and filled[0] == filled[1] - 1 and not rows[0][0]:
        return 0  # above a column of row names
    counts = first == [str(number) for number in range(len(first))]  # as pandas names columns
    return -1 if all(map(_NUMBER.fullmatch, first)) and not counts else wide[0]


def _is_footer(row: list[str], above: list[str], width: int) -> bool:
    filled = [cell for cell in row if cell]
    if fold(filled[0]).rstrip(":") in _TOTALS and filled[0] not in above:
        return all(map(_NUMBER.fullmatch, filled[1:]))
    return width > 2 and len(filled) == 1 and row[0].count(" ") > 1
