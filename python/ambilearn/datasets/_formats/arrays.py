"""Data sets kept as named arrays: the layouts of published .mat files, and .npz."""

import re
from dataclasses import replace
from math import prod
from pathlib import Path
from typing import Any

import numpy as np

from ..._labels.reading import label_positions, read_assignments
from ..._utils.types import Array, Indices, MatrixLike, is_sparse
from ...base import Task
from .._dataset import Dataset
from .._files import check_columns, parsing, plain_name
from .._matrices import (
    as_texts,
    bag_members,
    dense,
    feature_matrix,
    first_disagreement,
    fold_rows,
    real_matrix,
)
from .._notes import Notes, quoted
from .._options import Options, flag
from .._settling import align_labels, evident_task, has_one_label_a_row, one_hot, settle_task
from .._tables.label_cells import read_label_names
from .variables import read_mat, read_npz

_USUAL_NAMES = {
    "features": ("data", "x", "bags", "features"),
    "candidates": ("partial_target", "p_target", "y_p", "candidates", "partial_labels"),
    "labels": ("target", "targets", "y", "labels", "label"),
    "truth": ("y_true", "truth"),
    "label_names": ("label_names", "class_name", "class_names", "classes"),
    "feature_names": ("feature_names",),
    "id": ("ids", "id"),
    "group": ("groups", "group"),
    "bag": ("bag", "bag_ids", "bag_id"),
    "train_rows": ("tr_idx",),
    "test_rows": ("te_idx",),
}
_BITS = ["0", "1", "-1", ""]
_PART = re.compile(r"^(train|test)[_.]?|[_.]?(train|test)$")


def read_arrays(path: Path, options: Options, notes: Notes) -> Dataset:
    options.refuse("a file of arrays", "label_columns", "ignore", "categorical", "xml")
    matlab = plain_name(path).suffix.lower() == ".mat"
    variables = read_mat(path) if matlab else read_npz(path)
    for name, value in variables.items():
        if is_sparse(value):
            check_columns(max(value.shape), f"rows or columns in {name!r}")
            with parsing(f"arrays, since {name!r} is damaged"):
                value.check_format(full_check=True)
    training = _Part(variables, "train", options, notes, matlab=matlab)
    data = training.read()
    testing = _Part(variables, "test", options, notes, matlab=matlab)
    if testing.names.get("features", training.names["features"]) == training.names["features"]:
        return data
    # The test part of a partial-label file holds true labels, not candidates.
    testing.options = replace(options, task=None if data.task.one_label else data.task)
    test = testing.read()
    if len(test.feature_names) != len(data.feature_names):
        raise ValueError("Its training and test parts have different numbers of features.")
    if test.Y.shape[1]:
        test = align_labels(test, data.label_names, notes)
    return replace(data, test=test)


