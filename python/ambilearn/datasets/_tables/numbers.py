"""Numbers as people write them: with a decimal comma, a thousands mark, or a word for a blank."""

import re
from collections import Counter
from contextlib import suppress
from functools import partial
from itertools import groupby
from typing import LiteralString

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..._labels.notes import Notes, quoted
from ..._labels.spelling import fold, tidy
from ..._utils.note import Note, Option, Place, refusal
from ..._utils.types import Array, Floats, Indices
from ...ops._jobs import in_blocks
from .._cells import BLANKS, WORDS_FOR_BLANK, read_number
from .._options import Options
from .categories import IMAGE_NAME
from .column import HEAD_ROWS, Column, text_bytes, text_edges
from .grid import Grid

_FRACTION = {mark: rf"^[-+]?[0-9]*[{mark}][0-9]+([eE][-+]?[0-9]+)?$" for mark in ".,"}
_GROUPED = r"^[-+]?[1-9][0-9]{0,2}[.,][0-9]{3}$"
_TELLING_CELLS = 2000
_FEWEST_FRACTIONS = 20
_CODE = re.compile(r"0[0-9]+")
# Digits dressed with a currency, a percent sign, brackets or separators.
_DRESSED = re.compile(r"[-+($€£¥ ]*+[0-9][0-9.,' ]*+[-%)$€£¥ ]*+")
_WITH_UNIT = re.compile(r"[-+]?[0-9][0-9.,]*+ ?([^\W\d]{1,5})")


