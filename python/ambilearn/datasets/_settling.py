"""What every reader does with labels: make their matrix, check it, and put it in order."""

import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any, LiteralString

import numpy as np

from .._labels.cells import read_cells
from .._labels.classes import ClassIndex
from .._labels.doubts import warn_of_markers
from .._labels.notation import Notation
from .._labels.notes import Notes, counted, quoted
from .._utils.note import Note, Place, refusal
from .._utils.types import Array, Indices, Mask
from ..base import Task
from ..ops._jobs import in_blocks
from ._dataset import Dataset
from ._files import MEMORY, check_cells
from ._options import Options

_MANY_LABELS = 2000
_COPIES = 10  # bytes for each entry of the label matrix, with its temporary copies
_FOR_BAGS = {
    Task.PARTIAL: Task.MIPL,
    Task.MULTILABEL: Task.MIML,
    Task.MULTICLASS: Task.MULTI_INSTANCE,
}


def read_label_names(
    texts: Iterable[str],
    options: Options,
    notes: Notes,
    place: Callable[[int], Place] = lambda row: Place(row + 1, form="Data row {row}"),
    codes: Indices | None = None,
) -> tuple[Array, list[str], Notation]:
    """Return the label matrix, with a row of NaN for a blank cell, and the sorted names."""
    found = read_cells(texts, options.notation, notes, place, codes)
    if found.indicators is not None:
        template = "Each label cell is a list of 0/1 marks, so the labels are named 0, 1, ..."
        notes.say("indicator-lists", template)
        return found.indicators, list(map(str, range(found.indicators.shape[1]))), found.notation
    # A part may have no label. With no column, its [] would look like a blank.
    names = sorted_names(found.names or sorted(found.notation.known)[:1], len(found.codes))
    if not names and options.needs_labels:
        raise ValueError("Its labels are all blank.")
    sets, Y = found.sets(names), np.empty((len(found.codes), len(names)), np.float32)
    in_blocks(lambda rows: np.copyto(Y[rows], sets.take(found.codes[rows], axis=0)), *Y.shape)
    if found.blank.any():
        Y[found.unlabelled] = np.nan
    return Y, names, found.notation


def sorted_names(labels: Iterable[Any], n_rows: int) -> list[Any]:
    """The columns of a label matrix, once it is known to fit. Numbers are sorted by value."""
    names = sorted(labels)
    if all(re.fullmatch(r"[+-]?[0-9]{1,18}", str(name)) for name in names):
        names.sort(key=int)
    if len(names) > _MANY_LABELS and _COPIES * n_rows * len(names) > MEMORY.value():
        raise refusal(
            "too-many-labels",
            "It has {count:,} different labels in {n_rows:,} rows, such as {first}, and their "
            "matrix would be out of proportion to the file. Check {--labels} and "
            "{--label-separator}, or leave out the rarest labels.",
            count=len(names),
            n_rows=n_rows,
            first=quoted(names[:2]),
        )
    check_cells((n_rows, len(names)), "The label matrix")
    check_cells(
        (len(names), max(map(len, map(str, names)), default=0)),
        "The labels, padded to the longest,",
    )
    return names


def for_samples(task: Task, *, bags: bool) -> Task:
    """A task for rows, or the one whose labels mean the same for `bags`."""
    return _FOR_BAGS.get(task, task) if bags else task


def one_hot(codes: Indices, n_labels: int) -> Array:
    """One label per row; the code -1 gives a row of NaN."""
    check_cells((len(codes), n_labels), "The label matrix")
    Y = np.zeros((len(codes), n_labels), dtype=np.float32)
    Y[codes >= 0, codes[codes >= 0]] = 1
    Y[codes < 0] = np.nan
    return Y


def has_one_label_a_row(Y: Array) -> bool:
    return bool((Y[:100].sum(axis=1) == 1).all() and (_row_sums(Y) == 1).all())


