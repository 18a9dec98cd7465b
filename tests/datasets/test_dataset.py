from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from ambilearn._labels.truth import read_truth
from ambilearn.base import Task
from ambilearn.datasets import Dataset, encode_labels
from tests.datasets.test_array_formats import TRUTH, X, Y, cell, mat


def test_the_task_is_a_record_however_it_is_set():
    data = Dataset(X, Y)
    assert data.task is Task.PARTIAL
    data.task = "multilabel"
    assert data.task is Task.MULTILABEL
    assert Dataset([X] * 4, Y, "mipl").feature_names == ["x1", "x2"]
    with pytest.raises(ValueError, match="task must be one of"):
        Dataset(X, Y, "regression")


@pytest.mark.parametrize("task", ["partial", "mipl"])
def test_bags_may_have_candidates(read, task):
    data = read(*mat(bags=cell(X, X, X, X), Y=np.where([[1], [1], [1], [0]], Y, np.nan)), task=task)
    assert data.task is Task.MIPL
    assert data.Y.tolist() == [*Y[:3].tolist(), [1, 1, 1]]
    assert data.unlabelled.tolist() == [False, False, False, True]


def frame(*columns):
    return pd.DataFrame(Y, columns=list(columns))


@pytest.mark.parametrize(
    ("labels", "y_true"),
    [
        (Y, TRUTH),
        (Y, TRUTH.astype(float)),
        (Y, TRUTH[:, None]),
        (Y, np.eye(3)[TRUTH]),
        (Y, pd.DataFrame(np.eye(3)[TRUTH])[[2, 0, 1]]),
        (frame(*"cba"), list("cbaa")),
        (frame(*"cba"), TRUTH),
        (frame(30, 20, 10), [30, 20, 10, 10]),
        (frame(30, 20, 10), TRUTH),
        (frame(1, 2, 3), TRUTH + 1),
        (frame(2, 1, 0), encode_labels([2, 1, 0, 0])),
        (frame(2, 1, 0), np.eye(3)[TRUTH]),
    ],
)
def test_the_truth_becomes_column_numbers(labels, y_true):
    data = Dataset(X, labels, y_true=y_true)
    assert data.y_true.tolist() == TRUTH.tolist()
    assert replace(data, task="multiclass").y_true.tolist() == TRUTH.tolist()


@pytest.mark.parametrize(
    ("classes", "y_true"),
    [((2, 1, 0), TRUTH), ((2, 1, 0), [0.0, np.nan, 2, 2]), ((1, 2, 3), [1, 2, 2, 1])],
)
def test_two_readings_of_the_truth_that_differ_are_refused(classes, y_true):
    with pytest.raises(ValueError, match=r"may be the label of that name.*encode_labels"):
        Dataset(X, frame(*classes), y_true=y_true)
    with pytest.raises(ValueError, match="may be the label of that name"):
        read_truth(y_true, 4, np.array(classes))


def test_a_truth_may_be_blank_or_outside_every_candidate_set():
    blank = Dataset(X, frame(*"cba"), y_true=["a", None, "c", "b"])
    assert_array_equal(blank.y_true, [2, np.nan, 0, 1])
    outside = Dataset(X, frame(*"cba"), y_true=["a", "z", "c", "b"])
    assert outside.y_true.tolist() == [[0, 0, 1], [0, 0, 0], [1, 0, 0], [0, 1, 0]]
    with pytest.raises(ValueError, match="3 in row 2, which is not a label"):
        Dataset(X, Y, y_true=TRUTH + 1)


def test_true_label_sets_follow_the_columns_of_y():
    data = Dataset(X, frame(*"cba"), "multilabel", y_true=[{"a", "c"}, set(), {"b"}, {"a"}])
    assert data.y_true.tolist() == [[1, 0, 1], [0, 0, 0], [0, 1, 0], [0, 0, 1]]
