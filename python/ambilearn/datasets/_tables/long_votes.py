"""A table that has one row for each vote, and repeats an item's features in each.

It is recognised if over 5% of its rows repeat an id, beside a column of sources and one of labels.
With `--task votes`, one repeat is enough, and it needs no sources. Every other column must be the
same in all rows of an id. A table of just `id`, a source and a label needs no repeat.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from ..._labels.notes import Notes
from ..._utils.note import refusal
from ..._utils.types import Indices
from .._options import Options
from .grid import Grid
from .roles import Roles, assign_roles, source_column
from .side import ID_HEADERS

VOTE_HEADERS = ("label", "labels", "vote", "answer", "annotation", "response", "class", "tag")
# A few repeated ids are a slip, and no sign of votes.
_FEW_REPEATS = 0.05


def recognise_votes(grid: Grid, sample: Grid, options: Options, notes: Notes) -> Options:
    """Return the options that read the table's rows as votes, if that is what they are."""
    given = options.votes, options.vote_columns, options.label_columns, options.bag
    named = options.task not in (None, "votes") or any(one is not None for one in given)
    if not options.votes_in_table and (named or options.is_part):
        return options
    source, names = source_column(grid, options), grid.header.names
    if source is None and not options.has_votes:
        return options
    ignored = grid.header.many(options.ignore, "ignore")
    free = [column for column in range(len(names)) if column not in ignored]
    key, label = _id_column(grid, options, free), grid.named(VOTE_HEADERS, free)
    if key is None or (label is None and options.labels is None):
        return options
    plain = grid.named(["id"], free)
    long = replace(
        options,
        task=options.task if options.votes_in_table else "votes",
        votes_in_table=True,
        id=names[key],
        labels=options.labels if label is None else options.labels or names[label],
        ignore=[names[c] for c in [*ignored, plain] if c is not None and c != key],
    )
    sure = options.id is not None or key == plain
    if options.votes_in_table or (sure and source is not None and len(free) == 3):
        return long
    rows = _numbers(grid, key)
    repeats = len(rows) - len(pd.unique(rows))
    if repeats <= (0 if options.has_votes else _FEW_REPEATS * len(rows)):
        return options
    if source is None and not sure:
        return options
    if source is not None:
        if options.has_votes and sure:
            return long
        # In a table of votes, an id has several sources, and these seldom vote twice.
        pairs = len(pd.unique(rows * len(rows) + _numbers(grid, source)))
        if pairs == len(rows) - repeats or pairs < len(rows) / 2:
            return options
        if options.has_votes:
            return long
    change = _first_change(grid, _of_items(assign_roles(sample, long, Notes())), rows)
    if change is None:
        template = "Ids repeat, so each row is read as a vote; {--task partial} reads it by itself."
        notes.say("long-votes", template)
        return long
    if source is not None:
        notes.warn(
            "maybe-votes",
            "Each row may be a vote of its {source!r}, but {column!r} differs within one "
            "{id!r}. If they are votes, pass that column to {--ignore}; if not, name the "
            "{--task}.",
            source=names[source],
            column=names[change[1]],
            id=names[key],
        )
    return options


def items_of(grid: Grid, roles: Roles) -> tuple[Indices, Indices]:
    """Return each vote's item, and each item's first row."""
    if roles.id is None or roles.labels is None:
        template = "To read its rows as votes, name its columns with {--id} and {--labels}."
        raise refusal("unnamed-votes", template)
    if (blank := grid.column(roles.id).blank).any():
        place = grid.place(int(blank.argmax()), roles.id)
        raise refusal("blank-id", "{place} is blank. Give the vote's id.", place)
    rows = grid.column(roles.id).distinct.codes
    first = np.unique(rows, return_index=True)[1]
    if change := _first_change(grid, _of_items(roles), rows):
        other = grid.place(first[rows[change[0]]], roles.id)
        raise refusal(
            "item-differs",
            "{place} differs from row {other}, which has the same id. If the column says who "
            "voted, name it source; otherwise correct it, or pass it to {--ignore}.",
            grid.place(*change),
            other=f"{other.row} of {other.source}" if other.source else other.row,
        )
    return rows, first


def _id_column(grid: Grid, options: Options, free: list[int]) -> int | None:
    """A column `id` that never repeats numbers the votes, and one such as `task` names the item."""
    if options.id is not None:
        return grid.header.find(options.id)
    plain = grid.named(["id"], free)
    repeats = plain is not None and len(pd.unique(_numbers(grid, plain))) < len(grid)
    return plain if repeats else grid.named(ID_HEADERS, free)


def _numbers(grid: Grid, column: int) -> Indices:
    """Equal cells get one number, but each blank its own."""
    cells = grid.column(column)
    keys = np.where(cells.blank, -1 - np.arange(len(cells)), cells.distinct.codes)
    return np.asarray(pd.factorize(keys)[0])


def _of_items(roles: Roles) -> list[int]:
    return [column for column in (*roles.features, roles.truth, roles.group) if column is not None]


def _first_change(grid: Grid, columns: list[int], rows: Indices) -> tuple[int, int] | None:
    """The row and column of a cell that differs from the first of its item."""
    first = np.unique(rows, return_index=True)[1]
    for column in columns:
        codes = grid.column(column).codes
        if (differs := codes != codes[first][rows]).any():
            return int(differs.argmax()), column
    return None
