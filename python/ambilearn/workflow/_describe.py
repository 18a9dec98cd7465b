"""What a data set holds."""

import warnings
from typing import Any

import numpy as np

from ..base import Task
from ..datasets import Dataset
from ..votes import AutoVote
from ._rows import true_labels


def describe(data: Dataset) -> dict[str, Any]:
    Y = data.label_frame
    blank = Y.isna().all(axis=1).to_numpy()
    if data.unlabelled is not None:
        blank = blank | data.unlabelled  # these rows have every label as a candidate
    present = Y[~blank] == 1
    sizes = present.sum(axis=1).to_numpy() if len(present) else np.zeros(1, dtype=int)
    facts = {
        "label_counts": present.sum().to_dict(),
        "labels_a_row": {"mean": sizes.mean(), "min": sizes.min(), "max": sizes.max()},
        "unlabelled_rows": np.count_nonzero(blank),
        "instances": sum(np.shape(bag)[0] for bag in data.X) if data.task.bags else None,
        "true_labels": np.count_nonzero(~np.isnan(true_labels(data)).all(axis=1)),
        "groups": None if data.groups is None else len(set(data.groups)),
        "stored_folds": None if data.folds is None else len(data.folds),
        "test_rows": None if data.test is None else data.test.n_rows,
    }
    if data.task is Task.VOTES and present.to_numpy().any():
        with warnings.catch_warnings(action="ignore"):  # reading the file has said it all
            facts["sources"] = AutoVote().fit(None, data.annotations).sources_
    return facts
