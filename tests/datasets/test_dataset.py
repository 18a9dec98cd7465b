import numpy as np
import pytest

from ambilearn.base import Task
from ambilearn.datasets import Dataset
from tests.datasets.test_array_formats import X, Y, cell, mat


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
