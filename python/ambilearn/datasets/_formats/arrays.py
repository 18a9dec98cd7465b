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

from ..._labels.classes import ClassIndex
from ..._labels.notes import Notes, quoted
from ..._labels.reading import read_assignments
from ..._utils.cached import cached_property
from ..._utils.note import refusal
from ..._utils.types import Array, Indices, is_sparse
from ...base import Task
from .._dataset import Dataset
from .._files import LABELS, check_cells, plain_name
from .._matrices import (
    as_texts,
    bag_members,
    dense,
    feature_matrix,
    first_disagreement,
    fold_rows,
    real_matrix,
)
from .._options import Options
from .._settling import (
    align_labels,
    evident_task,
    for_samples,
    has_one_label_a_row,
    one_hot,
    read_label_names,
    settle_task,
)
from .array_roles import bag_labels, find_roles, may_hold_label_sets
from .variables import read_mat, read_npz

_BITS = ["0", "1", "-1", ""]
_ROW_BYTES, _BAG_BYTES = 200, 1000  # about what reading one takes, beside its numbers


def read_arrays(path: Path, options: Options, notes: Notes) -> Dataset:
    options.refuse("a file of arrays", "label_columns", "ignore", "categorical", "xml")
    matlab = plain_name(path).suffix.lower() == ".mat"
    variables = read_mat(path) if matlab else read_npz(path)
    training = _Half(variables, "train", options, notes, matlab=matlab)
    testing = _Half(variables, "test", options, notes, matlab=matlab)
    if testing.names.get("features") in (None, training.names.get("features")):
        return training.read()
    data = training.read(several_true=testing.has_label_sets())
    # The test part of a partial-label file holds true labels, not candidates.
    testing.options = replace(options, task=None if data.task.one_label else data.task)
    test = testing.read(several_true=data.task.label_sets)
    if len(test.feature_names) != len(data.feature_names) or test.task.bags != data.task.bags:
        raise ValueError("Its training and test parts have different features.")
    if test.Y.shape[1]:
        test = align_labels(test, data.label_names, notes)
    return replace(data, test=test)


