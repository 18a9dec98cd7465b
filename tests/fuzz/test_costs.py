"""Small files that claim or unpack to much: each is read or refused within the child's limits."""

import bz2
import gzip
import io
import lzma
import struct
import zipfile
import zlib

import h5py
import numpy as np
import pytest
from scipy import sparse

from tests.datasets.test_array_formats import cell, mat, mat73

MAT = b"MATLAB 5.0 MAT-file".ljust(124) + b"\0\1IM"
ROWS = b"1,2,a\n" * 2**19


def element(kind, body):
    return struct.pack("<II", kind, len(body)) + body + bytes(-len(body) % 8)


def array(array_class, shape, *parts):
    head = element(6, struct.pack("<II", array_class, 0)) + element(5, struct.pack("<II", *shape))
    return element(14, head + element(1, b"X") + b"".join(parts))


def compressed(content):
    return MAT + struct.pack("<II", 15, len(packed := zlib.compress(content))) + packed


def in_hdf5(build):
    with h5py.File(stream := io.BytesIO(mat73(Y=np.eye(2))[0]), "r+") as file:
        build(file)
    return stream.getvalue()


def shared_cells(file):
    node = file.create_dataset("#refs#/0", data=[[1.0]])
    for name in [*(f"#refs#/{depth}" for depth in range(1, 50)), "X"]:
        node = file.create_dataset(name, data=[[node.ref] * 2], dtype=h5py.ref_dtype)


def zipped(method, shape):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", method) as archive, archive.open("X.npy", "w") as member:
        header = {"descr": "|u1", "fortran_order": False, "shape": shape}
        np.lib.format.write_array_header_1_0(member, header)
    return file.getvalue()


def wide_arff(kind, row, n_rows=6000):
    attributes = "".join(f"@attribute a{number} {kind}\n" for number in range(20_000))
    head = f"@relation r\n{attributes}@attribute class {{a,b}}\n@data\n"
    return (head + f"{row}\n" * n_rows).encode()


def wide_bags():
    attributes = "".join(f"@attribute a{number} real\n" for number in range(10_000))
    head = f"@relation r\n@attribute b relational\n{attributes}@end b\n@attribute class {{a}}\n"
    return (head + "@data\n" + "'{}\\n{}',a\n" * 9000).encode()


REFUSED = {
    "gzip.csv.gz": lambda: gzip.compress(ROWS) * 1300,
    "bzip.arff.bz2": lambda: bz2.compress(bytes(2**22)) * 200,
    "xz.svm.xz": lambda: lzma.compress(bytes(2**22), preset=0) * 200,
    "labels_claimed.svm": lambda: b"900 10 100000\n" + b"0 1:1\n" * 900,
    "label_names_claimed.svm": lambda: b"1 10 1000000\n0 1:1\n",
    "features_claimed.svm": lambda: b"0 4999999:1\n",
    "a_class_each.svm": lambda: b"".join(b"%d 1:1\n" % row for row in range(25_000)),
    "struct_without_fields.mat": lambda: (
        MAT + array(2, (1, 4 * 10**8), element(5, b"\x08\0\0\0"), element(1, b""))
    ),
    "text_without_data.mat": lambda: MAT + array(4, (1, 9 * 10**8), element(16, b"")),
    "empty_cells.mat": lambda: compressed(array(1, (1, 10**6), element(14, b"") * 10**6)),
    "claims_gigabytes.mat": lambda: compressed(struct.pack("<II", 14, 3 * 10**9)),
    "sparse_labels.mat": lambda: mat(
        X=sparse.csc_array((10**5, 2)), Y=sparse.csc_array((10**5, 5000))
    )[0],
    "sparse_bags.mat": lambda: mat(X=cell(*[sparse.csc_array((10**6, 9))] * 40), y=range(40))[0],
    "shared_cells.mat": lambda: in_hdf5(shared_cells),
    "unwritten.mat": lambda: in_hdf5(lambda file: file.create_dataset("X", (20_000,) * 2, "f8")),
    "bytes.npz": lambda: zipped(zipfile.ZIP_DEFLATED, (20_000, 20_000)),
    "wide_bags.arff": wide_bags,
    "first_values.arff": lambda: wide_arff("{p,q,r}", "{}"),
}
READ = {
    "one_blank.arff": lambda: wide_arff("real", "{5 1}") + b"{7 ?}\n",
    "two_values.arff": lambda: wide_arff("{no,yes}", "{5 yes}"),
    "long_id.mat": lambda: mat(
        X=np.ones((9000, 1)), y=np.arange(9000) % 2, id=cell("x" * 30_000, *"a" * 8999)
    )[0],
}


@pytest.mark.parametrize("name", [*REFUSED, *READ])
def test_a_small_file_costs_little(child, tmp_path, name):
    (path := tmp_path / name).write_bytes((REFUSED | READ)[name]())
    outcome, details = child.run(path, {})
    assert outcome == ("read" if name in READ else "refused"), details
    assert name in READ or "the limit of" in details


def test_members_that_unpack_without_bound_are_refused(child, tmp_path):
    (path := tmp_path / "a.npz").write_bytes(zipped(zipfile.ZIP_BZIP2, (0, 0)))
    assert "another method than deflate" in child.run(path, {})[1]
