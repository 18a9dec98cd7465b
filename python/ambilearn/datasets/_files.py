"""Bytes and text from a file that may be compressed, and the limits on what it may claim.

Each limit has a ceiling for any file. Under `limits_of` it also depends on the file's size, so
that a few bytes cannot ask for gigabytes.

A size that a file claims is checked before anything of that size is allocated. The limits grow with
the size of the file on disk, so that a small file cannot take gigabytes.

- Text after decompression: 2 MB plus 200 times the file's size, and at most 4 GB.
- A dense matrix, or all arrays of a MAT or npz file: 160 MB plus 240 times the file's size, and at
  most 1,000,000,000 entries.
- Features, and the rows of a sparse MAT variable: 1,100,000 plus one for each byte of the file, and
  at most 5,000,000.
- Labels: 100,000 plus one for each byte of the file, and at most 5,000,000.
- A workbook may unpack to 2 MB plus 40 times its size, and a sheet has at most 1,048,576 rows.

A plain CSV file reaches a limit only with a very large label matrix, or with tens of thousands of
columns and very few rows.

Sparse features with blank cells become a dense DataFrame, up to 10,000,000 entries. Larger ones
stay sparse: each blank is filled with the median of its column, with a warning.
"""

import bz2
import gzip
import lzma
import zipfile
from codecs import BOM_UTF8
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from io import BufferedIOBase
from math import prod
from pathlib import Path
from typing import BinaryIO, NamedTuple

import numpy as np
import pyarrow as pa

from .._utils.note import Option, refusal

MAX_BYTES = 4 * 10**9  # after decompression
MAX_CELLS = 10**9  # of a matrix that is held dense
MAX_COLUMNS = 5 * 10**6
SAVE_AS_CSV = " If the table is really so large, save it as a plain .csv file."

_OPENERS: dict[str, Callable[[BinaryIO], BufferedIOBase]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
}
_MOST_HELD = 2**27  # bytes that are kept before it is known that a compressed file may be read
_FILE_SIZE: ContextVar[int | None] = ContextVar("file_size", default=None)


class Limit(NamedTuple):
    unit: str
    free: int  # what any file may ask for
    per_byte: int  # what each byte of the file adds
    ceiling: int

    def value(self, file_size: int | None = None) -> int:
        """The limit for a file of this size; by default, for the file that is being read."""
        if (size := file_size or _FILE_SIZE.get()) is None:
            return self.ceiling
        return min(self.free + self.per_byte * size, self.ceiling)

    def check(self, amount: int, claim: str, remedy: str = "") -> None:
        if amount > (most := self.value()):
            scope = f" for a file of {_FILE_SIZE.get():,} bytes" if most < self.ceiling else ""
            raise ValueError(f"{claim}, over the limit of {most:,} {self.unit}{scope}.{remedy}")


UNPACKED = Limit("bytes", 2 * 10**6, 200, MAX_BYTES)
MEMORY = Limit("bytes", 160 * 10**6, 240, 8 * MAX_CELLS)
LABELS = Limit("labels", 100_000, 1, MAX_COLUMNS)
_COLUMNS = Limit("columns", 1_100_000, 1, MAX_COLUMNS)


@contextmanager
def limits_of(source: object) -> Iterator[None]:
    """Fit the limits to the size of a file. A frame, a folder or a pipe gets the ceilings."""
    size = source.stat().st_size if isinstance(source, Path) and not source.is_dir() else 0
    token = _FILE_SIZE.set(size or None)
    try:
        yield
    finally:
        _FILE_SIZE.reset(token)


def plain_name(path: Path) -> Path:
    """`path` without the suffix of its compression."""
    return path.with_suffix("") if path.suffix.lower() in _OPENERS else path


@contextmanager
def parsing(kind: str) -> Iterator[None]:
    """Make a ValueError of whatever another library raises for bytes that it cannot parse."""
    try:
        yield
    except Exception as error:
        raise ValueError(f"It cannot be read as {kind}: {error}") from error


def read_bytes(path: Path) -> bytes:
    if path.suffix.lower() not in _OPENERS:
        if (size := path.stat().st_size) > MAX_BYTES:
            raise ValueError(f"It has {size:,} bytes, over the limit of {MAX_BYTES:,}.")
        return path.read_bytes()
    chunks, size = [], 0
    for chunk in _unpack(path):
        if (size := size + len(chunk)) <= _MOST_HELD:
            chunks.append(chunk)
    return b"".join(chunks if size <= _MOST_HELD else _unpack(path))


