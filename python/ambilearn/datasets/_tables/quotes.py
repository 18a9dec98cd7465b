"""The quotes of a CSV file. pyarrow takes a misplaced one for text, and counts no lines."""

import re
from typing import NamedTuple

import numpy as np

from ..._utils.types import Array, Mask


class Span(NamedTuple):
    """The lines of a record that takes several, from 0."""

    start: int
    stop: int
    doubtful: bool  # a quote may be a whole cell, and not the start of prose with line breaks


def is_plainly_quoted(codes: Array, breaks: Mask, sep: bytes) -> bool:
    """Whether each quote in these bytes opens or closes a cell on one line, or is doubled there.

    There may be a quote in every fifth byte, so each mask is packed into words of 64 bits.
    """
    if not (is_quote := codes == ord('"')).any():
        return True
    quotes, ends, seps = _packed(is_quote, 0), _packed(breaks, 1), _packed(codes == sep[0], 0)
    inside = quotes.copy()  # each bit becomes the parity of the quotes up to it
    for shift in (1, 2, 4, 8, 16, 32):
        inside ^= inside << shift
    inside[1:] ^= -np.bitwise_xor.accumulate(inside[:-1] >> 63)
    beside = quotes << 1 | quotes >> 1 | np.roll(quotes, 1) >> 63 | np.roll(quotes, -1) << 63
    return not (inside & ends | beside & ~(inside | quotes | ends | seps)).any()


def _packed(mask: Mask, fill: int) -> Array:
    """At least one bit of `fill` follows the mask. It stands for both ends of the text."""
    padded = np.append(mask, np.full(64 - len(mask) % 64, fill, bool))
    return np.packbits(padded, bitorder="little").view("<u8")


def check_quotes(content: bytes, sep: bytes) -> tuple[bytes, list[Span]]:
    """Refuse a misplaced quote. Return the content without spaces before opening quotes."""
    end = re.escape(sep) + rb"\r\n"
    # A run of cells that need no care, which spares a step in Python for each, and then any cell.
    cells = re.compile(
        rb'(?:(?:"(?:[^"\r\n]++|"")*+"|(?! *+")[^%b]*+)[%b]){0,1000}'
        rb'(?:( *+)"((?:[^"]++|"")*+)("?)([^%b]?)|[^%b]*+)[%b]?' % ((end,) * 5)
    )
    kept, spans, at, line = [], list[Span](), 0, 0
    for match in cells.finditer(content):
        _, cell, closed, after = match.groups()
        if cell is None:
            continue
        kept.append(content[at : match.start(1)])
        line, at = line + _count_breaks(kept[-1]), match.end(1)
        record = spans[-1] if spans and spans[-1].stop > line else Span(line, line, False)
        if after or not closed:
            cause = "text follows its closing quote" if after else "it is never closed"
            raise ValueError(f"Row {record.start + 1} has a misplaced or unclosed quote ({cause}).")
        if breaks := _count_breaks(cell):
            doubtful = record.doubtful or sep in (b"\t", cell[:1], cell[-1:])
            spans[len(spans) - (record.stop > line) :] = [
                Span(record.start, line + breaks + 1, doubtful)
            ]
    return b"".join([*kept, content[at:]]), spans


def _count_breaks(content: bytes) -> int:
    return content.count(b"\n") + content.count(b"\r") - content.count(b"\r\n")
