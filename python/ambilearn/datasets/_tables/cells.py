"""The cells of a CSV, TSV or xlsx file, as text."""

import csv
import io
import re
import warnings
import zipfile
from collections import Counter
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from ..._utils.extras import require
from .._files import check_bytes, check_cells, parsing, read_bytes, read_text
from .._names import column_key
from .._notes import Notes, quoted
from .._options import Options

_SHEET_ROWS = 1_048_576  # the most that a worksheet has


class Cells(NamedTuple):
    rows: list[list[str]]  # those that are not blank
    numbers: list[int]  # of each row, as an editor or a spreadsheet shows it
    sep: str | None  # None for a sheet


def read_delimited(path: Path, options: Options, notes: Notes) -> Cells:
    text = read_text(path, options.encoding)
    if "\0" in text:
        raise ValueError("It holds NUL characters. If it is UTF-16 text, give --encoding utf-16.")
    sep = {"tab": "\t", "\\t": "\t"}.get(options.sep or "", options.sep)
    if hint := re.match(r"sep=(.)[ \t]*(?=[\r\n])", text):  # a first line that Excel honours
        text, sep = text[hint.end() :], sep or hint[1]
    sep = sep or max("\t;,", key=lambda sep: _evenness(text, sep))
    if len(sep) != 1 or sep in '"\r\n':
        raise ValueError(f"--sep must be one character, such as ';', or 'tab', not {sep!r}.")
    notes.say(f"Cells are separated by {sep!r}.")
    reader = _reader(text, sep, strict=True)
    cells, line = Cells([], [], sep), 1
    try:
        for row in reader:
            if any(row := list(map(str.strip, row))):
                cells.rows.append(row)
                cells.numbers.append(line)
            line = reader.line_num + 1
    except csv.Error as error:
        raise ValueError(f"Row {line} has a misplaced or unclosed quote ({error}).") from error
    return cells


def _reader(text: str, sep: str, *, strict: bool) -> Any:
    lines = io.StringIO(text, newline="")
    return csv.reader(lines, delimiter=sep, skipinitialspace=True, strict=strict)


def _evenness(text: str, sep: str) -> tuple[int, int]:
    """How many of the first rows `sep` cuts into equally many cells, and then if they are tidy.

    A decimal comma, or a semicolon between labels, cuts the header differently from the rest.
    """
    with parsing("a table"):
        rows = list(islice(_reader(text[:130_000], sep, strict=False), 200))
    widths = Counter(len(row) for row in rows if len(row) > 1)
    return max(widths.values(), default=0), -sum('"' in cell for row in rows for cell in row)


def read_workbook(path: Path, options: Options, wanted: set[str], notes: Notes) -> Cells:
    """Read the chosen sheet, or else the one with the `wanted` columns, or else the fullest."""
    openpyxl = require("openpyxl", extra="formats", purpose="Reading an xlsx file")
    content = read_bytes(path)
    with parsing("an xlsx workbook without a password"), warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="openpyxl")  # about styles and extensions
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            check_bytes(sum(member.file_size for member in archive.infolist()))
        book, results = (
            openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=data_only)
            for data_only in (False, True)
        )
        titles = [sheet.title for sheet in book.worksheets]
        chosen = [s.title for s in book.worksheets if s.sheet_state == "visible"]
        if options.sheet is not None:
            key = column_key(str(options.sheet))
            chosen = [title for title in titles if column_key(title) == key]
            chosen = chosen or [title for n, title in enumerate(titles, 1) if str(n) == key]
        # Numbers are written as the text cells will be read.
        decimal = options.decimal or ("," if options.thousands == "." else ".")
        sheets = {t: _read_sheet(book[t], results[t], decimal) for t in chosen}
    if not sheets:
        raise ValueError(f"--sheet must be one of {quoted(titles)}, not {options.sheet!r}.")

    def fit(title: str) -> tuple[int, int]:
        rows = sheets[title][0].rows
        keys = {column_key(cell) for row in rows[:30] for cell in row}
        return (len(wanted & keys), 0) if wanted & keys else (0, sum(map(len, rows)))

    title = max(sheets, key=fit)
    cells, uncomputed = sheets[title]
    if uncomputed:
        raise ValueError(
            f"Cell {uncomputed[0]} is a formula with no stored result. Open the workbook in a "
            "spreadsheet program and save it, or store the cell as text."
        )
    if others := [other for other in sheets if other != title and sheets[other][0].rows]:
        notes.warn(f"The sheet {title!r} is read, not {quoted(others)}; --sheet chooses another.")
    else:
        notes.say(f"The sheet {title!r} is read.")
    return cells


def _read_sheet(sheet: Any, results: Any, decimal: str) -> tuple[Cells, list[str]]:
    """Return the cells, and where there are formulas that nothing has computed."""
    cells, uncomputed, size = Cells([], [], None), [], 0
    for copy in (sheet, results):
        copy.reset_dimensions()  # the size that a sheet claims is often wrong
    computed, n_computed = results.iter_rows(), 0
    for number, row in enumerate(sheet.iter_rows(), 1):
        if number > _SHEET_ROWS:
            raise ValueError(f"a sheet claims more than the limit of {_SHEET_ROWS:,} rows")
        check_cells((size := size + len(row),), "a sheet")
        if formulas := [place for place, cell in enumerate(row) if cell.data_type == "f"]:
            row, n_computed = next(islice(computed, number - n_computed - 1, None)), number
            uncomputed += [
                row[p].coordinate
                for p in formulas
                if (row[p].value, row[p].data_type) == (None, "n")
            ]
        if any(texts := [_text(cell, decimal) for cell in row]):
            cells.rows.append(texts)
            cells.numbers.append(number)
    return cells, uncomputed


def _text(cell: Any, decimal: str) -> str:
    value = cell.value
    if value is None:
        return ""
    if type(value) not in (int, float):
        return str(value).strip()
    text = str(value).removesuffix(".0")
    # The format 000 shows the number 7 as the code 007.
    if text.isdigit() and not cell.number_format.strip("0"):
        return text.zfill(len(cell.number_format))
    return text.replace(".", decimal)
