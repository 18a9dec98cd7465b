"""Damage to a file's bytes, or to what a container holds, packed and sealed again."""

import bz2
import gzip
import hashlib
import io
import json
import lzma
import re
import struct
import zipfile
import zlib
from functools import partial

import numpy as np

PIECES = [
    *(bytes([byte]) for byte in b"{}[]<>'\"\\,;|%?:# \n\r\t-.019\0\xff\x08\x0e"),
    *(b"nan", b"inf", b"1e999", b"null", b"true", b"relational", b"string", b"@end", b"@data"),
    *(b"\\u0000", b"\\ud800", "\u00a0\u2028\u0663".encode(), b"\n@attribute z {0,1}\n"),
]
NUMBERS = [0, 1, 2, 3, 5, 14, 15, 255, 2**16, 10**6, 10**7, 10**9, 2**31 - 1, 2**32 - 1]
VALUES = [None, True, -1, 0.5, 1e300, 10**30, "", "auto", "0", [], [[]], {}, *NUMBERS]
TYPES = ["?", "u1", "i1", "i4", "u8", ">i8", "f2", "f4", ">f8", "g", "c16", "U3", "S3", "M8[s]"]
PACKERS = {
    "gz": (gzip.decompress, partial(gzip.compress, mtime=0)),
    "bz2": (bz2.decompress, bz2.compress),
    "xz": (lzma.decompress, lzma.compress),
}


def mutate(name, content, random):
    suffix = name.rpartition(".")[2]
    if random.random() < 0.85:  # checksums stop most damage to the outside of a container
        if suffix in PACKERS:
            unpack, pack = PACKERS[suffix]
            return pack(damage(unpack(content), random))
        if suffix in ("npz", "xlsx", "model"):
            return _in_zip(content, random, sealed=suffix == "model")
        if suffix == "mat" and content[128:132] == struct.pack("<I", 15):
            return _in_compressed_element(content, random)
    return damage(content, random)


def damage(content, random):
    for _ in range(random.choice([1, 1, 1, 2, 3, 8])):
        at = random.randrange(len(content) + 1)
        end, piece = at, random.choice(PIECES)
        match random.randrange(9):
            case 0:
                piece, end = random.randbytes(1), at + 1
            case 1:
                end = at + len(piece)
            case 2:
                piece, end = b"", at + random.choice([1, 1, 8, 30, len(content)])
            case 3:
                start = random.randrange(len(content) + 1)
                piece = content[start : start + random.randrange(60)] * random.choice([1, 1, 500])
            case 4 | 5:  # sizes, counts and indices in a binary format
                at -= at % 4
                piece, end = struct.pack("<I", random.choice(NUMBERS)), at + 4
            case 6 | 7 if number := re.compile(rb"[0-9]+").search(content, at):
                at, end = number.span()
                piece = str(random.choice([-1, 10**25, *NUMBERS])).encode()
        content = content[:at] + piece + content[end:]
    return content


def _in_compressed_element(content, random):
    elements, at = [], 128
    while at < len(content):
        (size,) = struct.unpack_from("<I", content, at + 4)
        elements.append(content[at + 8 : (at := at + 8 + size)])
    chosen = random.randrange(len(elements))
    elements[chosen] = zlib.compress(damage(zlib.decompress(elements[chosen]), random))
    return content[:128] + b"".join(struct.pack("<II", 15, len(body)) + body for body in elements)


def _in_zip(content, random, *, sealed):
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    central = [name for name in members if re.search(r"\.json|sheet\d+\.xml$|Strings", name)]
    name = random.choice(central if central and random.random() < 0.5 else list(members))
    if (luck := random.random()) < 0.03:
        del members[name]
    elif luck < 0.8 and name.endswith(".npy"):
        members[name] = _in_array(members[name], random)
    elif luck < 0.8 and name.endswith(".json"):
        members[name] = _in_tree(members[name], random)
    else:
        members[name] = damage(members[name], random)
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        for name, member in members.items():
            method = zipfile.ZIP_STORED if sealed else zipfile.ZIP_DEFLATED
            archive.writestr(zipfile.ZipInfo(name), member, method)
        archive.comment = bytes(64 * sealed)
    if not sealed:
        return file.getvalue()
    body = file.getvalue()[:-64]
    return body + hashlib.sha256(body).hexdigest().encode()


def _in_array(member, random):
    """A sound .npy file whose array has another type, shape or entry."""
    array = np.load(io.BytesIO(member))
    numeric = array.dtype.kind in "biuf"
    with np.errstate(all="ignore"):
        match random.randrange(6):
            case 0 if numeric:
                array = array.astype(random.choice(TYPES))
            case 1:
                array = random.choice([array.T, array.ravel(), array[None], array[..., None]])
            case 2 if array.ndim:
                size = random.choice([0, 1, 2, 50])
                axis = random.randrange(array.ndim)
                array = np.resize(array, (*array.shape[:axis], size, *array.shape[axis + 1 :]))
            case 3:
                array = np.zeros(random.choice([(), array.shape]), array.dtype)
            case _ if array.size:
                entry = random.choice([np.nan, np.inf, 1e300, -1, -(2**31), *NUMBERS])
                array.flat[random.randrange(array.size)] = np.array(entry).astype(array.dtype)
    np.save(file := io.BytesIO(), array)
    return file.getvalue()


def _in_tree(member, random):
    """Sound JSON in which one entry is dropped, or replaced by a plain value or another entry."""

    def places(node):
        for key in node if isinstance(node, dict) else range(len(node)):
            yield node, key
            if isinstance(node[key], dict | list):
                yield from places(node[key])

    found = list(places(tree := json.loads(member)))
    (node, key), (other, other_key) = random.choice(found), random.choice(found)
    if (luck := random.random()) < 0.2:
        del node[key]
    else:
        node[key] = json.loads(
            json.dumps(other[other_key] if luck < 0.5 else random.choice(VALUES))
        )
    return json.dumps(tree).encode()