class _Part:
    """The variables of the training or the test part, each in its role."""

    def __init__(
        self, variables: dict[str, Any], part: str, options: Options, notes: Notes, *, matlab: bool
    ) -> None:
        self.variables, self.options, self.notes, self.matlab = variables, options, notes, matlab
        self.names: dict[str, str] = {}
        # Of `Y` and `y`, the capital sorts first: it is the label matrix, and `y` the truth.
        for name in sorted(variables):
            marked = _PART.search(name.lower())
            stem = _PART.sub("", name.lower()).rpartition(".")[2]
            role = next((role for role, usual in _USUAL_NAMES.items() if stem in usual), None)
            own = (marked[1] or marked[2] if marked else "train") == part
            if role and (own or role.endswith("names")):
                second = role == "labels" and stem == "y" and role in self.names
                self.names.setdefault("truth" if second else role, name)
        if part == "train":
            self._take_options()
        if "candidates" in self.names and "labels" in self.names:
            self.names.setdefault("truth", self.names.pop("labels"))

    def _take_options(self) -> None:
        for role in ("features", "labels", "truth", "id", "group", "bag"):
            if (given := getattr(self.options, role)) is None:
                continue
            name = given if isinstance(given, str) else ",".join(given)
            if name not in self.variables:
                raise ValueError(
                    f"{flag(role)} names {name!r}, but its variables are {quoted(self.variables)}."
                )
            if role == "labels" and self.names.get("candidates") == name:
                continue
            self.names = {other: used for other, used in self.names.items() if used != name}
            self.names[role] = name
            if role == "labels":
                self.names.pop("candidates", None)

    def read(self) -> Dataset:
        X = self._features()
        n_rows = len(X) if isinstance(X, list) else X.shape[0]
        Y, label_names = self._labels(n_rows)
        columns = {role: self._texts(role, n_rows) for role in ("id", "group", "bag")}
        y_true = self._truth(n_rows, label_names) if "truth" in self.names else None
        if (keys := columns["bag"]) is not None and not isinstance(X, list):
            members = bag_members(keys)
            if clash := first_disagreement(Y, members):
                raise ValueError(f"The rows of bag {str(keys[clash[0]])!r} differ in their labels.")
            first, instances = [rows[0] for rows in members], dense(X, "The features")
            X, Y, y_true = [instances[rows] for rows in members], Y[first], None
            columns = {role: None if v is None else v[first] for role, v in columns.items()}
            columns["id"] = columns["bag"]
        task = evident_task(Y, bags=isinstance(X, list))
        if not isinstance(X, list) and ("candidates" in self.names or y_true is not None):
            task = Task.PARTIAL
        elif task is Task.MULTILABEL and Y.size and self.options.task is None:
            if not self.matlab and (Y.sum(axis=1) > 0).all():
                task = Task.PARTIAL
            self.notes.say(f"The task is taken to be {task}; --task chooses another.")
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
        self.notes.say(f"Variables read: {', '.join(roles)}.")
        return settle_task(data, self.options.task, self.notes, stated="candidates" in self.names)

    def _value(self, role: str) -> Any:
        return self.variables[self.names[role]]

    def _features(self) -> MatrixLike:
        if "features" not in self.names:
            raise ValueError(
                f"None of its variables ({quoted(self.variables)}) has a usual name for features, "
                "such as 'data', 'X' or 'bags'. Name it with --features."
            )
        name, value = self.names["features"], self._value("features")
        if value.dtype != object and value.ndim != 3:
            return feature_matrix(real_matrix(value, repr(name)))
        if value.dtype == object and value.ndim == 2 and min(value.shape) > 1:
            # A cell with one row a bag: its instances, then its label.
            self.names.setdefault("labels", label := f"{name}(:, 2)")
            self.variables[label], value = value[:, 1], value[:, 0]
        bags = [
            feature_matrix(dense(real_matrix(bag, f"Bag {number} of {name!r}"), "A bag"))
            for number, bag in enumerate(value.ravel() if value.dtype == object else value, 1)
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
                raise ValueError(
                    f"None of its variables ({quoted(self.variables)}) has a usual name for "
                    "labels, such as 'partial_target', 'target' or 'Y'. Name it with --labels."
                )
            return np.zeros((n_rows, 0), dtype=np.float32), []
        values = self._by_row(role, n_rows)
        sets = self.options.task is not None and Task(self.options.task).label_sets
        one_label = sets and self._value(role).ndim == 2
        if values.ndim == 1 and not (one_label and np.isin(as_texts(values), _BITS).all()):
            if "label_names" in self.names and values.dtype.kind in "biuf":
                listed = as_texts(self._by_row("label_names", self._value("label_names").size))
                name, classes = repr(self.names[role]), listed.tolist()
                columns = self._columns_of(values, classes, name, by_position=True)
                return one_hot(columns, len(classes)), classes
            return read_label_names(as_texts(values).tolist(), self.options, self.notes)
        Y, _ = read_assignments(
            values.reshape(n_rows, -1), n_rows, allow_unknown=True, name=repr(self.names[role])
        )
        names = self._texts("label_names", Y.shape[1])
        return Y, list(map(str, range(Y.shape[1]))) if names is None else names.tolist()

    def _truth(self, n_rows: int, label_names: list[str]) -> Indices:
        name, values = repr(self.names["truth"]), self._by_row("truth", n_rows)
        if values.ndim == 1:
            source = self.names.get("candidates", self.names.get("labels", self.names["truth"]))
            by_position = "label_names" in self.names or prod(self.variables[source].shape) > n_rows
            return self._columns_of(values, label_names, name, by_position=by_position)
        truth, _ = read_assignments(values, n_rows, name=name)
        if truth.shape[1] != len(label_names) or not has_one_label_a_row(truth):
            raise ValueError(f"{name} must mark one of the {len(label_names)} labels a row.")
        return np.asarray(truth.argmax(axis=1))

    def _columns_of(
        self, values: Array, label_names: list[str], name: str, *, by_position: bool
    ) -> Indices:
        """The label column of each value: text is a label's name, and a number may be its place."""
        known = np.array(label_names)
        if by_position and values.dtype.kind in "biuf":
            # MATLAB counts from 1 and NumPy from 0, unless the values themselves show otherwise.
            start = int(values.min() > 0 and (self.matlab or values.max() == len(label_names)))
            self.notes.say(f"{name} counts the labels from {start}.")
            known = np.arange(start, start + len(label_names)).astype(str)
        columns = label_positions(texts := as_texts(values), known)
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
        if not is_sparse(values) or n_rows in values.shape:
            values = dense(values, repr(name))
        if values.dtype == object:
            cells = [dense(cell, repr(name)) for cell in values.flat]
            if any(cell.size > 1 or cell.dtype.kind not in "biufU" for cell in cells):
                raise ValueError(f"Each cell of {name!r} must hold one number or one text.")
            values = np.array([cell.item() if cell.size else "" for cell in cells])
        if values.dtype.kind not in "biufUS" or values.ndim > 2:
            raise ValueError(f"{name!r} must be a vector or a matrix of numbers or text.")
        if prod(values.shape) == n_rows and max(values.shape, default=1) == n_rows:
            return values.ravel()
        if n_rows not in values.shape or not values.size:
            raise ValueError(
                f"{name!r} has shape {values.shape}, but {n_rows} entries are needed to go with "
                f"{self.names['features']!r}, which must be rows x features."
            )
        if values.shape == (n_rows, n_rows):
            turn = "target" in name.lower()
            layout = "labels x rows" if turn else "rows x labels"
            self.notes.warn(f"{name!r} is square, and is read as {layout}, as its name suggests.")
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