class _Half:
    """The variables of the training or the test part, each in its role."""

    def __init__(
        self, variables: dict[str, Any], part: str, options: Options, notes: Notes, *, matlab: bool
    ) -> None:
        self.variables, self.options, self.notes, self.matlab = variables, options, notes, matlab
        self.names = find_roles(variables, part, options)
        self.from_cell: set[str] = set()  # the variables that were taken out of a cell of bags

    def read(self, *, several_true: bool = False) -> Dataset:
        """`several_true` says that the file's other part has rows with several true labels."""
        X = self._features
        n_rows = len(X) if isinstance(X, list) else X.shape[0]
        Y, label_names = self._labels(n_rows)
        columns = {role: self._texts(role, n_rows) for role in ("id", "group", "bag")}
        y_true = self._truth(n_rows, label_names) if "truth" in self.names else None
        if (keys := columns["bag"]) is not None and not isinstance(X, list):
            members = bag_members(keys)
            check_cells((len(members),), "The list of bags", _BAG_BYTES)
            if clash := first_disagreement(Y if y_true is None else np.c_[Y, y_true], members):
                raise ValueError(f"The rows of bag {str(keys[clash[0]])!r} differ in their labels.")
            first, instances = [rows[0] for rows in members], dense(X, "The features")
            X, Y = [instances[rows] for rows in members], Y[first]
            y_true = None if y_true is None else y_true[first]
            columns = {role: None if v is None else v[first] for role, v in columns.items()}
            columns["id"] = columns["bag"]
        task, stated = self._task(Y, y_true, bags=isinstance(X, list), several_true=several_true)
        width = (X[0] if isinstance(X, list) else X).shape[1]
        feature_names = self._texts("feature_names", width)
        data = Dataset(
            X,
            Y,
            task,
            label_names,
            y_true,
            [] if feature_names is None else feature_names.tolist(),
            columns["id"],
            columns["group"],
            self._folds(len(Y)),
        )
        roles = (f"{role.replace('_', ' ')} {name!r}" for role, name in self.names.items())
        self.notes.say("variables", "Variables read: {roles}.", roles=", ".join(roles))
        return settle_task(data, self.options.task, self.notes, stated=stated)

    def has_label_sets(self) -> bool:
        """Whether the variable that is named as true labels gives some row several."""
        X, name = self._features, self.names.get("truth", self.names.get("labels", ""))
        if "target" not in name.lower():
            return False
        n_rows = len(X) if isinstance(X, list) else X.shape[0]
        values = self._by_row("truth" if "truth" in self.names else "labels", n_rows)
        return values.ndim == 2 and bool(((values == 1).sum(axis=1) > 1).any())

    def _task(
        self, Y: Array, y_true: Array | None, *, bags: bool, several_true: bool
    ) -> tuple[Task, bool]:
        """The task, and whether the file leaves no doubt of it."""
        candidates = self.names.get("candidates", "")
        if (candidates and several_true) if y_true is None else y_true.ndim == 2:
            if candidates and not may_hold_label_sets(candidates) and self.options.task is None:
                self.notes.warn(
                    "false-tags",
                    "Some rows have several true labels, so {name!r} is read as tags of which "
                    "some are false, and not as candidates of which one is true.",
                    name=candidates,
                )
            return for_samples(Task.MULTILABEL, bags=bags), True
        task = evident_task(Y, bags=bags)
        if candidates or (y_true is not None and task is not Task.MULTI_INSTANCE):
            task = for_samples(Task.PARTIAL, bags=bags)
            unsure = may_hold_label_sets(candidates) or candidates in self.from_cell
            if unsure and y_true is None and self.options.task is None:
                self.notes.warn(
                    "one-true",
                    "One of the labels of each sample in {name!r} is taken to be true. If "
                    "several may be, give {--task multilabel}.",
                    name=candidates,
                )
            return task, bool(candidates and not unsure)
        if task is Task.MULTILABEL and Y.size and self.options.task is None:
            if not self.matlab and (Y.sum(axis=1) > 0).all():
                task = Task.PARTIAL
            self.notes.say(
                "task", "The task is taken to be {task}; {--task} chooses another.", task=task
            )
        return task, False

    @property
    def _wants_label_sets(self) -> bool:
        return self.options.task is not None and Task(self.options.task).label_sets

    def _value(self, role: str) -> Any:
        return self.variables[self.names[role]]

    @cached_property
    def _features(self) -> Any:
        if "features" not in self.names:
            raise refusal(
                "no-features",
                "None of its variables ({names}) has a usual name for features, such as "
                "'data', 'X' or 'bags'. Name it with {--features}.",
                names=quoted(self.variables),
            )
        name, value = self.names["features"], self._value("features")
        if value.dtype != object and value.ndim != 3:
            check_cells(real_matrix(value, repr(name)).shape[:1], "The list of rows", _ROW_BYTES)
            return feature_matrix(value, self.notes)
        if value.dtype == object and value.ndim == 2 and min(value.shape) > 1:
            if not {"labels", "candidates"} & self.names.keys():
                n_named = (
                    prod(self._value("label_names").shape) if "label_names" in self.names else 0
                )
                for role, (part, values) in bag_labels(value, name, n_named).items():
                    self.variables[part] = values
                    self.from_cell.add(self.names.setdefault(role, part))
            value = value[:, 0]
        stored = value.ravel() if value.dtype == object else value
        check_cells((len(stored),), "The list of bags", _BAG_BYTES)
        check_cells((sum(prod(bag.shape) for bag in stored),), "The numbers in the bags", 8)
        bags = [
            feature_matrix(
                dense(real_matrix(bag, f"Bag {number} of {name!r}"), "A bag"), self.notes
            )
            for number, bag in enumerate(stored, 1)
        ]
        if not bags:
            raise ValueError(f"{name!r} holds no bag.")
        for number, bag in enumerate(bags, 1):
            if bag.shape[1] != bags[0].shape[1]:
                raise ValueError(
                    f"Bag {number} of {name!r} has {bag.shape[1]} features, but the first has "
                    f"{bags[0].shape[1]}. Each bag must be instances x features."
                )
        return bags

    def _labels(self, n_rows: int) -> tuple[Array, list[str]]:
        role = "candidates" if "candidates" in self.names else "labels"
        if role not in self.names:
            if self.options.needs_labels:
                raise refusal(
                    "no-labels",
                    "None of its variables ({names}) has a usual name for labels, such as "
                    "'partial_target', 'target' or 'Y'. Name it with {--labels}.",
                    names=quoted(self.variables),
                )
            return np.zeros((n_rows, 0), dtype=np.float32), []
        values = self._by_row(role, n_rows)
        one_label = self._wants_label_sets and self._value(role).ndim == 2
        if values.ndim == 1 and not (one_label and np.isin(as_texts(values), _BITS).all()):
            if "label_names" in self.names and values.dtype.kind in "biuf":
                listed = as_texts(self._by_row("label_names", self._value("label_names").size))
                name, classes = repr(self.names[role]), listed.tolist()
                columns = self._columns_of(values, classes, name, by_position=True)
                return one_hot(columns, len(classes)), classes
            return read_label_names(as_texts(values).tolist(), self.options, self.notes)[:2]
        LABELS.check(values.size // n_rows, f"It has {values.size // n_rows:,} labels")
        Y, _ = read_assignments(
            values.reshape(n_rows, -1), n_rows, allow_unknown=True, name=repr(self.names[role])
        )
        names = self._texts("label_names", Y.shape[1])
        return Y, list(map(str, range(Y.shape[1]))) if names is None else names.tolist()

    def _truth(self, n_rows: int, label_names: list[str]) -> Array:
        """A column number for each row, or a matrix if a row may have several true labels."""
        name, values = repr(self.names["truth"]), self._by_row("truth", n_rows)
        if values.ndim == 1:
            source = self.names.get("candidates", self.names.get("labels", self.names["truth"]))
            by_position = "label_names" in self.names or prod(self.variables[source].shape) > n_rows
            return self._columns_of(values, label_names, name, by_position=by_position)
        truth, _ = read_assignments(values, n_rows, name=name)
        if truth.shape[1] != len(label_names):
            raise ValueError(f"{name} has {truth.shape[1]} labels, not {len(label_names)}.")
        candidates = self.names.get("candidates")
        allowed = candidates is None or may_hold_label_sets(candidates)
        single = has_one_label_a_row(truth)
        if (truth.sum(axis=1) > 1).any() or (self._wants_label_sets and (allowed or not single)):
            return truth
        if not single:
            raise refusal(
                "no-true-label",
                "{name} marks no label in row {row}. Mark one, or give {--task multilabel} if "
                "a row may have any number of labels.",
                name=name,
                row=truth.sum(axis=1).argmin() + 1,
            )
        return np.asarray(truth.argmax(axis=1))

    def _columns_of(
        self, values: Array, label_names: list[str], name: str, *, by_position: bool
    ) -> Indices:
        """The label column of each value: text is a label's name, and a number may be its place."""
        known = np.array(label_names, dtype=object)
        if by_position and values.dtype.kind in "biuf":
            # MATLAB counts from 1 and NumPy from 0, unless the values themselves show otherwise.
            start = int(values.min() > 0 and (self.matlab or values.max() == len(label_names)))
            self.notes.say(
                "counted-from", "{name} counts the labels from {start}.", name=name, start=start
            )
            known = np.arange(start, start + len(label_names)).astype(str)
        columns = ClassIndex(known).positions(texts := as_texts(values))
        if (columns < 0).any():
            raise ValueError(
                f"{name} has {str(texts[columns.argmin()])!r} in row {columns.argmin() + 1}, which "
                f"is none of the labels {quoted(known)}."
            )
        return columns

    def _by_row(self, role: str, n_rows: int) -> Array:
        """A vector of `n_rows` values, or a matrix turned so that it has `n_rows` rows."""
        name = self.names[role]
        values: Array = self._value(role)
        if is_sparse(values) and n_rows in values.shape:
            # A label matrix of doubles would take twice the room of the labels that it becomes.
            narrow = values.dtype == float and min(values.shape) > 1
            narrow = narrow and np.isin(values.data, (-1, 0, 1)).all()
            values = dense(values.astype(np.float32) if narrow else values, repr(name))
        if values.dtype == object:
            if any(prod(c.shape) > 1 or c.dtype.kind not in "biufU" for c in values.flat):
                raise ValueError(f"Each cell of {name!r} must hold one number or one text.")
            cells = [dense(c, name).item() if prod(c.shape) else "" for c in values.flat]
            values = np.array(cells, object if any(isinstance(c, str) for c in cells) else None)
        elif values.dtype.kind not in "biufUS" or values.ndim > 2:
            raise ValueError(f"{name!r} must be a vector or a matrix of numbers or text.")
        if prod(values.shape) == n_rows and max(values.shape, default=1) == n_rows:
            return values.ravel()
        if n_rows not in values.shape or not values.size:
            raise ValueError(
                f"{name!r} has shape {values.shape}, but {n_rows} entries are needed to go with "
                f"{self.names['features']!r}, which must be rows x features."
            )
        if values.shape == (n_rows, n_rows) and name not in self.from_cell:
            turn = "target" in name.lower() or may_hold_label_sets(name)
            layout = "labels x rows" if turn else "rows x labels"
            self.notes.warn(
                "square",
                "{name!r} is square, and is read as {layout}, as its name suggests.",
                name=name,
                layout=layout,
            )
            return values.T if turn else values
        return values if len(values) == n_rows else values.T

    def _texts(self, role: str, length: int) -> Array | None:
        if role not in self.names:
            return None
        if (values := self._by_row(role, length)).ndim != 1:
            raise ValueError(f"{self.names[role]!r} must be a vector of {length} entries.")
        return as_texts(values)

    def _folds(self, n_rows: int) -> list[tuple[Indices, Indices]] | None:
        if not {"train_rows", "test_rows"} <= self.names.keys():
            return None
        train, test = (
            fold_rows(dense(self._value(role), "The folds"), n_rows, self.names[role])
            for role in ("train_rows", "test_rows")
        )
        if len(train) != len(test):
            raise ValueError(f"It stores {len(train)} training folds but {len(test)} test folds.")
        return list(zip(train, test, strict=True))
