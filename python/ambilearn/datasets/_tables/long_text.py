"""A long CSV file, whose middle is read by pandas' C parser.

Titles, totals and footnotes stand at the ends, which are read like any short file. pandas pads
short rows and forgives stray quotes, so the middle is checked first. If anything is irregular the
result is None, and the careful reader takes the whole file and names the fault.
"""

import io
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ..._utils.types import Array, Mask
from .._names import column_key
from .._notes import Notes
from .._options import Options
from .cells import read_delimited
from .grid import Grid
from .layout import find_grid

_HEAD_CHARACTERS = 140_000  # more than the search for the separator looks at
_END_LINES = 40  # more than the search for the header looks at
_BLOCK_CHARACTERS = 1 << 22
_BLANKS = ["", "?", "NA", "N/A", "n/a", "NaN", "nan", "null", "NULL", "None"]
_NUMBER = r"(?!0[0-9])[-+]?[0-9]++(?:{}[0-9]++)?(?:[eE][-+]?[0-9]++)?"
# Before 3.1, pandas' default conversion may be off in the last digits; since then it has no other.
_PANDAS = tuple(map(int, pd.__version__.split(".")[:2]))
_EXACT = {"float_precision": "round_trip"} if _PANDAS < (3, 1) else {}
_QUOTE, _NEWLINE, _RETURN, _SPACE, _ZERO = b'"\n\r 0'


def read_long_text(text: str, options: Options, as_text: set[str], notes: Notes) -> Grid | None:
    """Columns whose keys are in `as_text` are known not to be features."""
    start, stop = _middle(text)
    if stop - start < _HEAD_CHARACTERS or text.count('"', 0, start) % 2:
        return None
    own = Notes()
    try:
        grid = _read(text, start, stop, options, as_text, own)
    except ValueError:
        return None
    for line in own.lines if grid else ():
        (notes.warn if line in own.warnings else notes.say)(line)
    return grid


def _middle(text: str) -> tuple[int, int]:
    start, stop = 0, len(text)
    for _ in range(_END_LINES):
        start = text.find("\n", start) + 1 or len(text)
        stop = text.rfind("\n", 0, max(stop - 1, 0)) + 1
    return text.find("\n", max(start, _HEAD_CHARACTERS)) + 1 or len(text), stop


