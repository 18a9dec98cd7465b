"""Numbers as people write them: with a decimal comma, a thousands mark, or a word for a blank."""

import re
from collections import Counter
from contextlib import suppress
from typing import LiteralString

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..._labels.notes import Notes, quoted
from ..._labels.spelling import fold, tidy
from ..._utils.note import Note, Option, Place
from ..._utils.types import Array, Floats, Indices, Mask
from .._matrices import in_blocks
from .._options import Options
from .column import Column, text_bytes
from .grid import Grid
from .media import IMAGE_NAME

BLANKS = {"", "?", "-", ".", "na", "n/a", "nan", "null", "none", "<na>"} | {
    f"#{error}" for error in ("n/a", "div/0!", "value!", "ref!", "num!", "name?", "null!")
}
# These may also be categories, so they are blank only among numbers, and with a warning.
_WORDS_FOR_BLANK = {
    "unknown",
    "unk",
    "missing",
    "not available",
    "n.a.",
    "tbd",
    "--",
    *"\u2013\u2014",
}
_BOOLEANS = {"true": 1.0, "false": 0.0}
_FRACTION = {mark: rf"^[-+]?[0-9]*[{mark}][0-9]+([eE][-+]?[0-9]+)?$" for mark in ".,"}
_GROUPED = r"^[-+]?[1-9][0-9]{0,2}[.,][0-9]{3}$"
_TELLING_CELLS = 2000
_CODE = re.compile(r"0[0-9]+")
# Digits dressed with a currency, a percent sign, brackets or separators.
_DRESSED = re.compile(r"[-+($€£¥ ]*+[0-9][0-9.,' ]*+[-%)$€£¥ ]*+")
_WITH_UNIT = re.compile(r"[-+]?[0-9][0-9.,]*+ ?([^\W\d]{1,5})")


def find_decimal(columns: list[Column], sep: str, options: Options, notes: Notes) -> str | None:
    """The decimal mark that the cells of a text file show, if they show one."""
    head = slice(_TELLING_CELLS // max(len(columns), 1) + 1)
    if sure := _commoner_mark([column.take(head) for column in columns[:_TELLING_CELLS]]):
        return sure
    marked = [column for column in columns if column.contains(",") or column.contains(".")]
    if sure := _commoner_mark(marked):
        return sure
    if options.like and options.like.sep == sep and options.like.found_decimal:
        return options.like.found_decimal
    # 1,234 proves nothing, except that semicolons are used where the comma is the decimal mark.
    for mark in ".," if sep == ";" else "":
        if len(doubtful := _fractions(marked, mark)):
            notes.warn(
                "doubtful-decimal",
                "In numbers such as {number}, {mark!r} is read as the decimal mark. If it "
                "separates thousands, pass {option}.",
                number=doubtful[0].as_py(),
                mark=mark,
                option=Option.named("thousands", mark),
            )
            return mark
    return None


def _commoner_mark(columns: list[Column]) -> str | None:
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


def plain_numbers(columns: list[Column], decimal: str, *, may_hold_codes: bool) -> Floats | None:
    """Rows x columns as Arrow converts them, or None if some cell needs `written_numbers`."""
    matrix = np.empty((len(columns[0]), len(columns)))

    def fill(rows: slice) -> bool:
        cells = Column.joined(pieces := [column.take(rows) for column in columns])
        if (numbers := _converted(cells, decimal)) is None:
            return False
        numbers = numbers.reshape(len(columns), -1)
        matrix[rows] = numbers.T
        if not may_hold_codes or cells.holds_numbers:
            return True
        whole = numbers == np.floor(numbers)
        return not any(
            _holds_code(pieces[one], whole[one]) for one in np.flatnonzero(whole.any(axis=1))
        )

    return matrix if all(in_blocks(fill, *matrix.shape)) else None


def seems_plain(column: Column, decimal: str) -> bool:
    """By its first rows. Arrow is slow to fail on all."""
    return _converted(column.head, decimal) is not None


def _holds_code(column: Column, whole: Mask) -> bool:
    """Whether one of the cells that are `whole` numbers is such as 007."""
    cells = pc.utf8_trim_whitespace(column.cells.filter(whole))
    zeros = cells.filter(pc.and_(pc.starts_with(cells, "0"), pc.not_equal(cells, "0")))
    return any(map(_CODE.fullmatch, zeros.unique().to_pylist()))


def _converted(column: Column, decimal: str) -> Floats | None:
    def convert(cells: pa.ChunkedArray) -> Floats:
        if decimal == "," and not column.holds_numbers:
            cells = _swap_marks(pa.concat_arrays(cells.chunks))
        return np.asarray(cells.cast(pa.float64(), safe=False))

    with suppress(pa.ArrowInvalid):
        return convert(column.cells)
    with suppress(pa.ArrowInvalid):
        text = pc.utf8_trim_whitespace(column.cells)
        blank = pc.is_in(pc.ascii_lower(text), pa.array(BLANKS, text.type))
        return convert(pc.if_else(blank, None, text))
    return None


def _swap_marks(cells: pa.Array) -> pa.Array:
    """Commas become points, and points commas. Their codes differ only in the bit of value 2."""
    codes = text_bytes(cells)
    swapped = codes ^ ((codes | 2) == ord(".")) * np.uint8(2)
    buffers = [*cells.buffers()[:2], pa.py_buffer(swapped)]
    return pa.Array.from_buffers(cells.type, len(cells), buffers)


def written_numbers(
    grid: Grid, column: int, decimal: str, options: Options, notes: Notes
) -> Floats | None:
    """The column as numbers, or None if it holds categories. Each distinct cell is read once."""
    codes, texts = cells = grid.column(column).distinct
    if not options.like and any(map(_CODE.fullmatch, texts)):
        return None
    parsed, counts = [_number(text, decimal, options.thousands) for text in texts], cells.counts
    numbers = np.array(parsed, dtype=np.float64)
    n_numbers = int(counts[~np.isnan(numbers)].sum())
    wrong = np.array([number is None for number in parsed])
    words = [t for t in texts[wrong] if fold(t) in _WORDS_FOR_BLANK]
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


def _number(text: str, decimal: str, thousands: str | None) -> float | None:
    text = fold(text).replace("\u2212", "-")
    if text in BLANKS or text in _BOOLEANS:
        return _BOOLEANS.get(text, np.nan)
    if thousands and (mark := tidy(thousands) or " ") in text:
        whole, point, fraction = text.partition(decimal)
        if any(len(group) != 3 for group in whole.split(mark)[1:]):
            return None
        text = whole.replace(mark, "") + point + fraction
    if "_" in text or (decimal == "," and "." in text):
        return None
    try:
        return float(text.replace(decimal, "."))
    except ValueError:
        return None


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