def _row_sums(Y: Array) -> Array:
    """`Y.sum(axis=1)`, which is several times slower on short rows."""
    kind = np.result_type(Y, np.float32)
    return np.concatenate(in_blocks(lambda rows: np.einsum("ij->i", Y[rows], dtype=kind), *Y.shape))


def evident_task(Y: Array, *, bags: bool) -> Task:
    """The task of a label matrix that nothing says to be candidates."""
    return for_samples(Task.MULTICLASS if has_one_label_a_row(Y) else Task.MULTILABEL, bags=bags)


def settle_task(data: Dataset, wanted: str | None, notes: Notes, *, stated: bool) -> Dataset:
    """Give `data` the `wanted` task if it allows that, and check its labels against its task.

    `stated` says that the file itself declares a task, as Mulan's XML or `partial_target` does.
    """
    task = for_samples(Task(wanted or data.task), bags=data.task.bags)
    if data.task.bags and not task.bags:
        raise ValueError(
            f"It holds bags of instances, so its task is {data.task} and cannot be {task}."
        )
    if task.bags and not data.task.bags:
        raise refusal(
            "no-bags",
            "The task {task} needs bags of instances, and it holds single rows. In a table, "
            "{--bag} names the column that says which bag a row belongs to.",
            task=task,
        )
    if not data.Y.shape[1]:
        return replace(data, task=task)
    if stated and task != data.task and not (task.one_label or data.task.one_label):
        raise ValueError(f"Its format says that its task is {data.task}, not {task}.")
    Y, y_true = data.Y, data.y_true
    single = has_one_label_a_row(Y)
    if task.one_label and not single and (task != data.task or not stated):
        template = "The task {task} needs exactly one label in each row, which {place}{id} lacks."
        row = np.argmax(Y.sum(axis=1) != 1)
        raise ValueError(_about_row(data, row, "not-one-label", template, task=task))
    if task.label_sets:
        y_true = y_true if y_true is not None and y_true.ndim == 2 else None
    elif y_true is None and single and (task.one_label or data.task.one_label):
        data, y_true = replace(data, _truth_copied=True), Y.argmax(axis=1)
    if task.ambiguous:
        sums = _row_sums(Y)
        if (blank := _without_labels(Y, np.isnan(sums))).any():
            data = replace(data, unlabelled=blank)
        if task is Task.VOTES:
            Y = np.where(blank[:, None], np.float32(np.nan), Y) if blank.any() else Y
        else:
            Y = _candidates(data, sums, notes)
    return replace(data, task=task, Y=Y, y_true=y_true)


def _without_labels(Y: Array, unsure: Mask) -> Mask:
    """The blank ones of the rows with a NaN. A label that only the truth has is 0 even in those."""
    return unsure & np.isnan(Y[:, Y.any(axis=0)]).all(axis=1) if unsure.any() else unsure


def align_labels(data: Dataset, label_names: list[str], notes: Notes) -> Dataset:
    """Put `label_names` first and in order; labels that only `data` has follow them."""
    if data.label_names == label_names:
        return data
    exact = data.schema is not None and data.schema.match_case
    names, columns = ClassIndex(label_names).extended(data.label_names, exact=exact)
    warn_of_unseen(names[len(label_names) :], notes)
    check_cells((len(data.Y), len(names)), "The label matrix")

    def spread(matrix: Array) -> Array:
        wide = np.zeros((len(matrix), len(names)), dtype=np.float32)
        wide[:, columns] = matrix
        wide[np.isnan(matrix).all(axis=1)] = np.nan
        return wide

    y_true = data.y_true
    if y_true is not None and y_true.ndim == 2:
        y_true = spread(y_true)
    elif y_true is not None:
        known = ~np.isnan(y_true)
        y_true = columns[np.where(known, y_true, 0).astype(np.intp)]
        y_true = y_true if known.all() else np.where(known, y_true, np.nan)
    if (votes := data._votes) is not None:
        own = columns[ClassIndex(data.label_names).positions(votes.classes)]
        votes = replace(votes, classes=np.array(names)[own])
    Y = spread(data.Y)
    if data.unlabelled is not None and data.task is not Task.VOTES:
        Y[data.unlabelled, : len(label_names)] = 1
    schema = data.schema and replace(data.schema, truth_only=[])  # they are no longer the last
    return replace(data, Y=Y, label_names=names, y_true=y_true, schema=schema, _votes=votes)


