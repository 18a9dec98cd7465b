"""Data sets kept as named arrays: the layouts of published .mat files, and .npz.

Variables are found by name, in any letter case, also inside a struct. `--features`, `--labels`,
`--truth`, `--id`, `--group` and `--bag` name others.

- Features: `data`, `X`, `features`, `bags`. Rows x features, dense or sparse. Bags: a cell of
  matrices, a 3-D array, or a cell with one row for each bag.
- Candidates: `partial_target`, `p_target`, `Y_P`, `candidates`, `partial_labels`,
  `candidate_labels`. Label matrix.
- Labels; beside candidates, the truth: `target`, `targets`, `Y`, `y`, `labels`, `label`. Label
  matrix, or a vector of classes or of text such as `cat|dog`.
- Truth: `y_true`, `truth`, or `y` beside `Y`. Label matrix, names, or positions (from 1 in MAT and
  from 0 in npz, unless the values show otherwise).
- Names: `label_names`, `class_name`, `class_names`, `classes`; `feature_names`.
- Rows: `ids`, `groups`, `bag`. Vectors; `bag` gathers rows into bags.
- Folds: `tr_idx`, `te_idx`. Cell or matrix of 0/1 masks, or of row numbers from 1.
- Two parts: `train_` or `test_` before a name, or `_train` or `_test` after it.

In a cell with one row for each bag, the first column holds the bag. The second holds its class, its
0/1 labels or a list of candidate classes. A third column may hold its true class.

A label matrix is 0/1 or -1/+1, either way round. A square one gives a warning: it is read as labels
x rows if its name has `target` in it or is `partial_labels` or `candidate_labels`, and otherwise as
rows x labels.

The task follows from what the file holds. The name in brackets is the task for bags.

- Candidates, or a truth with one label in each row: `partial` (`mipl`).
- A truth with several labels in some row: `multilabel` (`miml`). `Y` has the given tags, some of
  them false, and `evaluate` scores on `y_true`.
- Only labels, one in each row: `multiclass` (`multi-instance`).
- Only labels, several in some row: `multilabel` (`miml`). For an npz file whose rows all have a
  label, it is `partial`.

`--task` chooses where the file leaves a doubt. Pickled arrays in npz are refused. A v7.3 file is
read in a child process, so that a damaged one cannot crash yours.
"""

from dataclasses import replace
from math import prod
from pathlib import Path
from typing import Any

import numpy as np

from ..._labels.notes import Notes, quoted
from ..._utils.note import refusal
from ..._utils.types import Indices, count_samples, take
from .._dataset import Dataset
from .._files import check_cells, plain_name
from .._matrices import (
    bag_members,
    dense,
    feature_matrix,
    first_disagreement,
    fold_rows,
    real_matrix,
)
from .._options import Options
from .._settling import align_labels, settle_task
from .array_labels import bag_labels, find_task, has_label_sets, label_matrix, true_labels
from .array_roles import ArrayRoles, find_roles
from .variables import read_mat, read_npz

_ROW_BYTES, _BAG_BYTES = 200, 1000  # about what reading one takes, beside its numbers


def read_arrays(path: Path, options: Options, notes: Notes) -> Dataset:
    options.refuse("a file of arrays", "label_columns", "ignore", "categorical", "xml")
    matlab = plain_name(path).suffix.lower() == ".mat"
    variables = read_mat(path) if matlab else read_npz(path)
    training, testing = (
        ArrayRoles(find_roles(variables, part, options), list(variables), notes, matlab)
        for part in ("train", "test")
    )
    X = _features(training)
    if "features" not in testing or testing["features"].name == training["features"].name:
        return _dataset(training, X, options, several=False)
    X_test = _features(testing)
    data = _dataset(training, X, options, several=has_label_sets(testing, count_samples(X_test)))
    # The test part of a partial-label file holds true labels, not candidates.
    options = replace(options, task=None if data.task.one_label else data.task)
    test = _dataset(testing, X_test, options, several=data.task.label_sets)
    if len(test.feature_names) != len(data.feature_names) or test.task.bags != data.task.bags:
        raise ValueError("Its training and test parts have different features.")
    if test.Y.shape[1]:
        test = align_labels(test, data.label_names, notes)
    return replace(data, test=test)


