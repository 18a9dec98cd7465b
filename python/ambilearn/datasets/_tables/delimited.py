"""The records of a CSV or TSV file. pyarrow parses them, as text, in pieces of whole lines."""

import re
from codecs import BOM_UTF8
from collections import Counter
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from ..._utils.note import Note
from ..._utils.types import Array, Indices
from ...ops._jobs import side_by_side
from .._files import check_table, parsing
from .._notes import Notes
from .layout import Records
from .quotes import Span, check_quotes, is_plainly_quoted

_PIECE_BYTES = 2**21
_HEAD_BYTES, _HEAD_LINES = 130_000, 200
_SEP_LINE = re.compile(rb"sep=(.[\x80-\xbf]*)[ \t]*(?=[\r\n])")  # a first line that Excel honours
_EXTRA_SPACES = re.compile(rb'("(?<![^ \r\n]")[^"]*+(?:""[^"]*+)*")|(?<![^ \r\n]) ++')


class _Piece(NamedTuple):
    table: pa.Table
    sizes: Indices  # the cells of each record
    lines: Indices  # on which each record starts, from 0
    n_lines: int


def read_delimited(content: bytes, sep: str | None, notes: Notes) -> Records:
    """`content` is UTF-8. An empty line is no record, but a line of empty cells is one."""
    if b"\0" in content:
        raise ValueError(
            Note("nul", "It holds NUL characters. If it is UTF-16 text, give {--encoding utf-16}.")
        )
    start = len(BOM_UTF8) if content.startswith(BOM_UTF8) else 0
    sep = {"tab": "\t", "\\t": "\t"}.get(sep or "", sep)
    if hint := _SEP_LINE.match(content, start):
        start, sep = hint.end(), sep or hint[1].decode()
    sep = sep or max("\t;,", key=lambda sep: _evenness(content, start, sep.encode())[:2])
    if len(sep) != 1 or sep in '"\r\n':
        template = "{--sep} must be one character, such as ';', or 'tab', not {sep!r}."
        raise ValueError(Note("bad-sep", template, sep=sep))
    notes.say(Note("sep", "Cells are separated by {sep!r}.", sep=sep))
    mark = sep.encode()
    if sep == " ":
        content, start = _EXTRA_SPACES.sub(rb"\1", content[start:]), 0
    elif not sep.isascii():  # pyarrow takes one byte, so a control character stands in for it
        mark = next((bytes([code]) for code in range(1, 9) if code not in content), b"\x1f")
        content, start = content[start:].replace(sep.encode(), mark), 0
    pieces = _read_pieces(content, start, mark, notes)
    sizes = np.concatenate([piece.sizes for piece in pieces])
    check_table(len(sizes), int(sizes.max(initial=0)))
    table = pa.concat_tables([piece.table for piece in pieces], promote_options="default")
    if not sep.isascii():
        columns = [pc.replace_substring(cells, mark, sep) for cells in table.columns]
        table = pa.table(columns, table.column_names)
    firsts = np.cumsum([1, *(piece.n_lines for piece in pieces)])
    numbers = np.concatenate(
        [one.lines + first for one, first in zip(pieces, firsts, strict=False)]
    )
    return Records(table, numbers, sizes, sep)


def _evenness(content: bytes, start: int, sep: bytes) -> tuple[int, int, int]:
    """How many of the first records `sep` cuts alike, how tidy its cells are, and their number.

    A decimal comma, or a semicolon between labels, cuts the header differently from the rest.
    """
    head = content[start : content.find(b"\n", start + _HEAD_BYTES) + 1 or None]
    if sep not in head:
        return 0, 0, 1
    quoted = rb'"(?<![^%b \r\n]")[^"]*+(?:""[^"]*+)*"' % re.escape(sep)
    lines = re.sub(quoted, b"", head).splitlines()[:_HEAD_LINES]
    widths = Counter(line.count(sep) + 1 for line in lines if sep in line)
    width, count = widths.most_common(1)[0] if widths else (1, 0)
    return count, -sum(line.count(b'"') for line in lines), width


