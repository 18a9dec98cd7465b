import io
import struct
import zipfile

import h5py
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse
from scipy.io import savemat

X = np.arange(8.0).reshape(4, 2)
Y = np.array([[1, 1, 0], [0, 1, 0], [0, 1, 1], [1, 0, 1]])
TRUTH = np.array([0, 1, 2, 2])


def cell(*values):
    cells = np.empty((len(values), 1), dtype=object)
    for position, value in enumerate(values):
        cells[position, 0] = value
    return cells


def mat(**variables):
    savemat(file := io.BytesIO(), variables)
    return file.getvalue(), "a.mat"


def npz(**variables):
    np.savez(file := io.BytesIO(), **variables)
    return file.getvalue(), "a.npz"


def mat73(**variables):
    """Write variables in MATLAB's layout of HDF5."""

    def write(group, name, value):
        if isinstance(value, dict):
            node = group.create_group(name)
            for field, inner in value.items():
                write(node, field, inner)
        elif sparse.issparse(value):
            node = group.create_group(name)
            node.attrs["MATLAB_sparse"] = np.uint64(value.shape[0])
            node["data"] = value.data
            node["ir"], node["jc"] = value.indices.astype("u8"), value.indptr.astype("u8")
        elif isinstance(value, str):
            node = group.create_dataset(name, data=np.array([[ord(c)] for c in value], "u2"))
            node.attrs["MATLAB_class"] = np.bytes_("char")
        elif value.dtype == object:
            store = group.file.require_group("#refs#")
            references = [write(store, f"{name}{n}", v).ref for n, v in enumerate(value.flat)]
            node = group.create_dataset(name, data=[references], dtype=h5py.ref_dtype)
        else:
            node = group.create_dataset(name, data=np.atleast_2d(value).T)
        return node

    with h5py.File(buffer := io.BytesIO(), "w", userblock_size=512) as file:
        for name, value in variables.items():
            write(file, name, value)
    return b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM" + buffer.getvalue()[128:], "a.mat"


@pytest.mark.parametrize("save", [mat, mat73])
@pytest.mark.parametrize(
    "variables",
    [
        {"data": X, "partial_target": sparse.csc_array(Y.T), "target": np.eye(3)[TRUTH].T},
        {"data": X, "partial_target": 2 * Y.T - 1, "target": TRUTH + 1.0},
        {"set": {"X": X.astype("u1"), "Y_P": Y, "Y": np.eye(3)[TRUTH]}},
    ],
)
def test_partial_layouts(read, save, variables):
    data = read(*save(**variables))
    assert (data.task, data.X.dtype) == ("partial", np.float64)
    assert [data.X.tolist(), data.Y.tolist()] == [X.tolist(), Y.tolist()]
    assert_array_equal(data.y_true, TRUTH)


@pytest.mark.parametrize("save", [mat, mat73])
def test_bags_of_one_instance_keep_their_shape(read, save):
    names = cell("sea", "été", "山")
    data = read(*save(bags=cell(X[:1], X, X[2:], X[3:]), targets=2 * Y.T - 1, class_name=names))
    assert [bag.shape for bag in data.X] == [(1, 2), (4, 2), (2, 2), (1, 2)]
    assert (data.task, data.label_names) == ("miml", ["sea", "été", "山"])


def test_npz(read):
    assert (read(*npz(X=X, Y=Y)).task, read(*mat(X=X, Y=Y)).task) == ("partial", "multilabel")
    assert read(*npz(X=X, Y=Y), task="multilabel").task == "multilabel"
    assert_array_equal(read(*npz(X=X, Y=Y, y=TRUTH)).y_true, TRUTH)
    named = read(*npz(a=X, b=["p|q", "q", "r|q", "p|r"]), features="a", labels="b")
    assert (named.Y.tolist(), named.label_names) == (Y.tolist(), ["p", "q", "r"])
    classes = read(*npz(X=X, y=TRUTH, class_names=["c", "b", "a"]))
    assert [classes.label_names[column] for column in classes.y_true] == ["c", "b", "a", "a"]
    bags = read(*npz(X=X, Y=Y[[0, 2, 0, 2]], bag=[7, 5, 7, 5]))
    assert (bags.task, bags.ids.tolist()) == ("miml", ["7", "5"])
    assert_array_equal(bags.X[1], X[[1, 3]])


def test_test_part_has_the_training_labels(read):
    data = read(*npz(X_train=X, y_train=TRUTH, X_test=X[:1], y_test=[2]))
    assert (data.test.Y.tolist(), data.test.y_true.tolist()) == ([[0, 0, 1]], [2])


def test_square_labels_follow_the_name(read):
    assert_array_equal(read(*mat(data=X[:3], partial_target=Y[:3].T)).Y, Y[:3])
    assert_array_equal(read(*mat(X=X[:3], Y_P=Y[:3])).Y, Y[:3])


def test_folds_as_row_numbers(read):
    data = read(*mat(X=X, Y=Y, tr_idx=cell([1, 2, 4], [3]), te_idx=cell([3], [1, 2, 4])))
    assert [rows.tolist() for rows in data.folds[0]] == [[0, 1, 3], [2]]


@pytest.mark.parametrize(
    ("file", "message"),
    [
        (mat(A=X), "'A'.*--features"),
        (mat(X=X), "--labels"),
        (mat(X=X.T, Y=Y), "rows x features"),
        (mat(X=X, Y=Y - np.eye(4, 3, -2)), "both -1"),
        (mat(bags=cell(X, np.zeros((0, 2))), Y=[0, 1]), "Bag 2"),
        (mat(bags=cell(X, X.T), Y=[0, 1]), "Bag 2 of 'bags' has 4 features"),
        (mat(X=X, Y_P=Y, Y=TRUTH + 5), "none of the labels"),
        (npz(X=X, Y=cell({1}, {2}, {1}, {2})), "pickled"),
    ],
    ids=lambda value: "file",
)
def test_mistakes_are_named(read, file, message):
    with pytest.raises(ValueError, match=message):
        read(*file)


def test_absurd_sizes_are_refused(read):
    content, name = mat(X=cell(X, X, X))
    huge = content.replace(struct.pack("<ii", 3, 1), struct.pack("<ii", 2**30, 2**30), 1)
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive, archive.open("X.npy", "w") as npy:
        header = {"descr": "<f8", "fortran_order": False, "shape": (10**9, 10**9)}
        np.lib.format.write_array_header_1_0(npy, header)
    with h5py.File(hdf5 := io.BytesIO(mat73(Y=Y)[0]), "r+") as file:
        file.create_dataset("X", shape=(10**6, 10**6), dtype="f8", chunks=(8, 8))
    tall = mat(X=sparse.csc_array((2 * 10**9, 1)), Y=Y)
    for file in ((huge, name), (packed.getvalue(), "a.npz"), (hdf5.getvalue(), name), tall):
        with pytest.raises(ValueError, match="over the limit"):
            read(*file)
