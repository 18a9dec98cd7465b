"""A user's table: which column plays which role, and the data set that follows."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from ..._utils.types import Array, Indices
from .._dataset import SINGLE_LABEL_TASKS, Dataset, numbered
from .._matrices import bag_members, first_disagreement
from .._names import column_key, spellings, tidy
from .._notes import Notes, counted, quoted
from .._options import Options, flag
from .._settling import evident_task, one_hot, settle_task
from .feature_cells import read_features
from .grid import INDEX, Grid, read_grid
from .label_cells import read_label_marks, read_label_names, split_names
from .leaks import check_columns_for_leaks, check_runs

_LABEL_HEADERS = ("candidates", "labels", "label", "class", "target")


@dataclass(frozen=True)
class _Roles:
    labels: int | None
    label_columns: list[int]
    id: int | None
    truth: int | None
    group: int | None
    bag: int | None
    features: list[int]


def read_table(path: Path, options: Options, notes: Notes) -> Dataset:
    options.refuse("a table", "xml")
    grid = read_grid(path, options, notes)
    if _is_instance_list(grid, options):
        options = replace(options, labels="1", bag="2")
        notes.say("Each row is taken to be an instance: its bag's label, its bag, its features.")
    roles = _assign_roles(grid, options, notes)
    X = read_features(grid, roles.features, options, notes)
    names = [grid.header.names[column] for column in roles.features]
    Y, label_names = _labels(grid, roles, options, notes)
    data = Dataset(
        X,
        Y,
        label_names=label_names,
        feature_names=options.like.feature_names if options.like else names,
        ids=None if roles.id is None else grid.cells[:, roles.id].astype(str),
        groups=_keys(grid, roles.group, "group"),
    )
    if options.like is None:
        check_columns_for_leaks(
            grid, roles.features, Y, label_names, options.label_separator, notes
        )
    if roles.bag is not None:
        data = _gather_bags(data, grid, roles)
    elif options.task is None and label_names:
        notes.say("The task is taken to be partial (one label is true); --task chooses another.")
    if roles.truth is not None and data.task == "partial" and options.task in (None, "partial"):
        data = _add_truth(data, grid, roles.truth, options, notes)
    elif roles.truth is not None:
        raise ValueError("--truth gives the one true label among candidates: use --task partial.")
    else:
        data = settle_task(data, options.task, notes, stated=False)
    if data.task in ("multilabel", "miml") and label_names and np.isnan(data.Y).any():
        unknown = np.isnan(data.Y).any(axis=1).sum()
        notes.say(f"Labels are blank, and so unknown, in {counted(unknown, 'row')}.")
    if options.like is None and roles.group is None and roles.bag is None:
        check_runs(Y, notes)
    return data


def _is_instance_list(grid: Grid, options: Options) -> bool:
    """The usual file of the Musk sets: no header, then a 0/1 label, a bag number and features."""
    named = (options.labels, options.label_columns, options.bag, options.id, options.group)
    width = grid.cells.shape[1]
    if grid.has_header or width < 3 or any(option is not None for option in named):
        return False
    if options.like and len(options.like.feature_names) != width - 2:
        return False
    labels, bags = grid.cells[:, 0], grid.cells[:, 1]
    if set(labels) not in ({"0", "1"}, {"-1", "1"}) or not all(map(str.isdecimal, bags)):
        return False
    same_bag = bags[1:] == bags[:-1]
    numbers = [int(bag) for bag in [bags[0], *bags[1:][~same_bag]]]
    in_order = numbers[0] <= 1 and numbers == list(range(numbers[0], numbers[0] + len(numbers)))
    agree = (labels[1:] == labels[:-1])[same_bag].all()
    return bool(in_order and agree and 4 <= len(numbers) <= len(bags) / 2)


def _assign_roles(grid: Grid, options: Options, notes: Notes) -> _Roles:
    header = grid.header
    single = {
        role: header.one(getattr(options, role), role)
        for role in ("labels", "id", "truth", "group", "bag")
    }
    label_columns = header.many(options.label_columns, "label_columns")
    answers = [*label_columns, single["labels"], single["truth"]]
    taken = {*answers, *single.values(), *header.many(options.ignore, "ignore")}
    free = [column for column in range(len(header.names)) if column not in taken]
    chosen = None if options.features is None else header.many(options.features, "features")
    if options.like:
        wanted = options.like.feature_names
        by_position = wanted == numbered(len(wanted)) and header.find(wanted[0]) is None
        chosen = free if by_position and len(free) == len(wanted) else header.required(wanted)
    if leaked := [column for column in chosen or [] if column in answers]:
        raise ValueError(f"{header.names[leaked[0]]!r} holds labels, so it cannot be a feature.")
    free = [column for column in free if column not in set(chosen or [])] if chosen else free
    if single["labels"] is None and not label_columns and options.needs_labels:
        single["labels"] = _find_labels(grid, free, options.label_separator)
    if single["id"] is None:
        named = (c for c in free if column_key(header.names[c]) == "id")
        unnamed = (c for c in free if header.names[c] == INDEX)
        single["id"] = next(named, next(unnamed, None))
    for role, column in single.items():
        if column is not None:
            notes.say(f"Column {header.names[column]!r} is read as {flag(role)}.")
    if chosen is None:
        chosen = [c for c in free if c not in single.values() and header.names[c] != INDEX]
        if empty := [column for column in chosen if (grid.cells[:, column] == "").all()]:
            notes.warn(f"Empty columns are left out: {quoted(header.names[c] for c in empty)}.")
            chosen = [column for column in chosen if column not in empty]
    if not chosen:
        raise ValueError("No column is left to be a feature.")
    return _Roles(label_columns=label_columns, features=chosen, **single)


def _find_labels(grid: Grid, free: list[int], separator: str) -> int:
    """The one column whose cells hold several names, or else the one that is named for labels."""
    names = grid.header.names
    joined = [column for column in free if any(separator in cell for cell in grid.cells[:, column])]
    named = [column for column in free if column_key(names[column]) in _LABEL_HEADERS]
    found = [column for column in joined if column in named] or joined + named
    if len(found) != 1:
        raise ValueError(
            f"Say which of the columns {quoted(names, 20)} holds the labels: --labels for names "
            f"such as cat{separator}dog, or --label-columns for 0/1 columns. If those are not the "
            "column names, give --sep or --header-row (0 for none)."
        )
    return found[0]


def _labels(grid: Grid, roles: _Roles, options: Options, notes: Notes) -> tuple[Array, list[str]]:
    if roles.labels is not None:
        return read_label_names(grid.cells[:, roles.labels].tolist(), options, notes)
    columns = roles.label_columns
    Y = read_label_marks(grid.cells[:, columns], lambda r, c: grid.place(r, columns[c]), notes)
    several = options.task in ("multilabel", "miml")
    if (
        len(columns) == 1
        and not several
        and (roles.bag is not None or options.task in SINGLE_LABEL_TASKS)
    ):
        return one_hot(np.nan_to_num(Y[:, 0], nan=-1).astype(np.intp), 2), ["0", "1"]
    return Y, [grid.header.names[column] for column in columns]


def _keys(grid: Grid, column: int | None, role: str) -> Array | None:
    if column is None:
        return None
    keys = np.array([tidy(cell) for cell in grid.cells[:, column]])
    if (blank := keys == "").any():
        raise ValueError(
            f"{grid.place(int(blank.argmax()), column)} is blank, but every row needs its {role}. "
            "Unmerge any merged cells, and fill it in."
        )
    return keys


def _gather_bags(data: Dataset, grid: Grid, roles: _Roles) -> Dataset:
    keys = _keys(grid, roles.bag, "bag")
    assert keys is not None
    members = bag_members(keys)
    # A bag's labels may stand on each of its rows, or on some with the others blank.
    labelled = ~np.isnan(data.Y).all(axis=1)
    sources = [rows[labelled[rows]] if labelled[rows].any() else rows[:1] for rows in members]
    for what, values, rows in (("labels", data.Y, sources), ("groups", data.groups, members)):
        if values is not None and values.size and (clash := first_disagreement(values, rows)):
            raise ValueError(
                f"Rows {grid.numbers[clash[0]]} and {grid.numbers[clash[1]]} are both in bag "
                f"{str(keys[clash[0]])!r}, but their {what} differ. Give a bag's {what} in full."
            )
    first = np.array([rows[0] for rows in sources])
    X = data.X.iloc if isinstance(data.X, pd.DataFrame) else data.X
    return replace(
        data,
        X=[X[rows] for rows in members],
        Y=data.Y[first],
        task=evident_task(data.Y[first], bags=True),
        ids=keys[first],
        groups=None if data.groups is None else data.groups[first],
    )


def _add_truth(data: Dataset, grid: Grid, column: int, options: Options, notes: Notes) -> Dataset:
    rows = [split_names(cell, options.label_separator) for cell in grid.cells[:, column]]
    for row, names in enumerate(rows):
        if len(names) != 1:
            raise ValueError(
                f"{grid.place(row, column)} must hold one true label, not "
                f"{quoted([grid.cells[row, column]])}. If the truth is known for some rows only, "
                "pass the column to --ignore."
            )
    truth = [names[0] for names in rows]
    spelt = {} if options.match_case else spellings(truth, data.label_names)
    truth = [spelt.get(name, name) for name in truth]
    # A true label that is nobody's candidate gets a column of zeros, so that it can be indexed.
    label_names = [*data.label_names, *sorted(set(truth) - set(data.label_names))]
    Y = np.pad(data.Y, ((0, 0), (0, len(label_names) - len(data.label_names))))
    y_true: Indices = pd.Index(label_names).get_indexer(pd.Index(truth))
    data = replace(data, Y=Y, label_names=label_names, y_true=y_true)
    return settle_task(data, "partial", notes, stated=False)
