"""A table that has one row for each vote, and repeats an item's features in each.

It is recognised by ids that repeat, beside a column of sources and one of labels. With `--task
votes` it needs no sources. Every other column must be the same in all rows of an id.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import replace

import numpy as np
import pandas as pd

from ..._utils.types import Indices
from .._notes import Notes
from .._options import Options
from .grid import Grid
from .roles import Roles, assign_roles, source_column
from .side import ID_HEADERS, named_column

VOTE_HEADERS = ("label", "labels", "vote", "answer", "annotation", "response", "class", "tag")
_IS_PART = ContextVar("is_part", default=False)


@contextmanager
def as_part() -> Iterator[None]:
    """Inside this no rows are joined, since the votes on one id may lie in several parts."""
    token = _IS_PART.set(True)
    try:
        yield
    finally:
        _IS_PART.reset(token)


def recognise_votes(grid: Grid, options: Options, notes: Notes) -> Options:
    """Return the options that read the table's rows as votes, if that is what they are."""
    given = options.votes, options.vote_columns, options.label_columns, options.bag
    named = options.task not in (None, "votes") or any(one is not None for one in given)
    if not options.votes_in_table and (named or _IS_PART.get()):
        return options
    source, names = source_column(grid, options), grid.header.names
    if source is None and not options.has_votes:
        return options
    ignored = grid.header.many(options.ignore, "ignore")
    free = [column for column in range(len(names)) if column not in ignored]
    key = (
        named_column(grid, ID_HEADERS, free) if options.id is None else grid.header.find(options.id)
    )
    label = named_column(grid, VOTE_HEADERS, free)
    if key is None or (label is None and options.labels is None):
        return options
    # Beside a column such as `task`, one named `id` numbers the votes themselves.
    if (numbers := named_column(grid, ["id"], free)) is not None and numbers != key:
        ignored.append(numbers)
    long = replace(
        options,
        task=options.task if options.votes_in_table else "votes",
        votes_in_table=True,
        id=names[key],
        labels=options.labels if label is None else options.labels or names[label],
        ignore=[names[column] for column in ignored],
    )
    if options.votes_in_table:
        return long
    ids = grid.text(key)
    if len(set(ids)) == len(ids) or (ids == "").any():
        return options
    if options.has_votes and source is not None:
        return long
    rows = pd.factorize(ids)[0]
    if source is not None and _first_change(grid, [source], rows) is None:
        return options
    change = _first_change(grid, _of_items(assign_roles(grid, long, Notes())), rows)
    if change is None:
        notes.say("Ids repeat, so each row is read as a vote; --task partial reads it by itself.")
        return long
    if source is not None:
        notes.warn(
            f"Each row may be a vote of its {names[source]!r}, but {names[change[1]]!r} differs "
            f"within one {names[key]!r}. If they are votes, pass that column to --ignore; if not, "
            "name the --task."
        )
    return options


def items_of(grid: Grid, roles: Roles) -> tuple[Indices, Grid]:
    """Return each vote's item, and the table with one row for each item."""
    if roles.id is None or roles.labels is None:
        raise ValueError("To read its rows as votes, name its columns with --id and --labels.")
    ids = grid.text(roles.id)
    if (blank := ids == "").any():
        raise ValueError(
            f"{grid.place(int(blank.argmax()), roles.id)} is blank. Give the vote's id."
        )
    rows = pd.factorize(ids)[0]
    first = np.unique(rows, return_index=True)[1]
    if change := _first_change(grid, _of_items(roles), rows):
        raise ValueError(
            f"{grid.place(*change)} differs from row {grid.numbers[first[rows[change[0]]]]}, "
            "which has the same id. If the column says who voted, name it source; otherwise "
            "correct it, or pass it to --ignore."
        )
    return rows, grid.take(first)


def _of_items(roles: Roles) -> list[int]:
    return [column for column in (*roles.features, roles.truth, roles.group) if column is not None]


def _first_change(grid: Grid, columns: list[int], rows: Indices) -> tuple[int, int] | None:
    """The row and column of a cell that differs from the first of its item."""
    first = np.unique(rows, return_index=True)[1]
    for column in columns:
        codes = pd.factorize(grid.columns[column])[0]
        if (differs := codes != codes[first][rows]).any():
            return int(differs.argmax()), column
    return None
