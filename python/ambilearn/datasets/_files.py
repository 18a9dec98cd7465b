"""Bytes and text from a file that may be compressed, and the limits on what it may claim."""

import bz2
import gzip
import lzma
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from math import prod
from pathlib import Path
from typing import Any

MAX_BYTES = 4 * 10**9  # after decompression
MAX_CELLS = 10**9  # of a matrix that is held dense
MAX_COLUMNS = 5 * 10**6

_OPENERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}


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
    chunks, size = [], 0
    opener = _OPENERS.get(path.suffix.lower(), open)
    with opener(path, "rb") as file, parsing(f"a {path.suffix} file"):
        while size <= MAX_BYTES and (chunk := file.read(1 << 24)):
            chunks.append(chunk)
            size += len(chunk)
    check_bytes(size)
    return b"".join(chunks)


def read_text(path: Path, encoding: str | None) -> str:
    content = read_bytes(path)
    try:
        return content.decode(encoding or "utf-8").removeprefix("\ufeff")
    except LookupError as error:
        raise ValueError(f"--encoding {encoding} is not a known text encoding.") from error
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise ValueError(
            f"Line {line} is not {encoding or 'UTF-8'} text. Save the file as UTF-8, or give its "
            "--encoding, such as cp1252 (Western Windows), gb18030 (Chinese) or utf-16."
        ) from error


def check_bytes(size: int) -> None:
    if size > MAX_BYTES:
        raise ValueError(f"It unpacks to more than the limit of {MAX_BYTES:,} bytes.")


def check_cells(shape: tuple[int, ...], what: str) -> None:
    if prod(max(int(size), 1) for size in shape) > MAX_CELLS:
        size = " x ".join(f"{size:,}" for size in shape)
        raise ValueError(f"{what} would be {size}, over the limit of {MAX_CELLS:,} entries.")


def check_columns(number: int, what: str) -> None:
    if number > MAX_COLUMNS:
        raise ValueError(f"It claims {number:,} {what}, over the limit of {MAX_COLUMNS:,}.")