def _read(
    text: str,
    start: int,
    stop: int,
    options: Options,
    as_text: set[str],
    notes: Notes,
) -> Grid | None:
    before, size = (
        len(io.StringIO(text[:start], newline="").readlines()),
        text.count("\n", start, stop),
    )
    cells = read_delimited(text[:start] + text[stop:], options, notes)
    cells.numbers[:] = [number + size * (number > before) for number in cells.numbers]
    ends = find_grid(cells, options, notes)
    sep, width, top = ends.sep, len(ends.columns), int(np.searchsorted(ends.numbers, before + 1))
    if not (sep and sep.isascii() and sep != " " and cells.quoting and 0 < top < len(ends.numbers)):
        return None
    commas = options.thousands == "." or (sep == ";" and re.search(r"[0-9],[0-9]", text[:start]))
    decimal = options.decimal or ("," if commas else ".")
    blocks = list(_blocks(text, start, stop))

    def parse(block: bytes, texts: list[int], **more: Any) -> pd.DataFrame:
        frame: pd.DataFrame = pd.read_csv(
            io.BytesIO(block),
            sep=sep,
            header=None,
            dtype=dict.fromkeys(texts, object),
            keep_default_na=False,
            skip_blank_lines=False,
            low_memory=False,
            **more,
        )
        return frame

    def joined(column: int, parts: list[Array]) -> Array:
        middle = [cell.strip() for part in parts for cell in part.tolist()]
        return np.array([*ends.columns[column][:top], *middle, *ends.columns[column][top:]], object)

    def spell(columns: list[int]) -> list[Array]:
        frames = [parse(text[block].encode(), columns, usecols=columns) for block in blocks]
        return [joined(c, [frame[c].to_numpy() for frame in frames]) for c in columns]

    matrix = np.empty((width, len(ends.numbers) + size))
    numeric = np.array([column_key(name) not in as_text for name in ends.header.names])
    for column in np.flatnonzero(numeric).tolist():
        if (numbers := _plain_numbers(ends.columns[column], decimal)) is None:
            numeric[column] = False
        else:
            matrix[column, :top], matrix[column, top + size :] = numbers[:top], numbers[top:]
    parts: dict[int, list[Array]] = {column: [] for column in np.flatnonzero(~numeric).tolist()}
    blanks, row = dict.fromkeys(np.flatnonzero(numeric).tolist(), _BLANKS), top
    for block in blocks:
        content = text[block].encode()
        if (coded := _columns_with_codes(content, ord(sep), width)) is None:
            return None
        frame = parse(content, list(parts), na_values=blanks, decimal=decimal, **_EXACT)
        numeric &= ~coded & np.array([dtype.kind in "if" for dtype in frame.dtypes])
        matrix[numeric, row : row + len(frame)] = frame.loc[:, numeric].to_numpy(np.float64).T
        row += len(frame)
        for column, own in parts.items():
            own.append(frame[column].to_numpy())
    columns = {column: joined(column, own) for column, own in parts.items()}
    if late := [column for column in blanks if not numeric[column]]:
        columns.update(zip(late, spell(late), strict=True))
    filled = np.zeros(matrix.shape[1], dtype=bool)
    for column in range(width):
        filled |= ~np.isnan(matrix[column]) if numeric[column] else columns[column] != ""
    if row != top + size or not filled.all():  # a row of blanks is no row
        return None
    return replace(
        ends,
        columns=[columns.get(column, matrix[column]) for column in range(width)],
        numbers=[*ends.numbers[:top], *range(before + 1, before + size + 1), *ends.numbers[top:]],
        spell=spell,
        decimal=decimal,
        samples=dict(enumerate(ends.columns)),
    )


def _blocks(text: str, start: int, stop: int) -> Iterator[slice]:
    while start < stop:
        end = text.find("\n", min(start + _BLOCK_CHARACTERS, stop - 1)) + 1
        yield slice(start, end)
        start = end


def _plain_numbers(cells: Array, decimal: str) -> Array | None:
    number = re.compile(_NUMBER.format(re.escape(decimal)))
    if not all(cell in _BLANKS or number.fullmatch(cell) for cell in cells):
        return None
    return np.array([np.nan if c in _BLANKS else float(c.replace(decimal, ".")) for c in cells])


def _columns_with_codes(content: bytes, sep: int, width: int) -> Mask | None:
    """Which columns may hold a code such as 007.

    None unless every line is one row of `width` cells, with quotes only around whole cells.
    """
    if b"\0" in content or (b"\r" in content and content.count(b"\r") != content.count(b"\r\n")):
        return None
    codes = np.frombuffer(content + b"\n\n\n", dtype=np.uint8)
    body = codes[: len(content)]
    newlines = body == _NEWLINE
    borders = newlines | (body == sep)
    if has_quotes := b'"' in content:
        is_quote = body == _QUOTE
        quotes = np.flatnonzero(is_quote)
        around = [sep, _NEWLINE, _RETURN, _QUOTE]
        if not np.isin(codes[np.concatenate([quotes[::2] - 1, quotes[1::2] + 1])], around).all():
            return None
        borders &= ~np.logical_xor.accumulate(is_quote)
    ends = np.flatnonzero(borders)
    n_rows = np.count_nonzero(newlines)
    if len(ends) != n_rows * width or not newlines[ends[width - 1 :: width]].all():
        return None
    starts = np.concatenate([[0], ends[:-1] + 1])
    if has_quotes:
        starts += codes[starts] == _QUOTE
    if (codes[starts] == _SPACE).any():
        visible = np.flatnonzero(codes != _SPACE)
        starts = visible[np.searchsorted(visible, starts)]
    coded = (codes[starts] == _ZERO) & (codes[1:][starts] - _ZERO < 10)
    return np.asarray(coded.reshape(n_rows, width).any(axis=0))