def _unpack(path: Path) -> Iterator[bytes]:
    size = 0
    with open(path, "rb") as packed, _OPENERS[path.suffix.lower()](packed) as file:
        while True:
            with parsing(f"a {path.suffix} file"):
                chunk = file.read(1 << 20)
            if not chunk:
                return
            if (size := size + len(chunk)) > MAX_BYTES:
                raise ValueError(f"It unpacks to more than the limit of {MAX_BYTES:,} bytes.")
            # Against the bytes used so far, so that the refusal comes early.
            if size > UNPACKED.value(packed.tell()):
                raise ValueError(
                    f"It unpacks to more than the limit of {UNPACKED.per_byte} times its size. "
                    "If you trust it, unpack it first."
                )
            yield chunk


def read_text(path: Path, encoding: str | None) -> str:
    return _decode(read_bytes(path), encoding)


def read_utf8(path: Path, encoding: str | None) -> memoryview:
    """The text as UTF-8. A file that is that already is only checked, which is much quicker."""
    if path == plain_name(path) and 0 < (size := path.stat().st_size) <= MAX_BYTES:
        with path.open("rb") as file:  # NumPy's memory is quicker to fill than that of bytes
            content = np.fromfile(file, np.uint8, size).data
    else:
        content = memoryview(read_bytes(path))
    if not encoding:
        buffers = [None, pa.py_buffer(np.array([0, len(content)], np.int64)), pa.py_buffer(content)]
        with suppress(pa.ArrowInvalid):  # `_decode` will name the line
            pa.Array.from_buffers(pa.large_string(), 1, buffers).validate(full=True)
            return content
    return memoryview(_decode(bytes(content), encoding).encode())


def _decode(content: bytes, encoding: str | None) -> str:
    # Decoded, a byte-order mark would make each character of an ASCII file take two bytes.
    skip = len(BOM_UTF8) if not encoding and content.startswith(BOM_UTF8) else 0
    try:
        return str(memoryview(content)[skip:], encoding or "utf-8").removeprefix("\ufeff")
    except LookupError as error:
        template = "{given} is not a known text encoding."
        given = Option.named("encoding", encoding)
        raise refusal("no-such-encoding", template, given=given) from error
    except UnicodeDecodeError as error:
        raise refusal(
            "wrong-encoding",
            "Line {line} is not {encoding} text. Save the file as UTF-8, or give its "
            "{--encoding}, such as cp1252 (Western Windows), gb18030 (Chinese) or utf-16.",
            line=content.count(b"\n", 0, skip + error.start) + 1,
            encoding=encoding or "UTF-8",
        ) from error


def unpacked_size(archive: zipfile.ZipFile) -> int:
    """The most that reading every member can give."""
    members = archive.infolist()
    # zipfile unpacks the other methods without regard to the size that a member claims.
    if {member.compress_type for member in members} - {zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED}:
        raise ValueError("its members are packed by another method than deflate")
    return sum(member.file_size for member in members)


def check_cells(shape: tuple[int, ...], what: str, itemsize: int = 4) -> None:
    cells = prod(max(int(size), 1) for size in shape)
    claim = f"{what} would be {' x '.join(f'{size:,}' for size in shape)}"
    if cells > MAX_CELLS:
        raise ValueError(f"{claim}, over the limit of {MAX_CELLS:,} entries.")
    MEMORY.check(min(cells * itemsize, MEMORY.ceiling), claim)


def table_cost(n_rows: int = 0, n_cells: int = 0, n_columns: int = 0) -> int:
    """Roughly the bytes that reading a table takes. Its time grows in the same way."""
    return 200 * n_rows + 40 * n_cells + 1500 * n_columns


def check_cost(n_bytes: int) -> None:
    """The estimate is too rough to refuse a file that is itself large."""
    claim = f"The table would take {n_bytes:,} bytes"
    MEMORY.check(min(n_bytes, MEMORY.ceiling), claim, SAVE_AS_CSV)


def check_table(n_rows: int, n_columns: int) -> None:
    check_cells((n_rows, n_columns), "The table")
    check_cost(table_cost(n_rows, n_rows * n_columns, n_columns))


def check_columns(number: int, what: str) -> None:
    _COLUMNS.check(number, f"It claims {number:,} {what}")


class Budget:
    """Adds up the memory of a file's parts, of which each may be small."""

    def __init__(self, what: str, remedy: str = "") -> None:
        self._what, self._remedy, self._spent, self._most = what, remedy, 0, MEMORY.value()

    def spend(self, n_bytes: int) -> None:
        self._spent += n_bytes
        if self._spent > self._most:
            claim = f"{self._what} would take {self._spent:,} bytes or more"
            MEMORY.check(self._spent, claim, self._remedy)
