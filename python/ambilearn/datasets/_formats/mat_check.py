"""A walk over a MAT v5 file's tags before SciPy reads it.

SciPy trusts the type codes and sizes that it finds: a damaged file can crash the interpreter or
make it allocate without bound.
"""

import struct
import zlib
from collections.abc import Iterator
from itertools import islice
from math import prod

from .._files import Budget

_MATRIX, _COMPRESSED = 14, 15
_PLAIN_TYPES = {1, 2, 3, 4, 5, 6, 7, 9, 12, 13, 16, 17, 18}
_CELL, _STRUCT, _OBJECT, _SPARSE, _FUNCTION, _OPAQUE = 1, 2, 3, 5, 16, 17
# How many plain elements open an array of each class; a numeric or text array has four.
_PLAIN_PARTS = {_CELL: 3, _STRUCT: 5, _OBJECT: 6, _SPARSE: 6, _FUNCTION: 3, _OPAQUE: 4}
_COMPLEX = 0x800
_ELEMENT_BYTES = 300  # charged for each element: a cell of small arrays costs more than its data
_DAMAGED = "its structure is damaged or cut short"


def check_version_5(content: bytes) -> None:
    order = "<" if content[126:128] == b"IM" else ">"
    remedy = " If you trust it, save it with -v6, which does not compress."
    unpacked, held = Budget("unpacking it", remedy), Budget("its variables", remedy)
    for kind, body in _elements(memoryview(content)[128:], order, held):
        if kind == _COMPRESSED:
            kind, size = struct.unpack(order + "II", zlib.decompressobj().decompress(body, 8))
            unpacked.spend(size)
            body = memoryview(zlib.decompressobj().decompress(body, 8 + size))[8:]
            if len(body) < size or not size:
                raise ValueError(_DAMAGED)
        _check_array(kind, body, order, held)


def _elements(content: memoryview, order: str, held: Budget) -> Iterator[tuple[int, memoryview]]:
    at = 0
    while at < len(content):
        held.spend(_ELEMENT_BYTES)
        kind, size = struct.unpack_from(order + "II", content, at)
        if kind >> 16:  # a small element shares eight bytes with its tag
            kind, size, start, at = kind & 0xFFFF, kind >> 16, at + 4, at + 8
        else:
            start, at = at + 8, at + 8 + size + (0 if kind == _COMPRESSED else -size % 8)
        if start + size > min(at, len(content)):
            raise ValueError(_DAMAGED)
        yield kind, content[start : start + size]


def _check_array(kind: int, body: memoryview, order: str, held: Budget) -> None:
    if kind != _MATRIX:
        raise ValueError(_DAMAGED)
    if not body:
        return
    parts = _elements(body, order, held)
    plain = [next(parts)]
    flags, _ = struct.unpack(order + "II", plain[0][1])
    array_class = flags & 0xFF
    nests = array_class in _PLAIN_PARTS and array_class != _SPARSE
    n_plain = _PLAIN_PARTS.get(array_class, 4) + (bool(flags & _COMPLEX) and not nests)
    plain += islice(parts, n_plain - 1)
    if len(plain) < n_plain or any(kind not in _PLAIN_TYPES for kind, _ in plain):
        raise ValueError(_DAMAGED)
    expected = int(nests)
    if array_class != _OPAQUE:
        shape = struct.unpack(f"{order}{len(plain[1][1]) // 4}I", plain[1][1])
        if not 2 <= len(shape) <= 32:
            raise ValueError(_DAMAGED)
        if array_class != _SPARSE:
            held.spend(8 * prod(max(size, 1) for size in shape))
        if array_class == _CELL:
            expected = prod(shape)
        elif array_class in (_STRUCT, _OBJECT):
            (name_length,) = struct.unpack(order + "I", plain[-2][1])
            expected = prod(shape) * (len(plain[-1][1]) // max(name_length, 1))
    held.spend(_ELEMENT_BYTES * expected)
    if len(children := list(islice(parts, expected + 1))) != expected:
        raise ValueError(_DAMAGED)
    for child in children:
        _check_array(*child, order, held)
