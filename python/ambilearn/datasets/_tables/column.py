"""One column of a table. Its cells stay in Arrow, and only the distinct ones become strings."""

import json
from collections.abc import Iterable, Mapping, Sequence, Set
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ..._labels.notation import COLLECTIONS
from ..._utils.cached import cached_property
from ..._utils.types import Array, Indices, Mask
from ...ops._jobs import in_blocks

HEAD_ROWS = 200  # these rule out most guesses about a column
_MANY_ROWS = 500_000
_LONGEST_FIXED_TEXT = 100
_TEXTS = pa.string(), pa.large_string()


class Distinct(NamedTuple):
    """Row i has ``texts[codes[i]]``. The texts are in the order of their first rows."""

    codes: Indices
    texts: Array

    @property
    def counts(self) -> Indices:
        return np.bincount(self.codes)


class Column:
    """`cells` are texts as they were written, or numbers. A null is a blank.

    `declared` is "string" or "categorical", if a DataFrame, Parquet or JSON gives it that type.
    It is "collections" if some cells were lists or mappings, which `cell_text` writes as JSON.
    Texts that repeat are kept only once, as soon as their codes are known.
    """

    _packed: "tuple[Indices, Column] | None" = None  # each row's place among the written texts

    def __init__(self, cells: pa.ChunkedArray, declared: str | None = None) -> None:
        self.cells, self.declared = cells, declared
        self.holds_numbers, self._length = cells.type not in _TEXTS, len(cells)

    @cached_property
    def cells(self) -> pa.ChunkedArray:
        assert self._packed is not None
        codes, written = self._packed
        return written.cells.take(codes)

    @classmethod
    def of_texts(cls, texts: Iterable[str], declared: str | None = None) -> Self:
        """Half of a surrogate pair, which no file can hold, becomes its escape."""
        cells = [text.encode(errors="backslashreplace") for text in texts]
        return cls(pa.chunked_array([cells], pa.large_string()), declared)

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
        kinds = [piece.declared for piece in filled]
        declared = "collections" if "collections" in kinds else kinds[0]
        return cls(pa.chunked_array(chunks, columns[0].type), declared)

    def __len__(self) -> int:
        return self._length

    def take(self, rows: Indices | slice) -> "Column":
        if isinstance(rows, slice) and rows.indices(len(self)) == (0, len(self), 1):
            return self
        if self._packed:
            codes, written = self._packed
            return Column(written.cells.take(codes[rows]), self.declared)
        cells = self.cells[rows] if isinstance(rows, slice) else self.cells.take(rows)
        return Column(cells, self.declared)

    @cached_property
    def head(self) -> "Column":
        return self.take(slice(HEAD_ROWS))

    @cached_property
    def text(self) -> pa.ChunkedArray:
        """The cells as a CSV file would hold them, without spaces around them, and "" if blank."""
        if not self.holds_numbers:
            # As signed bytes, all but ASCII are below the space.
            chunks = (text_bytes(chunk).view(np.int8) for chunk in self.cells.chunks)
            is_bare = all(codes.min(initial=127) > ord(" ") for codes in chunks)
            return (self.cells if is_bare else pc.utf8_trim_whitespace(self.cells)).fill_null("")
        if pa.types.is_integer(self.cells.type):
            return self.cells.cast(pa.string()).fill_null("")
        coded = self.cells.combine_chunks().dictionary_encode()
        texts = pa.array(map(cell_text, coded.dictionary.to_pylist()), pa.string())
        return pa.chunked_array([texts.take(coded.indices)]).fill_null("")

    def coded(self) -> pa.ChunkedArray:
        """The texts as written, in chunks that share one dictionary."""
        return (self.text if self.holds_numbers else self.cells).dictionary_encode("encode")

    @cached_property
    def _numbered(self) -> tuple[Indices, pa.ChunkedArray]:
        """The fields of `distinct`, with the texts still in Arrow."""
        if not len(self):
            return np.zeros(0, np.intp), pa.chunked_array([], pa.string())
        chunks = self.coded().chunks
        codes = np.concatenate([chunk.indices.to_numpy() for chunk in chunks], dtype=np.intp)
        written = Column(pa.chunked_array([chunks[-1].dictionary]))
        if not self.holds_numbers and 2 * len(written) <= len(self):
            self._packed = codes, written
            for name in "cells", "text":
                vars(self).pop(name, None)
            del chunks
            release_memory(len(self))
        if written.text.equals(written.cells):
            return codes, written.cells
        merged, texts = Column(written.text)._numbered  # some differ only in spaces
        return merged[codes], texts

    @cached_property
    def distinct(self) -> Distinct:
        codes, texts = self._numbered
        return Distinct(codes, texts.to_numpy())

    @property
    def text_codes(self) -> Indices:
        """The codes of `distinct`. No Python strings are made, which matters for ids."""
        return self._numbered[0]

    @property
    def codes(self) -> Indices:
        """A number for each row, which is the same in rows with equal cells."""
        if self.holds_numbers and pa.types.is_floating(self.cells.type):  # slow to write as text
            return np.asarray(pd.factorize(self.cells.to_numpy())[0])
        return self.text_codes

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
        if self._packed:
            codes, written = self._packed
            return written.blank[codes]
        found = self.cells.is_null() if self.holds_numbers else pc.equal(self.text, "")
        return np.asarray(found.to_numpy())

    @cached_property
    def first(self) -> str:
        """The first row's text, which rules out most guesses."""
        return cell_text(self.head.cells[0].as_py()).strip()

    @property
    def is_empty(self) -> bool:
        return not self.first and all(one.blank.all() for one in (self.head, self))

    def for_numbers(self, decimal: str) -> "Column":
        """The same cells, in the form that is quickest to read as numbers with this mark."""
        return self

    def contains(self, mark: str) -> bool:
        """Whether this stands in some cell that is a text."""
        if self._packed:
            return self._packed[1].contains(mark)
        chunks = [] if self.holds_numbers else self.cells.chunks
        # A search of the bytes is far quicker than one of each cell.
        found = any(mark.encode() in text_bytes(chunk).tobytes() for chunk in chunks)
        return found and any(
            pc.any(pc.match_substring(one.text, mark)).as_py() for one in (self.head, self)
        )


def release_memory(n_rows: int) -> None:
    """Arrow keeps what it has freed, and NumPy cannot use that. For few rows, reuse gains more."""
    if n_rows > _MANY_ROWS:
        pa.default_memory_pool().release_unused()


def text_edges(texts: pa.Array) -> Array:
    """Where each text starts in Arrow's buffer, and where the last one ends."""
    kind = np.int32 if texts.type == pa.string() else np.int64
    return np.frombuffer(texts.buffers()[1], kind, texts.offset + len(texts) + 1)[texts.offset :]


def text_bytes(texts: pa.Array) -> Array:
    """The bytes of all texts, one after the other."""
    edges = text_edges(texts)
    return np.frombuffer(texts.buffers()[2] or b"", np.uint8)[edges[0] : edges[-1]]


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


def labels_cell(labels: Sequence[str], separator: str) -> str:
    """In a list with quotes, the reader of cells takes each name whole."""
    marks = separator, *"])}"
    is_plain = len(labels) == 1 and not any(mark in labels[0] for mark in marks)
    return labels[0] if is_plain else json.dumps(labels, ensure_ascii=False)


def _plain(item: object) -> object:
    if isinstance(item, np.generic | np.ndarray):
        return item.tolist()
    return cell_text(item) or None
