"""A user's table, and the data set that follows from the roles of its columns."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from ..._labels.cells import read_cells
from ..._labels.marks import read_marks
from ..._labels.reading import label_positions
from ..._utils.types import Array, Indices
from ...base import Task
from .._dataset import Dataset
from .._files import check_cells
from .._names import spellings, tidy
from .._notes import Notes, counted, quoted
from .._options import Options
from .._settling import for_samples, one_hot, settle_task
from .bags import gather_bags, unite_labels
from .feature_cells import read_features
from .grid import Grid
from .label_cells import read_label_names
from .leaks import check_columns_for_leaks, check_runs
from .roles import Roles, assign_roles
from .sources import read_grid

_LONGEST_FIXED_TEXT = 100


def read_table(source: Path | pd.DataFrame, options: Options, notes: Notes) -> Dataset:
    options.refuse("a table", "xml")
    grid = read_grid(source, options, notes)
    if _is_instance_list(grid, options):
        options = replace(options, labels="1", bag="2")
        notes.say("Each row is taken to be an instance: its bag's label, its bag, its features.")
    roles = assign_roles(grid, options, notes)
    bags = _keys(grid, roles.bag, "bag")
    if bags is None:
        options.refuse("a table without --bag", "bag_labels")
    X = read_features(grid, roles.features, options, notes)
    names = [grid.header.names[column] for column in roles.features]
    Y, label_names = _labels(grid, roles, bags, options, notes)
    if options.like is None:
        check_columns_for_leaks(grid, roles.features, Y, label_names, options.notation, notes)
    task, y_true = options.task, None
    if roles.truth is not None:
        task = for_samples(Task(task or Task.PARTIAL), bags=bags is not None)
        if not task.ambiguous:
            raise ValueError(
                "--truth gives the one true label among candidates: use --task partial."
            )
        Y, label_names, y_true = _add_truth(Y, label_names, grid, roles.truth, bags, options)
    data = Dataset(
        X,
        Y,
        label_names=label_names,
        feature_names=options.like.feature_names if options.like else names,
        ids=None if roles.id is None else _compact(grid.text(roles.id)),
        groups=_keys(grid, roles.group, "group"),
    )
    data.y_true = y_true  # columns, which the constructor might take for names
    if bags is not None:
        data = gather_bags(data, bags, grid)
    elif options.task is None and label_names:
        notes.say("The task is taken to be partial (one label is true); --task chooses another.")
    data = settle_task(data, task, notes, stated=False)
    if data.task.label_sets and label_names and np.isnan(data.Y).any():
        unknown = np.isnan(data.Y).any(axis=1).sum()
        notes.say(f"Labels are blank, and so unknown, in {counted(unknown, 'row')}.")
    if options.like is None and roles.group is None and bags is None:
        check_runs(Y, notes)
    return data


def _is_instance_list(grid: Grid, options: Options) -> bool:
    """The usual file of the Musk sets: no header, then a 0/1 label, a bag number and features."""
    named = (options.labels, options.label_columns, options.bag, options.id, options.group)
    width = len(grid.columns)
    if grid.has_header or width < 3 or any(option is not None for option in named):
        return False
    if options.like and len(options.like.feature_names) != width - 2:
        return False
    labels, bags = grid.texts([0, 1])
    if set(labels) not in ({"0", "1"}, {"-1", "1"}) or not all(
        b.isdecimal() and len(b) < 19 for b in bags
    ):
        return False
    same_bag = bags[1:] == bags[:-1]
    numbers = [int(bag) for bag in [bags[0], *bags[1:][~same_bag]]]
    in_order = numbers[0] <= 1 and numbers == list(range(numbers[0], numbers[0] + len(numbers)))
    agree = (labels[1:] == labels[:-1])[same_bag].all()
    return bool(in_order and agree and 4 <= len(numbers) <= len(bags) / 2)


def _labels(
    grid: Grid, roles: Roles, bags: Array | None, options: Options, notes: Notes
) -> tuple[Array, list[str]]:
    task = None if options.task is None else Task(options.task)
    columns = roles.label_columns
    if (column := roles.labels) is not None:
        Y, names = read_label_names(
            grid.text(column), options, notes, lambda row: grid.place(row, column)
        )
    elif columns:
        cells = np.column_stack(grid.texts(columns))
        Y = read_marks(cells, options.unlabelled, notes, lambda r, c: grid.place(r, columns[c]))
        names = [grid.header.names[column] for column in columns]
    else:
        return np.zeros((len(grid.numbers), 0), dtype=np.float32), []
    if bags is not None and options.bag_labels == "union":
        Y = unite_labels(Y, bags)
        if names in (["0", "1"], ["-1", "1"]) and task and task.one_label:
            Y[:, 0] = 1 - Y[:, 1]
        elif names in (["0", "1"], ["-1", "1"]) and not task:
            notes.warn(
                f"A bag with both kinds of instance has both labels, {quoted(names)}. If one "
                "positive instance makes its bag positive, pass --task multi-instance."
            )
    two_classes = (task and task.one_label) or (bags is not None and not (task and task.label_sets))
    if len(columns) == 1 and two_classes:
        return one_hot(np.nan_to_num(Y[:, 0], nan=-1).astype(np.intp), 2), ["0", "1"]
    return Y, names


def _compact(texts: Array) -> Array:
    """NumPy's own text type, unless one long text would make it pad all the others."""
    return texts if max(map(len, texts)) > _LONGEST_FIXED_TEXT else texts.astype(str)


def _keys(grid: Grid, column: int | None, role: str) -> Array | None:
    if column is None:
        return None
    codes, texts = pd.factorize(grid.text(column))
    keys: Array = _compact(np.array([tidy(text) for text in texts], dtype=object))[codes]
    if (blank := keys == "").any():
        raise ValueError(
            f"{grid.place(int(blank.argmax()), column)} is blank, but every row needs its {role}. "
            "Unmerge any merged cells, and fill it in."
        )
    return keys


def _add_truth(
    Y: Array, known: list[str], grid: Grid, column: int, bags: Array | None, options: Options
) -> tuple[Array, list[str], Indices]:
    """Return the labels with any that only the truth has, and each row's column; -1 for none."""
    cells = grid.text(column)
    found = read_cells(cells, options.notation, None, lambda row: grid.place(row, column))
    if found.marks is None:
        rows = [found.members[code] or [] for code in found.codes]
    else:
        rows = [list(map(str, np.flatnonzero(marks == 1))) for marks in found.marks]
    sizes = np.array([len(names) for names in rows])
    # One row of a bag is enough to give the bag's truth.
    given = sizes if bags is None else pd.Series(sizes).groupby(bags).transform("max").to_numpy()
    if (wrong := (sizes > 1) | (given == 0)).any():
        raise ValueError(
            f"{grid.place(int(wrong.argmax()), column)} must hold one true label, not "
            f"{quoted([cells[wrong.argmax()]])}. If the truth is known for some rows only, pass "
            "the column to --ignore."
        )
    truth = [names[0] for names in rows if names]
    spelt = {} if options.match_case else spellings(truth, known)
    truth = [spelt.get(name, name) for name in truth]
    # A true label that is nobody's candidate gets a column of zeros, so that it can be indexed.
    names = [*known, *sorted(set(truth) - set(known))]
    check_cells((len(Y), len(names)), "The label matrix")
    y_true = np.full(len(rows), -1, dtype=np.intp)
    y_true[sizes == 1] = label_positions(np.array(truth, object), np.array(names, object))
    return np.pad(Y, ((0, 0), (0, len(names) - len(known)))), names, y_true
