"""One column of a table. Its cells stay in Arrow, and only the distinct ones become strings."""

import json
from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ..._labels.notation import COLLECTIONS
from ..._utils.cached import cached_property
from ..._utils.types import Array, Indices, Mask
from .._matrices import in_blocks

HEAD_ROWS = 200  # these rule out most guesses about a column
_LONGEST_FIXED_TEXT = 100


class Distinct(NamedTuple):
    """Row i has ``texts[codes[i]]``. The texts are in the order of their first rows."""

    codes: Indices
    texts: Array

    @property
    def counts(self) -> Indices:
        return np.bincount(self.codes)


@dataclass(frozen=True, eq=False)
class Column:
    """`cells` are texts as they were written, or numbers. A null is a blank.

    `declared` is "string" or "categorical", if a DataFrame, Parquet or JSON gives it that type.
    """

    cells: pa.ChunkedArray
    declared: str | None = None

    @classmethod
    def of_texts(cls, texts: Iterable[str]) -> Self:
        """Half of a surrogate pair, which no file can hold, becomes its escape."""
        cells = [text.encode(errors="backslashreplace") for text in texts]
        return cls(pa.chunked_array([cells], pa.large_string()))

    @classmethod
    def joined(cls, pieces: Sequence[Self]) -> Self:
        """One piece below the other. Numbers become text, if another piece holds text."""
        filled = [piece for piece in pieces if piece.cells.null_count < len(piece)] or pieces
        columns = [piece.cells for piece in pieces]
        if len({cells.type for cells in columns}) > 1:
            types = {piece.cells.type for piece in filled}
            if all(piece.holds_numbers for piece in filled):
                kind = types.pop() if len(types) == 1 else pa.float64()
            else:
                kind, columns = pa.large_string(), [piece.text for piece in pieces]
            columns = [cells.cast(kind, safe=False) for cells in columns]
        chunks = [chunk for cells in columns for chunk in cells.chunks]
        return cls(pa.chunked_array(chunks, columns[0].type), filled[0].declared)

    def __len__(self) -> int:
        return len(self.cells)

    def take(self, rows: Indices | slice) -> Self:
        cells = self.cells[rows] if isinstance(rows, slice) else self.cells.take(rows)
        return type(self)(cells, self.declared)

    @cached_property
    def head(self) -> Self:
        return self if len(self) <= HEAD_ROWS else self.take(slice(HEAD_ROWS))

    @property
    def holds_numbers(self) -> bool:
        return self.cells.type not in (pa.string(), pa.large_string())

    @cached_property
    def text(self) -> pa.ChunkedArray:
        """The cells as a CSV file would hold them, without spaces around them, and "" if blank."""
        if not self.holds_numbers:
            cells = self.cells if self._is_bare else pc.utf8_trim_whitespace(self.cells)
            return cells.fill_null("")
        if pa.types.is_integer(self.cells.type):
            return self.cells.cast(pa.string()).fill_null("")
        coded = self.cells.combine_chunks().dictionary_encode()
        texts = pa.array(map(cell_text, coded.dictionary.to_pylist()), pa.string())
        return pa.chunked_array([texts.take(coded.indices)]).fill_null("")

    @cached_property
    def _is_bare(self) -> bool:
        """Whether all texts are ASCII with no space. As signed bytes, all others are lower."""
        chunks = (text_bytes(chunk).view(np.int8) for chunk in self.cells.chunks)
        return all(codes.min(initial=127) > ord(" ") for codes in chunks)

    @cached_property
    def distinct(self) -> Distinct:
        if not len(self):
            return Distinct(np.zeros(0, np.intp), np.zeros(0, object))
        chunks = self.text.dictionary_encode().chunks  # they share one dictionary
        codes = np.concatenate([chunk.indices.to_numpy() for chunk in chunks], dtype=np.intp)
        return Distinct(codes, chunks[-1].dictionary.to_numpy(zero_copy_only=False))

    @property
    def codes(self) -> Indices:
        """A number for each row, which is the same in rows with equal cells."""
        if pa.types.is_floating(self.cells.type):  # which are slow to write as text
            return np.asarray(pd.factorize(self.cells.to_numpy())[0])
        return self.distinct.codes

    @property
    def texts(self) -> Array:
        """Each row's text, as objects."""
        return self.distinct.texts[self.distinct.codes]

    @property
    def fixed_texts(self) -> Array:
        """Each row's text in NumPy's own type, unless one long text would pad all the others."""
        width = pc.max(pc.binary_length(self.text)).as_py() or 1
        if width > _LONGEST_FIXED_TEXT:
            return self.texts
        if any(text_bytes(chunk).max(initial=0) > 127 for chunk in self.text.chunks):
            return self.distinct.texts.astype(str)[self.distinct.codes]
        letters = np.empty((len(self), width), np.uint32)

        def fill(rows: slice) -> None:
            padded = pc.ascii_rpad(self.text[rows].combine_chunks(), width, "\0")
            letters[rows] = text_bytes(padded).reshape(-1, width)

        in_blocks(fill, len(self), width)
        return letters.view(f"U{width}").ravel()

    @property
    def blank(self) -> Mask:
        found = self.cells.is_null() if self.holds_numbers else pc.equal(self.text, "")
        return np.asarray(found.to_numpy())

    @property
    def is_empty(self) -> bool:
        return not cell_text(self.cells[0].as_py()).strip() and bool(self.blank.all())

    def contains(self, mark: str) -> bool:
        """Whether this stands in some cell that is a text."""
        chunks = [] if self.holds_numbers else self.cells.chunks
        # A search of the bytes is far quicker than one of each cell.
        found = any(mark.encode() in text_bytes(chunk).tobytes() for chunk in chunks)
        return found and any(
            pc.any(pc.match_substring(one.text, mark)).as_py() for one in (self.head, self)
        )


def text_bytes(texts: pa.Array) -> Array:
    """The bytes of all texts, one after the other."""
    _, offsets, content = texts.buffers()
    ends = np.frombuffer(
        offsets, np.int32 if texts.type == pa.string() else np.int64, texts.offset + len(texts) + 1
    )
    return np.frombuffer(content or b"", np.uint8)[ends[texts.offset] : ends[-1]]


def cell_text(cell: object) -> str:
    """A typed cell as a CSV file would hold it, so that both are read in one way."""
    if isinstance(cell, bytes):
        return cell.decode(errors="backslashreplace")
    if isinstance(cell, str):
        return cell
    if isinstance(cell, Mapping):
        return json.dumps(dict.fromkeys(map(str, cell), "..."), ensure_ascii=False)
    if isinstance(cell, COLLECTIONS):
        items = sorted(cell, key=str) if isinstance(cell, Set) else list(cell)
        return json.dumps(items, ensure_ascii=False, default=_plain)
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    return "" if pd.isna(cell) else str(cell)


def _plain(item: object) -> object:
    if isinstance(item, np.generic | np.ndarray):
        return item.tolist()
    return cell_text(item) or None
