"""The labels and the truth in a .mat or .npz file, and the task that follows from them."""

from functools import partial
from math import prod

import numpy as np

from ..._labels.classes import ClassIndex
from ..._labels.notes import quoted
from ..._labels.reading import read_assignments
from ..._utils.note import refusal
from ..._utils.types import Array, Indices
from ...base import Task
from .._files import LABELS, check_cells
from .._matrices import as_texts, dense
from .._options import Options
from .._settling import evident_task, for_samples, has_one_label_a_row, one_hot, read_label_names
from .array_roles import ArrayRoles, Variable

_BITS = ["0", "1", "-1", ""]


def label_matrix(roles: ArrayRoles, n_rows: int, options: Options) -> tuple[Array, list[str]]:
    role = "candidates" if "candidates" in roles else "labels"
    if role not in roles:
        if options.needs_labels:
            raise refusal(
                "no-labels",
                "None of its variables ({names}) has a usual name for labels, such as "
                "'partial_target', 'target' or 'Y'. Name it with {--labels}.",
                names=quoted(roles.names),
            )
        return np.zeros((n_rows, 0), dtype=np.float32), []
    name, values = repr(roles[role].name), roles.by_row(role, n_rows)
    may_be_one_tag = _wants_label_sets(options) and roles[role].value.ndim == 2
    if values.ndim == 1 and not (may_be_one_tag and np.isin(as_texts(values), _BITS).all()):
        if "label_names" in roles and values.dtype.kind in "biuf":
            listed = roles.by_row("label_names", roles["label_names"].value.size)
            classes = as_texts(listed).tolist()
            columns = _columns_of(roles, values, classes, name, by_position=True)
            return one_hot(columns, len(classes)), classes
        return read_label_names(as_texts(values).tolist(), options, roles.notes)[:2]
    LABELS.check(values.size // n_rows, f"It has {values.size // n_rows:,} labels")
    Y, _ = read_assignments(values.reshape(n_rows, -1), n_rows, allow_unknown=True, name=name)
    names = roles.texts("label_names", Y.shape[1])
    return Y, list(map(str, range(Y.shape[1]))) if names is None else names.tolist()


def true_labels(roles: ArrayRoles, n_rows: int, label_names: list[str], options: Options) -> Array:
    """A column number for each row, or a matrix if a row may have several true labels."""
    name, values = repr(roles["truth"].name), roles.by_row("truth", n_rows)
    if values.ndim == 1:
        source = next(roles[role] for role in ("candidates", "labels", "truth") if role in roles)
        by_position = "label_names" in roles or prod(source.value.shape) > n_rows
        return _columns_of(roles, values, label_names, name, by_position=by_position)
    truth, _ = read_assignments(values, n_rows, name=name)
    if truth.shape[1] != len(label_names):
        raise ValueError(f"{name} has {truth.shape[1]} labels, not {len(label_names)}.")
    allowed = "candidates" not in roles or roles["candidates"].may_hold_label_sets
    single = has_one_label_a_row(truth)
    if (truth.sum(axis=1) > 1).any() or (_wants_label_sets(options) and (allowed or not single)):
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


def has_label_sets(roles: ArrayRoles, n_rows: int) -> bool:
    """Whether the variable that is named as true labels gives some row several."""
    role = "truth" if "truth" in roles else "labels"
    if role not in roles or "target" not in roles[role].name.lower():
        return False
    values = roles.by_row(role, n_rows)
    return values.ndim == 2 and bool(((values == 1).sum(axis=1) > 1).any())


def find_task(
    roles: ArrayRoles,
    Y: Array,
    y_true: Array | None,
    options: Options,
    *,
    bags: bool,
    several: bool,
) -> tuple[Task, bool]:
    """The task, and whether the file leaves no doubt of it.

    `several` says that the file's other part has rows with several true labels.
    """
    candidates, notes = roles.found.get("candidates"), roles.notes
    if (candidates and several) if y_true is None else y_true.ndim == 2:
        if candidates and not candidates.may_hold_label_sets and options.task is None:
            notes.warn(
                "false-tags",
                "Some rows have several true labels, so {name!r} is read as tags of which "
                "some are false, and not as candidates of which one is true.",
                name=candidates.name,
            )
        return for_samples(Task.MULTILABEL, bags=bags), True
    if candidates:
        unsure = candidates.may_hold_label_sets or candidates.from_cell
        if unsure and y_true is None and options.task is None:
            notes.warn(
                "one-true",
                "One of the labels of each sample in {name!r} is taken to be true. If "
                "several may be, give {--task multilabel}.",
                name=candidates.name,
            )
        return for_samples(Task.PARTIAL, bags=bags), not unsure
    task = evident_task(Y, bags=bags)
    if y_true is not None and task is not Task.MULTI_INSTANCE:
        return for_samples(Task.PARTIAL, bags=bags), False
    if task is Task.MULTILABEL and Y.size and options.task is None:
        if not roles.matlab and (Y.sum(axis=1) > 0).all():
            task = Task.PARTIAL
        notes.say("task", "The task is taken to be {task}; {--task} chooses another.", task=task)
    return task, False


def _wants_label_sets(options: Options) -> bool:
    return options.task is not None and Task(options.task).label_sets


def _columns_of(
    roles: ArrayRoles, values: Array, label_names: list[str], name: str, *, by_position: bool
) -> Indices:
    """The label column of each value: text is a label's name, and a number may be its place."""
    known = label_names
    if by_position and values.dtype.kind in "biuf":
        # MATLAB counts from 1 and NumPy from 0, unless the values themselves show otherwise.
        start = int(values.min() > 0 and (roles.matlab or values.max() == len(label_names)))
        template = "{name} counts the labels from {start}."
        roles.notes.say("counted-from", template, name=name, start=start)
        known = list(map(str, range(start, start + len(label_names))))
    columns = ClassIndex(known).positions(texts := as_texts(values))
    if (columns < 0).any():
        raise ValueError(
            f"{name} has {str(texts[columns.argmin()])!r} in row {columns.argmin() + 1}, which "
            f"is none of the labels {quoted(known)}."
        )
    return columns


def bag_labels(cells: Array, name: str, n_named: int) -> dict[str, Variable]:
    """The variables, by role, in a cell with one row for each bag.

    A row holds the bag, then its class, its 0/1 labels or a list of class numbers, and then
    perhaps its true class. If the file names `n_named` classes, the numbers count them from 1.
    """
    second, column = f"{name}(:, 2)", partial(Variable, from_cell=True)
    check_cells((sum(prod(cell.shape) for cell in cells[:, 1]),), second, 8)
    rows = [dense(cell, second) for cell in cells[:, 1]]
    if all(row.size <= 1 for row in rows):
        return {"labels": column(second, cells[:, 1])}
    if any(row.dtype.kind not in "biuf" or row.size not in (0, 1, *row.shape) for row in rows):
        raise ValueError(f"Each cell of {second} must hold a bag's labels, as a vector of numbers.")
    roles, truth = {}, np.zeros(0)
    if cells.shape[1] > 2 and all(
        prod(cell.shape) == 1 and cell.dtype.kind in "iuf" for cell in cells[:, 2]
    ):
        truth = np.array([dense(cell, name).item() for cell in cells[:, 2]], dtype=float)
        roles["truth"] = column(f"{name}(:, 3)", truth)
    sizes, values = [row.size for row in rows], np.concatenate([row.ravel() for row in rows])
    if len(set(sizes)) == 1 and np.isin(values, (-1, 0, 1)).all():
        role = "candidates" if roles else "labels"
        return roles | {role: column(second, values.reshape(len(rows), -1))}
    classes = np.union1d(values, truth)
    if not (np.isfinite(classes) & (classes == classes.round())).all():
        raise ValueError(f"The classes in {name!r} must be whole numbers.")
    if n_named:
        if classes[0] < 1 or classes[-1] > n_named:
            raise ValueError(f"The classes in {name!r} must be numbers from 1 to {n_named}.")
        classes = np.arange(1.0, n_named + 1)
    check_cells((len(rows), len(classes)), "The label matrix")
    Y = np.zeros((len(rows), len(classes)), dtype=bool)
    Y[np.repeat(np.arange(len(rows)), sizes), np.searchsorted(classes, values)] = True
    if not n_named:
        roles["label_names"] = column(f"the numbers in {name}", as_texts(classes))
        if truth.size:
            roles["truth"] = column(roles["truth"].name, as_texts(truth))
    return roles | {"candidates": column(second, Y)}
