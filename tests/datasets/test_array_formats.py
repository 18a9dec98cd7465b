import io
import struct
import zipfile

import h5py
import numpy as np
import pytest
import scipy
from numpy.testing import assert_array_equal
from scipy import sparse
from scipy.io import loadmat, savemat
from sklearn.neighbors import KNeighborsClassifier

from ambilearn.datasets._formats import variables as reader
from ambilearn.experiment import evaluate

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
        (mat(A=X), "'A'.*features="),
        (mat(X=X), "labels="),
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


SETS = np.array([[1, 1, 0], [0, 0, 0], [0, 1, 1], [1, 0, 0]])


@pytest.mark.parametrize("save", [mat, npz])
def test_partial_multi_label(read, save):
    data = read(*save(data=X, partial_labels=Y.T, target=SETS.T))
    assert (data.task, data.Y.tolist(), data.y_true.tolist()) == (
        "multilabel",
        Y.tolist(),
        SETS.tolist(),
    )


def test_true_label_sets_survive_aligning_and_test_parts(read):
    like = read(*npz(X=X, Y=np.eye(4), label_names=list("zcba")))
    file = mat(data=X, candidate_labels=Y, target=SETS, class_names=cell(*"abc"))
    assert read(*file, like=like).y_true.tolist() == np.c_[[0] * 4, SETS[:, ::-1]].tolist()
    with pytest.raises(ValueError, match="task is multilabel, not partial"):
        read(*file, task="partial")
    parts = {"train_data": X, "train_partial_labels": Y, "test_data": X, "test_target": SETS}
    data = read(*mat(**parts))
    assert (data.task, data.test.task, data.test.Y.tolist()) == (
        "multilabel",
        "multilabel",
        SETS.tolist(),
    )
    assert read(*mat(**parts, test_partial_labels=Y)).test.y_true.tolist() == SETS.tolist()


def test_partial_labels_with_no_truth_may_mean_either_task(read):
    file = mat(data=X, partial_labels=Y)
    assert read(*file).task == "partial"
    assert any("task='multilabel'" in note for note in read(*file).notes)
    assert read(*file, task="multilabel").task == "multilabel"


def test_evaluate_scores_on_the_true_label_sets(read):
    data = read(
        *mat(
            data=np.tile(X, (2, 1)), partial_labels=np.tile(Y, (2, 1)), target=np.tile(SETS, (2, 1))
        )
    )
    # The nearest row is a copy, so the prediction is Y, which is wrong in 2 of 12 places.
    scores = evaluate(KNeighborsClassifier(1), data, cv=[(np.arange(4), np.arange(4, 8))])
    assert scores["hamming_loss"].item() == pytest.approx(2 / 12)


def bag_rows(*columns):
    return np.hstack([cell(X, X[:1], X[1:], X), *(cell(*column) for column in columns)])


LISTS = [np.flatnonzero(row) + 1.0 for row in Y]


@pytest.mark.parametrize(
    "file",
    [
        mat(data=bag_rows(LISTS, TRUTH + 1.0)),
        mat(data=bag_rows([row[:, None].astype("u1") for row in LISTS], TRUTH + 1)),
        mat(data=bag_rows(LISTS, TRUTH + 1.0), class_names=cell(*"abc")),
        mat(data=bag_rows(Y, TRUTH + 1.0)),
        mat(bags=bag_rows(), partial_target=Y.T, target=np.eye(3)[TRUTH].T),
        npz(X=np.r_[X, X], bag=[0, 1, 2, 3] * 2, candidates=np.r_[Y, Y], y=np.r_[TRUTH, TRUTH]),
    ],
    ids=lambda value: "file",
)
def test_bags_with_candidates(read, file):
    data = read(*file)
    assert (data.task, len(data.X), data.Y.tolist()) == ("mipl", 4, Y.tolist())
    assert data.y_true.tolist() == TRUTH.tolist()


def test_lists_of_classes_keep_their_numbers(read):
    file = mat(data=bag_rows([[2, 10], [10], [7, 2], [7]]))
    assert (read(*file).task, read(*file).label_names) == ("mipl", ["2", "7", "10"])
    assert read(*file, task="miml").Y.tolist() == [[1, 0, 1], [0, 0, 1], [1, 1, 0], [0, 1, 0]]


@pytest.mark.parametrize(("save", "in_cell"), [(mat, False), (mat, True), (mat73, True)])
@pytest.mark.parametrize(
    ("rows", "starts"),
    [([0, 1, 2], [0, 1, 3_000_000, 0]), ([0, 1, 77], [0, 1, 2, 3]), ([0, 1, 2], [0, 3, 1, 3])],
)
def test_damaged_sparse_matrices_are_refused(read, save, in_cell, rows, starts):
    def packed(*parts):
        arrays = [np.array(part, "<i4").tobytes() for part in parts]
        return b"".join(struct.pack("<II", 5, len(a)) + a + bytes(-len(a) % 8) for a in arrays)

    matrix = sparse.csc_array(np.eye(4, 3))
    if save is mat73:
        matrix.indices, matrix.indptr = np.array(rows), np.array(starts)
    content, name = save(X=cell(*[matrix] * 4) if in_cell else matrix, y=TRUTH)
    content = content.replace(packed(range(3), range(4)), packed(rows, starts))
    with pytest.raises(ValueError, match="sparse matrix 'X' is damaged"):
        read(content, name)


def test_version_4_is_refused(read):
    savemat(file := io.BytesIO(), {"X": sparse.csc_array(X), "Y": Y * 1.0}, format="4")
    with pytest.raises(ValueError, match="save it with -v7"):
        read(file.getvalue(), "a.mat")


def test_scipy_is_asked_for_sparse_arrays_where_it_can_be(read, monkeypatch):
    """SciPy 1.18 warns unless it is told which kind of sparse matrix to return."""
    calls = []
    monkeypatch.setattr(reader, "loadmat", lambda f, **k: calls.append(k) or loadmat(f, **k))
    assert read(*mat(X=sparse.csc_array(np.eye(4)), Y=Y)).X.nnz == 4
    new = np.lib.NumpyVersion(scipy.__version__) >= "1.15.0"
    assert calls == [{"spmatrix": False} if new else {}]
