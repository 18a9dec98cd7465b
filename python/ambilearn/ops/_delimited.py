"""Columns of numbers and of texts from the rows of a regular CSV file."""

from collections.abc import Generator, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from .._utils.types import Array, Floats, Indices
from ._runtime import core, thread_count

SKIPPED, TEXTS, NUMBERS, FRACTIONS = range(4)  # the core's kinds of column
_PIECE_CHARACTERS = 1 << 21
_LONGEST_QUOTE = 1 << 23  # bytes


class Piece(NamedTuple):
    """Whole lines of a text."""

    start: int
    stop: int
    n_lines: int


class Columns(NamedTuple):
    cells: dict[int, Array]  # float64 or str; a column that was no plain numbers is left out
    kinds: Indices
    lines: Indices  # on which each row starts, from 0


def cut_pieces(text: str, start: int, stop: int) -> list[Piece]:
    pieces = []
    while start < stop:
        end = text.find("\n", start + _PIECE_CHARACTERS, stop) + 1 or stop
        if text.isascii():  # NumPy counts several times faster
            codes = np.frombuffer(text[start:end].encode(), np.uint8)
            count = int(np.count_nonzero(codes == ord("\n")))
        else:
            count = text.count("\n", start, end)
        pieces.append(Piece(start, end, count + (text[end - 1] != "\n")))
        start = end
    return pieces


@dataclass(frozen=True)
class DelimitedText:
    """The rows in adjacent `pieces`. `blanks` are in lower case, and are NaN among numbers."""

    text: str
    pieces: list[Piece]
    separator: str
    decimal: str
    blanks: Iterable[str]

    def read(self, kinds: Indices) -> Columns | None:
        """Read each column as its kind says. None unless every row is regular and has them all."""
        room = sum(piece.n_lines for piece in self.pieces)
        if room * len(kinds) > 4 * len(self.text):  # most lines are no rows
            return None
        numbers: Floats = np.empty((len(kinds), room))  # only what is written takes memory
        texts = {c: np.empty(room, object) for c in np.flatnonzero(kinds == TEXTS).tolist()}
        lines, seen = np.full(room, -1), [kinds]
        with closing(self._parse(kinds, numbers)) as parts:
            for first, found, own_kinds in parts:
                if found is None:
                    return None
                rows = slice(first, first + len(starts := found.lines))
                words = np.array(list(map(str.strip, found.texts.split("\0"))), object)
                all_codes = found.codes.reshape(len(starts), len(texts)).T
                for column, codes in zip(texts.values(), all_codes, strict=True):
                    column[rows] = words[codes]
                lines[rows] = first + starts
                seen.append(own_kinds)
        kinds = np.where(np.all(seen, axis=0), np.max(seen, axis=0), SKIPPED)
        used = np.flatnonzero(lines >= 0)
        kept = slice(None) if len(used) == room else used
        cells = {c: texts.get(c, numbers[c])[kept] for c in np.flatnonzero(kinds).tolist()}
        return Columns(cells, kinds, lines[kept])

    def _parse(
        self, kinds: Indices, numbers: Floats
    ) -> Generator[tuple[int, core.DelimitedRows | None, Indices], None, None]:
        """Yield each piece's first line, from which its numbers are written, and its rows.

        The pieces are parsed at once, as if each began outside quotes. One that did not is parsed
        again, behind the unfinished row of the one before.
        """
        dialect = core.Dialect(self.separator, self.decimal, list(self.blanks))

        def parse(
            piece: Piece, first: int, rest: bytes = b""
        ) -> tuple[int, core.DelimitedRows, Indices, bytes]:
            block, own = rest + self.text[piece.start : piece.stop].encode(), kinds.astype(np.int8)
            block += b"" if block.endswith(b"\n") else b"\n"
            found = core.read_delimited(block, dialect, own, numbers, first)
            return first, found, own, block[found.bytes :]

        firsts = accumulate((piece.n_lines for piece in self.pieces), initial=0)
        pool, line, rest = ThreadPoolExecutor(thread_count()), 0, b""
        try:
            for piece, result in zip(
                self.pieces, pool.map(parse, self.pieces, firsts), strict=True
            ):
                first, found, own, rest = parse(piece, line, rest) if rest else result
                unclosed = len(rest) > (0 if piece is self.pieces[-1] else _LONGEST_QUOTE)
                yield first, found if found.regular and not unclosed else None, own
                line = first + found.line_count
        finally:
            pool.shutdown(cancel_futures=True)