def warn_of_one_class(task: Task, labels: list[str], notes: Notes) -> None:
    if len(labels) == 1 and not task.label_sets:
        template = (
            "There is only one class, {name}, so every answer will be that. Check the column of "
            "labels, or add rows of another class."
        )
        notes.warn("one-class", template, name=quoted(labels))


def warn_of_unseen(labels: list[str], notes: Notes) -> None:
    if labels:
        template = "The training data does not have the labels {names}."
        notes.warn("unseen-labels", template, names=quoted(labels))


def drop_unlabelled(data: Dataset, options: Options, notes: Notes) -> Dataset:
    """Honour `unlabelled` in a format that declares its classes, the mark among them."""
    marked = np.array(list(map(options.notation.is_blank, data.label_names)), bool)
    test = data.test and drop_unlabelled(data.test, options, notes)
    if not marked.any():
        if data.task.one_label:
            warn_of_markers(data.label_names, notes, options.notation)
        return replace(data, test=test)
    if marked.all():
        raise ValueError("Its labels are all blank.")
    Y = data.Y[:, ~marked]
    Y[(data.Y[:, marked] == 1).any(axis=1) & ~(Y == 1).any(axis=1)] = np.nan
    y_true = data.y_true
    if y_true is not None and y_true.ndim == 2:
        y_true = y_true[:, ~marked]
    elif y_true is not None:
        y_true = None if marked[y_true].any() else (np.cumsum(~marked) - 1)[y_true]
    data = replace(
        data,
        Y=Y,
        task=for_samples(Task.PARTIAL, bags=data.task.bags) if data.task.one_label else data.task,
        label_names=[name for name, out in zip(data.label_names, marked, strict=True) if not out],
        y_true=y_true,
        test=test,
    )
    return settle_task(data, options.task, notes, stated=False)


def _candidates(data: Dataset, sums: Array, notes: Notes) -> Array:
    Y: Array = data.Y
    if np.isnan(sums).any():
        template = (
            "Labels are blank in {rows} (first {place}{id}): every label that is not ruled out "
            "there is a candidate."
        )
        blank = np.flatnonzero(np.isnan(sums))
        notes.add(
            _about_row(data, blank[0], "blank-labels", template, rows=counted(len(blank), "row")),
            warning=True,
        )
        Y = np.nan_to_num(Y, nan=1)
    if (sums == 0).any():
        template = (
            "The candidate set of {place}{id} is empty. Mark its candidates, or use "
            "{--task multilabel} if a row may have any number of labels."
        )
        raise ValueError(_about_row(data, np.argmax(sums == 0), "no-candidate", template))
    if data.y_true is None:
        return Y
    columns = np.nan_to_num(data.y_true).astype(np.intp)
    if not (inside := (Y[np.arange(len(Y)), columns] == 1) | np.isnan(data.y_true)).all():
        template = "The true label is not a candidate in {rows} (first {place}{id})."
        rows = counted(np.sum(~inside), "row")
        notes.add(
            _about_row(data, inside.argmin(), "truth-outside", template, rows=rows), warning=True
        )
    return Y


def _about_row(
    data: Dataset, row: np.integer, code: str, template: LiteralString, **details: object
) -> Note:
    id = "" if data.ids is None else f", id {str(data.ids[row])!r}"
    return Note(code, template, Place(int(row) + 1, form="data row {row}"), id=id, **details)
