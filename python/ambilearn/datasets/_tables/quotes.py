"""The quotes of a CSV file. pyarrow takes a misplaced one for text, and counts no lines."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..._utils.types import Array, Indices, Mask
from .column import text_bytes

_QUOTED = rb'"[^"]*+(?:""[^"]*+)*"(?!")'


def is_plainly_quoted(codes: Array, breaks: Mask, sep: bytes) -> bool:
    """Whether each quote in these bytes opens or closes a cell on one line, or is doubled there.

    There may be a quote in every fifth byte, so each mask is packed into words of 64 bits.
    """
    if not (is_quote := codes == ord('"')).any():
        return True
    quotes, ends, not_seps = map(_packed, (is_quote, breaks, codes != sep[0]))
    inside = quotes.copy()  # each bit becomes the parity of the quotes up to it
    for shift in (1, 2, 4, 8, 16, 32):
        inside ^= inside << shift
    inside[1:] ^= -np.bitwise_xor.accumulate(inside[:-1] >> 63)
    beside = quotes << 1 | quotes >> 1
    beside[1:] |= quotes[:-1] >> 63
    beside[:-1] |= quotes[1:] << 63
    unquoted_text = not_seps & ~(inside | quotes | ends)
    return not (inside[-1:] >> 63).any() and not (inside & ends | beside & unquoted_text).any()


def _packed(mask: Mask) -> Array:
    octets = np.packbits(mask, bitorder="little")
    return np.frombuffer(octets.tobytes() + bytes(-len(octets) % 8), "<u8")


def check_quotes(content: bytes, sep: bytes) -> bytes:
    """Refuse a misplaced quote. Return the content without spaces before opening quotes."""
    one_line = np.frombuffer(content.translate(bytes.maketrans(b"\r\n", 2 * sep)), np.uint8)
    if is_plainly_quoted(one_line, np.zeros(len(content), bool), sep):
        return content
    mark = re.escape(sep)
    cell = rb'(?: *+%b|(?! *+")[^%b\r\n]*+)' % (_QUOTED, mark)
    records, at = re.compile(rb"(?:(?:%b%b)*%b(?:[\r\n]|\Z)){1,100}" % (cell, mark, cell)), 0
    while at < len(content):
        if not (found := records.match(content, at)):
            closed = re.match(rb"(?:%b%b)* *%b[^%b]" % (cell, mark, _QUOTED, mark), content[at:])
            cause = "text follows its closing quote" if closed else "it is never closed"
            row = len(content[: at + 1].splitlines())
            raise ValueError(f"Row {row} has a misplaced or unclosed quote ({cause}).")
        at = found.end()
    spaced = re.compile(rb"(?<![^%b\r\n]) *+(%b)" % (mark, _QUOTED))
    return spaced.sub(rb"\1", content) if b' "' in content else content


def find_spans(table: pa.Table, filled: Indices, sep: bytes) -> tuple[Indices, Indices, Mask]:
    """Each record's first and last line, among the `filled` ones, and whether they are in doubt.

    They are if a quote may be a whole cell, and not the start of prose with line breaks.
    """
    extra, doubtful = np.zeros(len(table), np.intp), np.zeros(len(table), bool)
    for cells in table.columns if len(filled) > len(table) else []:
        if any(text_bytes(chunk).min(initial=127) <= ord("\r") for chunk in cells.chunks):
            breaks = pc.count_substring_regex(cells, r"[\r\n]+").fill_null(0).to_numpy()
            at_edge = pc.or_(pc.starts_with(cells, sep), pc.ends_with(cells, sep)).fill_null(False)
            extra += breaks
            doubtful |= (breaks > 0) & (at_edge.to_numpy() | (sep == b"\t"))
    last = np.cumsum(1 + extra) - 1
    return filled[last - extra], filled[last], doubtful