def find_decimal(columns: list[Column], sep: str, options: Options, notes: Notes) -> str | None:
    """The decimal mark that the cells of a text file show, if they show one."""
    head = slice(_TELLING_CELLS // max(len(columns), 1) + 1)
    if sure := commoner_mark([column.head.take(head) for column in columns[:_TELLING_CELLS]]):
        return sure
    marked = [column for column in columns if column.contains(",") or column.contains(".")]
    if sure := commoner_mark(marked):
        return sure
    if options.like and options.like.sep == sep and options.like.found_decimal:
        return options.like.found_decimal
    # 1,234 proves nothing, except that semicolons are used where the comma is the decimal mark.
    if sep == ";" and len(doubtful := _fractions(marked, ".")):
        raise refusal(
            "doubtful-point",
            "In numbers such as {number}, the point may be the decimal mark, or may separate "
            "thousands. Pass {decimal} or {thousands}.",
            number=doubtful[0].as_py(),
            decimal=Option.named("decimal", "."),
            thousands=Option.named("thousands", "."),
        )
    if sep == ";" and len(doubtful := _fractions(marked, ",")):
        notes.warn(
            "doubtful-decimal",
            "In numbers such as {number}, ',' is read as the decimal mark. If it separates "
            "thousands, pass {option}.",
            number=doubtful[0].as_py(),
            option=Option.named("thousands", ","),
        )
        return ","
    return None


def commoner_mark(columns: list[Column]) -> str | None:
    """Of the cells in which a point or a comma can only be the decimal mark."""
    points, commas = (
        len(cells := _fractions(columns, mark)) - len(_matching(cells, _GROUPED)) for mark in ".,"
    )
    return "," if commas > points else "." if points else None


def _fractions(columns: list[Column], mark: str) -> pa.Array:
    chunks = [chunk for column in columns for chunk in column.cells.chunks]
    cells = pa.chunked_array(chunks, pa.string())
    marked = cells.filter(pc.match_substring(cells, mark)).cast(pa.large_string()).combine_chunks()
    return _matching(pc.utf8_trim_whitespace(marked), _FRACTION[mark])


def _matching(cells: pa.Array, pattern: str) -> pa.Array:
    return cells.filter(pc.match_substring_regex(cells, pattern))


def plain_columns(
    columns: dict[int, Column], decimal: str, *, may_hold_codes: bool
) -> tuple[Floats | None, dict[int, Floats]]:
    """The columns that need no look at single cells; and their matrix, if one pass made it."""
    columns = {c: column.for_numbers(decimal) for c, column in columns.items()}
    likely = {c: column for c, column in columns.items() if _seems_plain(column, decimal)}
    convert = partial(_as_matrix, decimal=decimal, may_hold_codes=may_hold_codes)
    if likely and (matrix := convert(list(likely.values()))) is not None:
        return matrix, dict(zip(likely, matrix.T, strict=True))
    found = {c: convert([column]) for c, column in likely.items()}
    return None, {c: own[:, 0] for c, own in found.items() if own is not None}


def _seems_plain(column: Column, decimal: str) -> bool:
    """By its first rows, since Arrow is slow to fail on all."""
    if column.holds_numbers:
        return True
    if len(column) <= HEAD_ROWS:
        return read_number(column.first, decimal, None) is not None
    return _converted(column.head, decimal) is not None


def are_measurements(head: Floats | None) -> bool:
    """Whether a column starts with many different fractions, which are hardly ids or labels."""
    return head is not None and len(np.unique(head[head > np.floor(head)])) >= _FEWEST_FRACTIONS


def _as_matrix(columns: list[Column], decimal: str, *, may_hold_codes: bool) -> Floats | None:
    """Rows x columns as Arrow converts them, or None if some cell needs `written_numbers`."""
    matrix = np.empty((len(columns[0]), len(columns)))
    runs = [list(run) for _, run in groupby(columns, lambda column: column.holds_numbers)]
    targets = np.split(matrix, np.cumsum(list(map(len, runs))[:-1], dtype=np.intp), axis=1)

    def fill(rows: slice) -> bool:
        for run, target in zip(runs, targets, strict=True):
            cells = Column.joined([column.take(rows) for column in run])
            if (numbers := _converted(cells, decimal, may_hold_codes=may_hold_codes)) is None:
                return False
            target[rows] = numbers.reshape(len(run), -1).T
        return True

    return matrix if all(in_blocks(fill, *matrix.shape)) else None


def _converted(column: Column, decimal: str, *, may_hold_codes: bool = False) -> Floats | None:
    if column.holds_numbers:
        return np.asarray(column.cells.cast(pa.float64(), safe=False))

    def convert(chunked: pa.ChunkedArray) -> Floats | None:
        cells = pa.concat_arrays(chunked.chunks)
        numbers = np.asarray(_castable(cells, decimal).cast(pa.float64()))
        return None if may_hold_codes and _holds_code(cells, numbers) else numbers

    with suppress(pa.ArrowInvalid):
        return convert(column.cells)
    with suppress(pa.ArrowInvalid):
        blank = pc.is_in(pc.ascii_lower(column.text), pa.array(BLANKS, column.text.type))
        return convert(pc.if_else(blank, "nan", column.text))  # pyarrow 15 garbles a None here
    return None


def _holds_code(cells: pa.Array, numbers: Floats) -> bool:
    """Whether one of the cells is such as 007."""
    whole, edges = np.flatnonzero(numbers == np.floor(numbers)), text_edges(cells)
    starts = edges.take(whole)
    padded = (text_bytes(cells).take(starts) == ord("0")) & (edges[1:].take(whole) > starts + 1)
    return any(map(_CODE.fullmatch, cells.take(whole[padded]).unique().to_pylist()))


def _castable(cells: pa.Array, decimal: str) -> pa.Array:
    """The same cells with a null for an empty one, and with a decimal point."""
    filled, codes = pc.greater(pc.binary_length(cells), 0).fill_null(False), text_bytes(cells)
    if decimal == ",":  # it swaps places with the point, from which it differs in one bit
        is_mark = ((codes | 2) == ord(".")).view(np.uint8)
        codes = (is_mark + is_mark) ^ codes
    buffers = [filled.buffers()[1], cells.buffers()[1], pa.py_buffer(codes)]
    return pa.Array.from_buffers(cells.type, len(cells), buffers)


def written_numbers(
    grid: Grid, column: int, decimal: str, options: Options, notes: Notes
) -> Floats | None:
    """The column as numbers, or None if it holds categories. Each distinct cell is read once."""
    codes, texts = cells = grid.column(column).distinct
    if not options.like and any(map(_CODE.fullmatch, texts)):
        head = _converted(grid.column(column).head, decimal, may_hold_codes=True)
        if not are_measurements(head):
            return None
    parsed, counts = [read_number(text, decimal, options.thousands) for text in texts], cells.counts
    numbers = np.array(parsed, dtype=np.float64)
    n_numbers = int(counts[~np.isnan(numbers)].sum())
    wrong = np.array([number is None for number in parsed])
    words = [t for t in texts[wrong] if fold(t) in WORDS_FOR_BLANK]
    if len(words) == wrong.sum() and words and (options.like or n_numbers):
        notes.warn(
            "word-for-blank",
            "In {name!r}, {words} is read as a blank among the numbers. If it is a category, "
            "pass the column to {--categorical}.",
            name=grid.header.names[column],
            words=quoted(words),
        )
    elif wrong.any():
        if not options.like and not _meant_as_numbers(texts[wrong], counts[wrong], n_numbers):
            return None
        row = next(int(r) for r in np.flatnonzero(wrong[codes]) if texts[codes[r]] not in words)
        raise ValueError(
            _not_a_number(texts[codes[row]], grid.place(row, column), decimal, options)
        )
    return numbers[codes]


def _meant_as_numbers(others: Array, counts: Indices, n_numbers: int) -> bool:
    """Whether a column is mostly numbers, counting those such as 1,234.5 or 45% or 3 kg."""
    texts: Counter[str] = Counter()
    units: Counter[str] = Counter()
    for text, count in zip(others.tolist(), counts.tolist(), strict=True):
        texts[text := tidy(text)] += count
        if (match := _WITH_UNIT.fullmatch(text)) and not IMAGE_NAME.search(text):
            units[match[1]] += count
    measured = max(units.values(), default=0) if len(texts) > len(units) + 2 else 0
    dressed = measured + sum(count for text, count in texts.items() if _DRESSED.fullmatch(text))
    return n_numbers + dressed > int(counts.sum()) - dressed


def _not_a_number(text: str, place: Place, decimal: str, options: Options) -> Note:
    if re.fullmatch(r"[-+]?[0-9.,' ]+", tidy(text)):
        rest: LiteralString = (
            " with the decimal mark {decimal!r}. Give {--decimal} or {--thousands}."
        )
    elif options.like:
        rest = ", as in the training data. Correct it or leave it blank."
    else:
        rest = (
            ". Correct it or leave it blank, or pass the column to {--categorical} or {--ignore}."
        )
    template = "{place} has {text}, which is not a plain number" + rest
    return Note("not-a-number", template, place, text=quoted([text]), decimal=decimal)
