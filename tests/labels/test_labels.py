import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import DataConversionWarning
from sklearn.utils import estimator_checks

from ambilearn._labels.reading import encode_labels, read_assignments, read_candidates

MATRIX = np.array([[1, 1, 0], [0, 1, 0], [0, 0, 1], [1, 0, 1]])
NAMES = np.array(["a", "b", "c"])
SETS = [{"a", "b"}, {"b"}, {"c"}, {"a", "c"}]
readers = pytest.mark.parametrize("read", [read_candidates, read_assignments])


@readers
@pytest.mark.parametrize(
    ("Y", "classes"),
    [
        (MATRIX, [0, 1, 2]),
        (MATRIX.tolist(), [0, 1, 2]),
        (np.asfortranarray(MATRIX == 1), [0, 1, 2]),
        (2.0 * MATRIX - 1, [0, 1, 2]),
        (sparse.csr_array(MATRIX), [0, 1, 2]),
        (sparse.csc_matrix(MATRIX), [0, 1, 2]),
        (pd.DataFrame(MATRIX, columns=NAMES).astype({"a": bool, "b": "Int64"}), NAMES),
        (SETS, NAMES),
        (pd.Series(SETS), NAMES),
        (encode_labels(["b | a", "b", ["c"], "a|c|"]), NAMES),
    ],
)
def test_every_form_reads_alike(read, Y, classes):
    matrix, found = read(Y, 4)
    assert_array_equal(matrix, MATRIX)
    assert_array_equal(found, classes)
    assert matrix.flags.c_contiguous
    assert matrix.dtype == (bool if read is read_candidates else np.float32)
    assert found.dtype != object


@readers
@pytest.mark.parametrize(
    ("Y", "message"),
    [
        (MATRIX.T, "transposed"),
        (MATRIX[:2], "2 rows, but there are 4"),
        ([[1, 0], [1, 0], [1, -1], [1, 1]], r"both -1 \(first in row 2\) and 0"),
        ([[1, 0], [1, 2], [1, 0], [1, 1]], "2 in row 1, column 1"),
        ([[1, 0], [1, 0], [1, 0], [1, np.nan]], "NaN in row 3"),
        ([0, 1, 0.5, 1], "Unknown label type: continuous.*row 2"),
        (["a", "b", np.nan, "a"], "row 2"),
        ([{"a"}, {1}, {1}, {1}], "all text or all numbers"),
        (np.array([["a", "b"]] * 4), "encode_labels"),
        (pd.DataFrame(MATRIX, columns=["a", "b", "a"]), "'a' twice"),
        ([set()] * 4, "empty candidate set|no label"),
    ],
)
def test_bad_labels_are_named(read, Y, message):
    with pytest.raises(ValueError, match=message):
        read(Y, 4)


def test_empty_candidate_set():
    with pytest.raises(ValueError, match=r"empty candidate set in row 1.*transposed"):
        read_candidates([[1, 1], [0, 0]], 2)


def test_single_column():
    with pytest.warns(DataConversionWarning):
        assert_array_equal(read_candidates([[0], [1]], 2)[0], np.eye(2))
    assert_array_equal(read_assignments([[0], [1]], 2)[0], [[0], [1]])
    assert read_candidates(encode_labels(["a", "a"]), 2)[1].tolist() == ["a"]


@readers
def test_alignment(read):
    frame = pd.DataFrame(MATRIX, columns=NAMES)
    assert_array_equal(read(frame[["c", "a", "b"]], 4, classes=NAMES)[0], MATRIX)
    assert_array_equal(read(pd.DataFrame(MATRIX), 4, classes=NAMES)[0], MATRIX)
    assert_array_equal(read(["c", "new"], None, classes=NAMES)[0], [[0, 0, 1], [0, 0, 0]])
    with pytest.raises(ValueError, match="2 label columns"):
        read(np.ones((4, 2)), 4, classes=NAMES)
    with pytest.raises(ValueError, match="as they were named in fit"):
        read([0, 1], 2, classes=NAMES)


def test_unknown_entries():
    Y = pd.DataFrame({"b": [1, None], "a": [-1, 1]}, dtype="Int64")
    matrix, _ = read_assignments(Y, 2, classes=NAMES, allow_unknown=True)
    assert_array_equal(matrix, [[0, 1, 0], [1, np.nan, 0]])
    with pytest.raises(ValueError, match="EMC or SLRM"):
        read_assignments(Y, 2)


def test_encode_labels():
    Y = encode_labels(pd.Series(["b;a", None], index=[7, 9]), separator=";", classes=NAMES[::-1])
    assert Y.index.tolist() == [7, 9]
    assert Y.columns.tolist() == ["c", "b", "a"]
    assert_array_equal(Y, [[0, 1, 1], [0, 0, 0]])
    with pytest.raises(ValueError, match="'x' in row 1"):
        encode_labels(["a", "x"], classes=NAMES)


class Commonest(ClassifierMixin, BaseEstimator):
    def fit(self, X, y):
        mask, self.classes_ = read_candidates(y, len(X))
        self.best_ = mask.sum(axis=0).argmax()
        return self

    def predict(self, X):
        return self.classes_[np.full(len(X), self.best_)]


@pytest.mark.parametrize(
    "check",
    [
        "check_classifiers_regression_target",
        "check_requires_y_none",
        "check_supervised_y_no_nan",
        "check_supervised_y_2d",
        "check_classifiers_one_label",
        "check_classifiers_classes",
    ],
)
def test_scikit_learn_checks_of_the_target(check):
    getattr(estimator_checks, check)("Commonest", Commonest())


@readers
@pytest.mark.parametrize(
    ("classes", "expected"), [([0, 1, 2], [[1, 1, 0], [0, 1, 0]]), ([1, 2], [[1, 0], [1, 0]])]
)
def test_encoded_labels_counted_from_zero_are_names(read, classes, expected):
    matrix, _ = read(encode_labels([{0, 1}, {1}]), 2, classes=np.array(classes))
    assert_array_equal(matrix, expected)
