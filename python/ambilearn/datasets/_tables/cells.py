"""The cells of a CSV or TSV file, as text."""

import csv
import io
import re
from collections import Counter
from itertools import islice
from typing import Any, NamedTuple

from .._files import parsing
from .._notes import Notes
from .._options import Options

_LONGEST_CELL = 2**31 - 1


class Cells(NamedTuple):
    rows: list[list[str]]  # those that are not blank
    numbers: list[int]  # of each row, as an editor or a spreadsheet shows it
    sep: str | None  # None for a sheet
    quoting: bool = True  # False if quotes were found to be ordinary characters


def read_delimited(text: str, options: Options, notes: Notes) -> Cells:
    if "\0" in text:
        raise ValueError("It holds NUL characters. If it is UTF-16 text, give --encoding utf-16.")
    sep = {"tab": "\t", "\\t": "\t"}.get(options.sep or "", options.sep)
    if hint := re.match(r"sep=(.)[ \t]*(?=[\r\n])", text):  # a first line that Excel honours
        text, sep = text[hint.end() :], sep or hint[1]
    sep = sep or max("\t;,", key=lambda sep: _evenness(text, sep))
    if len(sep) != 1 or sep in '"\r\n':
        raise ValueError(f"--sep must be one character, such as ';', or 'tab', not {sep!r}.")
    notes.say(f"Cells are separated by {sep!r}.")
    limit = csv.field_size_limit(_LONGEST_CELL)
    try:
        return _read_rows(text, sep, notes)
    finally:
        csv.field_size_limit(limit)  # it belongs to the whole process


def _read_rows(text: str, sep: str, notes: Notes) -> Cells:
    """Many programs write TSV without quoting, so a quote there may be an ordinary character."""
    try:
        cells, spans = _split(text, sep, quoting=True)
    except ValueError:
        if sep != "\t" or not _all_full(_marks_by_line(text, sep)):
            raise
    else:
        counts = _marks_by_line(text, sep) if spans else []
        full = Counter(len(row) - 1 for row in cells.rows).most_common(1) if spans else []
        merged = [span for span in spans if full and _all_full([full[0][0], *counts[span]])]
        if not merged:
            return cells
        if sep != "\t":
            notes.warn(
                f"Quotes join lines {merged[0].start + 1} to {merged[0].stop} into one row, though "
                'each looks like a whole row. If they are, write a quote in a cell as """".'
            )
            return cells
    notes.warn("Its quotes do not enclose cells, so they are read as ordinary characters.")
    return _split(text, sep, quoting=False)[0]


def _marks_by_line(text: str, sep: str) -> list[int | None]:
    """How many separators each line has; None for a blank line."""
    return [line.count(sep) if line.strip() else None for line in io.StringIO(text, newline="")]


def _all_full(counts: list[int | None]) -> bool:
    distinct = set(counts) - {None}
    return len(distinct) == 1 and 0 not in distinct


def _split(text: str, sep: str, *, quoting: bool) -> tuple[Cells, list[slice]]:
    """Return the cells, and the lines of each row that takes several."""
    reader = _reader(
        text, sep, strict=True, quoting=csv.QUOTE_MINIMAL if quoting else csv.QUOTE_NONE
    )
    cells, spans, line = Cells([], [], sep, quoting), [], 1
    try:
        for row in reader:
            # In a CSV file, only a quote that is a whole cell is suspect: prose has line breaks.
            if reader.line_num > line and (
                sep == "\t" or any(c[:1] == sep or c[-1:] == sep for c in row)
            ):
                spans.append(slice(line - 1, reader.line_num))
            if any(row := list(map(str.strip, row))):
                cells.rows.append(row)
                cells.numbers.append(line)
            line = reader.line_num + 1
    except csv.Error as error:
        raise ValueError(f"Row {line} has a misplaced or unclosed quote ({error}).") from error
    return cells, spans


def _reader(text: str, sep: str, **dialect: Any) -> Any:
    lines = io.StringIO(text, newline="")
    return csv.reader(lines, delimiter=sep, skipinitialspace=True, **dialect)


def _evenness(text: str, sep: str) -> tuple[int, int]:
    """How many of the first rows `sep` cuts into equally many cells, and then if they are tidy.

    A decimal comma, or a semicolon between labels, cuts the header differently from the rest.
    """
    with parsing("a table"):
        rows = list(islice(_reader(text[:130_000], sep), 200))
    widths = Counter(len(row) for row in rows if len(row) > 1)
    return max(widths.values(), default=0), -sum('"' in cell for row in rows for cell in row)
