"""Whatever a file holds, `load` gives a sound data set or a ValueError."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

from tests.datasets.test_array_formats import TRUTH, X, Y, cell, mat, npz
from tests.datasets.test_tables import CLEAN, GERMAN, SAVED
from tests.datasets.test_text_formats import BAGS, DENSE, PLAIN, SPARSE

SAMPLES = [
    *((text.encode(), "a.arff") for text in (DENSE, SPARSE, BAGS, PLAIN + "1,2,x\n{1 5}")),
    *((text.encode(), "a.csv") for text in (CLEAN, GERMAN)),
    (b"2 4 3\n0,1 1:1\n 2:5\n", "a.txt"),
    (b"0,1 1:1\n2 2:5 7:1\n", "a.svm"),
    mat(data=X, partial_target=sparse.csc_array(Y.T * 1.0), target=TRUTH),
    mat(set={"bags": cell(X, X[:1], X, X), "targets": Y.T, "class_name": cell("a", "b", "c")}),
    npz(X=X, Y=Y),
    ((SAVED / "survey.xlsx").read_bytes(), "a.xlsx"),
]
PIECES = [
    *(bytes([byte]) for byte in b"{}'\"\\,;|%?: \n\r\t-.019\0\xff\x08\x0e"),
    *(b"", b"nan", b"1e999", b"9" * 25, b"relational", b"string", b"@end", b"@data", b"\\u0000"),
    *(b"\n@attribute z {0,1}\n", b"\n@attribute z relational\n", b"\xff\xff\xff\x7f"),
]
EDITS = st.tuples(st.floats(0, 1), st.sampled_from(PIECES) | st.binary(max_size=3), st.booleans())


def check(read, content, name):
    try:
        data = read(content, name)
    except ValueError as error:
        assert str(error).startswith(name)  # noqa: PT017
        return
    n_rows = len(data.X) if isinstance(data.X, list) else data.X.shape[0]
    assert data.Y.shape == (n_rows, len(data.label_names))
    assert np.isin(data.Y[~np.isnan(data.Y)], (0, 1)).all()


@pytest.mark.parametrize(("content", "name"), SAMPLES, ids=[name for _, name in SAMPLES])
@settings(max_examples=60)
@given(edits=st.lists(EDITS, min_size=1, max_size=3))
def test_damaged_files(read, content, name, edits):
    for where, piece, overwrite in edits:
        at = int(where * len(content))
        content = content[:at] + piece + content[at + overwrite * max(len(piece), 1) :]
    check(read, content, name)


@given(st.binary(), st.sampled_from(["a.arff", "a.arff.gz", "a.csv", "a.mat", "a.npz", "a.txt"]))
def test_any_bytes(read, content, name):
    check(read, content, name)


@pytest.mark.parametrize("piece", ["'", '"\\', "{", "\\'", "%", " "])
def test_long_runs_of_one_mark_do_not_hang(read, piece):
    with pytest.raises(ValueError, match="Line 6"):
        read(PLAIN + "1," + piece * 200_001, "a.arff")
