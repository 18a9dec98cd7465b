"""What every reader does with labels once it has them as a matrix."""

from dataclasses import replace

import numpy as np

from .._utils.types import Array, Indices
from ..base import Task
from ._dataset import Dataset
from ._files import check_cells
from ._names import spellings
from ._notes import Notes, counted, quoted

_FOR_BAGS = {
    Task.PARTIAL: Task.MIPL,
    Task.MULTILABEL: Task.MIML,
    Task.MULTICLASS: Task.MULTI_INSTANCE,
}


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
    return np.asarray(np.einsum("ij->i", Y, dtype=np.result_type(Y, np.float32)))


def evident_task(Y: Array, *, bags: bool) -> Task:
    """The task of a label matrix that nothing says to be candidates."""
    return for_samples(Task.MULTICLASS if has_one_label_a_row(Y) else Task.MULTILABEL, bags=bags)


def settle_task(data: Dataset, wanted: str | None, notes: Notes, *, stated: bool) -> Dataset:
    """Give `data` the `wanted` task if it allows that, and check its labels against its task.

    `stated` says that the file itself declares a task, as Mulan's XML or `partial_target` does.
    """
    task = for_samples(Task(wanted or data.task), bags=data.task.bags)
    if task.bags != data.task.bags:
        raise ValueError(
            f"It holds bags of instances, so its task is {data.task} and cannot be {task}."
            if data.task.bags
            else f"The task {task} needs bags of instances, and it holds single rows. In a table, "
            "--bag names the column that says which bag a row belongs to."
        )
    if not data.Y.shape[1]:
        return replace(data, task=task)
    if stated and task != data.task and not (task.one_label or data.task.one_label):
        raise ValueError(f"Its format says that its task is {data.task}, not {task}.")
    Y, y_true = data.Y, data.y_true
    single = has_one_label_a_row(Y)
    if task.one_label and not single and (task != data.task or not stated):
        row = int(np.argmax(Y.sum(axis=1) != 1))
        raise ValueError(
            f"The task {task} needs exactly one label in each row, which {_row(data, row)} lacks."
        )
    if task.label_sets:
        y_true = y_true if y_true is not None and y_true.ndim == 2 else None
    elif single and (task.one_label or data.task.one_label):
        y_true = Y.argmax(axis=1) if y_true is None else y_true
    if task.ambiguous:
        if (blank := _without_labels(Y)).any():
            data = replace(data, unlabelled=blank)
        if task is Task.VOTES:
            Y = np.where(blank[:, None], np.float32(np.nan), Y)
        else:
            Y = _candidates(data, notes)
    return replace(data, task=task, Y=Y, y_true=y_true)


def _without_labels(Y: Array) -> Array:
    """The blank rows. A label that only the truth has is 0 throughout, even in those."""
    if not (unknown := np.isnan(Y)).any():
        return np.zeros(len(Y), dtype=bool)
    return np.asarray(unknown.any(axis=1) & unknown[:, Y.any(axis=0)].all(axis=1))


def align_labels(data: Dataset, label_names: list[str], notes: Notes) -> Dataset:
    """Put `label_names` first and in order; labels that only `data` has follow them."""
    if data.label_names == label_names:
        return data
    spelt = spellings(data.label_names, label_names)
    own = [spelt[name] for name in data.label_names]
    if len(set(own)) < len(own):  # the file tells apart what differs only in case
        own = data.label_names
    names = list(dict.fromkeys([*label_names, *own]))
    if unseen := names[len(label_names) :]:
        notes.warn(f"The training data does not have the labels {quoted(unseen)}.")
    places = {name: place for place, name in enumerate(names)}
    columns = np.array([places[name] for name in own], dtype=np.intp)
    check_cells((len(data.Y), len(names)), "The label matrix")

    def spread(matrix: Array) -> Array:
        wide = np.zeros((len(matrix), len(names)), dtype=np.float32)
        wide[:, columns] = matrix
        wide[np.isnan(matrix).all(axis=1)] = np.nan
        return wide

    y_true = data.y_true
    if y_true is not None:
        y_true = spread(y_true) if y_true.ndim == 2 else renumber(y_true, columns)
    votes, renamed = data.votes, dict(zip(data.label_names, own, strict=True))
    if votes is not None and own != data.label_names:
        votes = votes.astype(object).map(_renamed, names=renamed, na_action="ignore")
    Y = spread(data.Y)
    if data.unlabelled is not None and data.task is not Task.VOTES:
        Y[data.unlabelled, : len(label_names)] = 1
    return replace(data, Y=Y, label_names=names, y_true=y_true, votes=votes)


def renumber(y_true: Array, columns: Array) -> Array:
    """Each true label's new column. An unknown truth stays NaN."""
    known = ~np.isnan(y_true)
    found = columns[np.where(known, y_true, 0).astype(np.intp)]
    return found if known.all() else np.where(known, found, np.nan)


def _renamed(cell: str | tuple[str, ...], names: dict[str, str]) -> str | tuple[str, ...]:
    return names[cell] if isinstance(cell, str) else tuple(names[name] for name in cell)


def _candidates(data: Dataset, notes: Notes) -> Array:
    Y: Array = data.Y
    if (unknown := np.isnan(Y)).any():
        rows = unknown.any(axis=1)
        notes.warn(
            f"Labels are blank in {counted(rows.sum(), 'row')} (first {_row(data, rows.argmax())})"
            ": every label that is not ruled out there is a candidate."
        )
        Y = np.where(unknown, np.float32(1), Y)
    if not (filled := _row_sums(Y) > 0).all():
        raise ValueError(
            f"The candidate set of {_row(data, filled.argmin())} is empty. Mark its candidates, or "
            "use --task multilabel if a row may have any number of labels."
        )
    if data.y_true is None:
        return Y
    columns = np.nan_to_num(data.y_true).astype(np.intp)
    if not (inside := (Y[np.arange(len(Y)), columns] == 1) | np.isnan(data.y_true)).all():
        notes.warn(
            f"The true label is not a candidate in {counted(np.sum(~inside), 'row')} (first "
            f"{_row(data, inside.argmin())})."
        )
    return Y


def _row(data: Dataset, row: int | np.integer) -> str:
    return f"data row {row + 1}" + ("" if data.ids is None else f", id {str(data.ids[row])!r}")