def _dataset(roles: ArrayRoles, X: Any, options: Options, *, several: bool) -> Dataset:
    n_rows, bags = count_samples(X), isinstance(X, list)
    Y, label_names = label_matrix(roles, n_rows, options)
    ids, groups, keys = (roles.texts(role, n_rows) for role in ("id", "group", "bag"))
    y_true = true_labels(roles, n_rows, label_names, options) if "truth" in roles else None
    if keys is not None and not bags:
        members, bags = bag_members(keys), True
        check_cells((len(members),), "The list of bags", _BAG_BYTES)
        if clash := first_disagreement(Y if y_true is None else np.c_[Y, y_true], members):
            raise ValueError(f"The rows of bag {str(keys[clash[0]])!r} differ in their labels.")
        first, instances = np.array([rows[0] for rows in members]), dense(X, "The features")
        X = [instances[rows] for rows in members]
        Y, y_true, ids, groups = Y[first], take(y_true, first), keys[first], take(groups, first)
    task, stated = find_task(roles, Y, y_true, options, bags=bags, several=several)
    names = roles.texts("feature_names", (X[0] if bags else X).shape[1])
    feature_names = [] if names is None else names.tolist()
    folds = _folds(roles, len(Y))
    data = Dataset(X, Y, task, label_names, y_true, feature_names, ids, groups, folds)
    read = (f"{role.replace('_', ' ')} {one.name!r}" for role, one in roles.found.items())
    roles.notes.say("variables", "Variables read: {roles}.", roles=", ".join(read))
    return settle_task(data, options.task, roles.notes, stated=stated)


def _features(roles: ArrayRoles) -> Any:
    """A matrix, or a list of bags. Labels that lie in one cell with the bags join `roles`."""
    if "features" not in roles:
        raise refusal(
            "no-features",
            "None of its variables ({names}) has a usual name for features, such as "
            "'data', 'X' or 'bags'. Name it with {--features}.",
            names=quoted(roles.names),
        )
    name, value = roles["features"].name, roles["features"].value
    if value.dtype != object and value.ndim != 3:
        check_cells(real_matrix(value, repr(name)).shape[:1], "The list of rows", _ROW_BYTES)
        return feature_matrix(value, roles.notes)
    if value.dtype == object and value.ndim == 2 and min(value.shape) > 1:
        if "labels" not in roles and "candidates" not in roles:
            n_named = prod(roles["label_names"].value.shape) if "label_names" in roles else 0
            for role, variable in bag_labels(value, name, n_named).items():
                roles.found.setdefault(role, variable)
        value = value[:, 0]
    stored = value.ravel() if value.dtype == object else value
    check_cells((len(stored),), "The list of bags", _BAG_BYTES)
    check_cells((sum(prod(bag.shape) for bag in stored),), "The numbers in the bags", 8)
    bags = []
    for number, bag in enumerate(stored, 1):
        what = f"Bag {number} of {name!r}"
        bags.append(feature_matrix(dense(real_matrix(bag, what), "A bag"), roles.notes))
        if bag.shape[1] != bags[0].shape[1]:
            raise ValueError(
                f"{what} has {bag.shape[1]} features, but the first has {bags[0].shape[1]}. "
                "Each bag must be instances x features."
            )
    if not bags:
        raise ValueError(f"{name!r} holds no bag.")
    return bags


def _folds(roles: ArrayRoles, n_rows: int) -> list[tuple[Indices, Indices]] | None:
    if "train_rows" not in roles or "test_rows" not in roles:
        return None
    train, test = (
        fold_rows(dense(roles[role].value, "The folds"), n_rows, roles[role].name)
        for role in ("train_rows", "test_rows")
    )
    if len(train) != len(test):
        raise ValueError(f"It stores {len(train)} training folds but {len(test)} test folds.")
    return list(zip(train, test, strict=True))