def _read_pieces(content: bytes, start: int, sep: bytes, notes: Notes) -> list[_Piece]:
    """Pieces are parsed side by side, unless the quotes need a look at the whole file."""
    width = _evenness(content, start, sep)[2]
    check_table(0, width)
    cuts = [start]
    while len(cuts) == 1 or cuts[-1] < len(content):
        cuts.append(content.find(b"\n", cuts[-1] + _PIECE_BYTES) + 1 or len(content))

    def parse(number: int) -> _Piece | None:
        first, stop = cuts[number : number + 2]
        lines = memoryview(content)[first:stop]
        quoted = content.find(b'"', first, stop) >= 0
        if quoted and not is_plainly_quoted(np.frombuffer(lines, np.uint8), sep):
            return None
        return _parse(lines, sep, width, [], quoting=True)

    pieces = side_by_side(parse, range(len(cuts) - 1), job_bytes=10 * _PIECE_BYTES)
    if None not in pieces:
        return list(filter(None, pieces))
    del pieces
    content, spans, quoting = _settle_quotes(content[start:], sep, width, notes)
    return [_parse(memoryview(content), sep, width, spans, quoting=quoting)]


def _settle_quotes(
    content: bytes, sep: bytes, width: int, notes: Notes
) -> tuple[bytes, list[Span], bool]:
    """Many programs write TSV without quoting, so a quote there may be an ordinary character."""
    try:
        tidied, spans = check_quotes(content, sep)
    except ValueError:
        if sep != b"\t" or len(widths := _widths(content.splitlines(), sep)) != 1 or 1 in widths:
            raise
    else:
        doubtful = [span for span in spans if span.doubtful and width > 1]
        lines = content.splitlines() if doubtful else []
        merged = [s for s in doubtful if _widths(lines[s.start : s.stop], sep) == {width}]
        if merged and sep != b"\t":
            notes.warn(
                Note(
                    "joined-rows",
                    "Quotes join lines {first} to {last} into one row, though each looks like a "
                    'whole row. If they are, write a quote in a cell as """".',
                    first=merged[0].start + 1,
                    last=merged[0].stop,
                )
            )
        if not merged or sep != b"\t":
            return tidied, spans, True
    template = "Its quotes do not enclose cells, so they are read as ordinary characters."
    notes.warn(Note("plain-quotes", template))
    return content, [], False


def _widths(lines: list[bytes], sep: bytes) -> set[int]:
    return {line.count(sep) + 1 for line in lines if line.strip()}


def _parse(
    lines: memoryview, sep: bytes, width: int, spans: list[Span], *, quoting: bool
) -> _Piece:
    """Records with another `width`, such as titles, are set aside, padded, and parsed again."""
    table, others = _parse_even(lines, sep, width, quoting=quoting)
    sizes = np.full(len(table) + len(others), width)
    if others:
        places = [row.number - 1 for row in others]
        sizes[places] = [row.actual_columns for row in others]
        check_table(len(sizes), widest := int(sizes.max()))
        padded = (row.text.encode() + sep * (widest - row.actual_columns) for row in others)
        rest, _ = _parse_even(b"\n".join(padded), sep, widest, quoting=quoting)
        order = np.argsort(np.r_[np.delete(np.arange(len(sizes)), places), places])
        table = pa.concat_tables([table, rest], promote_options="default").take(order)
    if not spans and _has_lines(np.frombuffer(lines, np.uint8), len(table)):
        return _Piece(table, sizes, np.arange(len(table)), len(table))
    starts = np.array(list(map(bool, bytes(lines).splitlines())), bool)
    for span in spans:
        starts[span.start + 1 : span.stop] = False
    return _Piece(table, sizes, np.flatnonzero(starts), len(starts))


def _has_lines(codes: Array, count: int) -> bool:
    """Whether there are just so many lines, and each ends in a line feed."""
    after_returns = codes.take(np.flatnonzero(codes == ord("\r")) + 1, mode="clip")
    return bool(
        np.count_nonzero(codes == ord("\n")) == count and (after_returns == ord("\n")).all()
    )


def _parse_even(
    lines: bytes | memoryview, sep: bytes, width: int, *, quoting: bool
) -> tuple[pa.Table, list[csv.InvalidRow]]:
    """The records that have `width` cells, and the others."""
    others, names = [], list(map(str, range(width)))

    def set_aside(row: csv.InvalidRow) -> str:
        others.append(row)
        return "skip"

    with parsing("a table"):
        table = csv.read_csv(
            pa.BufferReader(pa.py_buffer(lines or b"\n")),
            # pyarrow's own threads would obey none of the limits that the core's do.
            csv.ReadOptions(
                use_threads=False, block_size=min(len(lines) + 1, 2**30), column_names=names
            ),
            csv.ParseOptions(
                delimiter=sep.decode(),
                quote_char=quoting and '"',
                newlines_in_values=len(lines) >= 2**30,  # only then is there a second block
                invalid_row_handler=set_aside,
            ),
            csv.ConvertOptions(
                check_utf8=False,
                column_types=dict.fromkeys(names, pa.string()),
                null_values=[""],
                strings_can_be_null=True,
            ),
        )
    return table, others
