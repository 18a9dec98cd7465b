"""A table that has one row for each vote, and repeats an item's features in each.

It is recognised if over 5% of its rows repeat an id, beside a column of sources and one of labels.
`--source` names a column of sources that has another name. With that or `--task votes`, one repeat
is enough, and with the latter it needs no sources. Every other column must be the same in all rows
of an id. A table of just `id`, a source and a label needs no repeat.
"""

from dataclasses import replace
from typing import Final

import numpy as np
import pandas as pd

from ..._labels.notes import Notes, quoted
from ..._labels.vote_arrays import first_places
from ..._utils.note import Note, Option, refusal
from ..._utils.types import Indices
from ...base import Task
from .._options import Options
from .features import names_rows
from .grid import Grid
from .roles import VOTE_HEADERS, Roles, assign_roles, source_column
from .side import ID_HEADERS, content_columns

# A few repeated ids are a slip, and no sign of votes.
_FEW_REPEATS = 0.05
_NAMES_ITEMS: Final = (
    " That also leaves out {keys}, where nearly every id has another text. Pass sentences to "
    "{--text} instead, and paths of images to {--image}."
)
_WHO_VOTED = Note("who-voted", " If one says who voted, pass it to {--source} instead.")


def recognise_votes(grid: Grid, sample: Grid, options: Options, notes: Notes) -> Options:
    """Return the options that read the table's rows as votes, if that is what they are."""
    given = (
        options.votes,
        options.vote_columns,
        options.count_columns,
        options.label_columns,
        options.bag,
    )
    # A model's candidates are read as label sets, and are no votes.
    tags = options.task == Task.TAG_VOTES or (
        options.task == Task.MULTILABEL and not options.for_model
    )
    named = not (tags or options.task in (None, "votes")) or any(one is not None for one in given)
    if not options.votes_in_table and (named or options.is_part):
        return options
    source, names = source_column(grid, options), grid.header.names
    if source is None and not options.has_votes:
        return options
    ignored = grid.header.many(options.ignore, "ignore")
    free = [column for column in range(len(names)) if column not in ignored]
    key, label = _id_column(grid, options, free), grid.named(VOTE_HEADERS, free)
    if in_columns := options.label_columns is not None:
        label = None
    if key is None or (label is None and options.labels is None and not in_columns):
        return options
    plain = grid.named(["id"], free)
    long = replace(
        options,
        task=Task.TAG_VOTES
        if tags
        else options.task or ("votes" if options.votes is None else None),
        votes_in_table=True,
        id=names[key],
        labels=options.labels if label is None else options.labels or names[label],
        ignore=[names[c] for c in [*ignored, plain] if c is not None and c != key],
    )
    sure = options.id is not None or key == plain
    if options.votes_in_table or (sure and source is not None and len(free) == 3):
        return long
    rows = _numbers(grid, key)
    repeats = len(rows) - len(first_places(rows))
    if repeats <= (0 if options.has_votes else _FEW_REPEATS * len(rows)):
        return options
    if options.has_votes and sure:
        return long
    if source is None:
        return options
    # In a table of votes, an id has several sources, and these seldom vote twice.
    pairs = len(pd.unique(rows * len(rows) + _numbers(grid, source)))
    if pairs == len(rows) - repeats or pairs < len(rows) / 2:
        return options
    if options.has_votes:
        return long
    roles = assign_roles(sample, long, Notes())
    if not (changes := _changes(grid, _of_items(roles), rows)):
        template = "Ids repeat, so each row is read as a vote; {other} reads it by itself."
        notes.say("long-votes", template, other=_by_row(names[source] if tags else None))
        return long
    if any(names_rows(sample, column, roles, options) for column in changes):
        return long  # it is refused either way, and `items_of` names all columns at once
    notes.warn(
        "maybe-votes",
        "Each row may be a vote of its {source!r}, but {columns} {differ} within one {id!r}. If "
        "they are votes, pass {those} to {--ignore}; if not, name the {--task}.",
        source=names[source],
        columns=quoted((names[column] for column in changes), len(changes)),
        differ="differ" if len(changes) > 1 else "differs",
        those="those columns" if len(changes) > 1 else "that column",
        id=names[key],
    )
    return options


def items_of(grid: Grid, roles: Roles, options: Options, notes: Notes) -> tuple[Indices, Indices]:
    """Return each vote's item, and each item's first row."""
    if roles.id is None or not (roles.labels is not None or roles.label_columns):
        template = "To read its rows as votes, name its columns with {--id} and {--labels}."
        raise refusal("unnamed-votes", template)
    if (blank := grid.column(roles.id).blank).any():
        place = grid.place(int(blank.argmax()), roles.id)
        raise refusal("blank-id", "{place} is blank. Give the vote's id.", place)
    rows = grid.column(roles.id).text_codes
    first = first_places(rows)
    if changes := _changes(grid, _of_items(roles), rows):
        column, row = next(iter(changes.items()))
        other = grid.place(first[rows[row]], roles.id)
        names = [grid.header.names[one] for one in changes]
        steady = (one for one in roles.features if one not in changes)
        keys = [
            grid.header.names[c] for c in steady if names_rows(grid.take(first), c, roles, options)
        ]
        raise refusal(
            "item-differs",
            "{place} differs from row {other}, which has the same id. Features must be the same in "
            "all rows of an id, so correct {columns}, or pass {ignore}.{keys}{who} If the rows "
            "are no votes, pass {by_row}.",
            grid.place(row, column),
            other=f"{other.row} of {other.source}" if other.source else other.row,
            columns=quoted(names, len(names)),
            ignore=Option.named("ignore", ",".join(names + keys)),
            keys=Note("names-items", _NAMES_ITEMS, keys=quoted(keys, len(keys))) if keys else "",
            by_row=_by_row(
                grid.header.names[roles.source]
                if options.wants_tags and roles.source is not None
                else None
            ),
            who=_WHO_VOTED if roles.source is None else "",
        )
    if roles.source is None and len(first) < len(rows):
        _look_for_source(grid, roles, rows, options, notes)
    return rows, first


def _by_row(source_of_tags: str | None) -> Option:
    """What makes each row one of its own, and keeps the meaning of its labels."""
    return Option.named(*(("ignore", source_of_tags) if source_of_tags else ("task", "partial")))


def _look_for_source(
    grid: Grid, roles: Roles, rows: Indices, options: Options, notes: Notes
) -> None:
    """A column that is not in use may say who voted: its values recur, but seldom on one item."""
    used, found = {*_of_items(roles), roles.id, roles.labels, *roles.label_columns}, []
    for column in (column for column in content_columns(grid) if column not in used):
        values = _numbers(grid, column)
        pairs = len(pd.unique(rows * len(rows) + values))
        if values.max() < len(rows) / 2 and pairs > max(0.8 * len(rows), rows.max() + 1):
            found.append(column)
    ignored = grid.header.many(options.ignore, "ignore")
    if unnamed := [grid.header.names[column] for column in found if column not in ignored]:
        raise refusal(
            "maybe-source",
            "{names} may say who voted. If so, pass it to {--source}; if not, to {--ignore}.",
            names=quoted(unnamed),
        )
    if found:
        doubt_sources([grid.header.names[column] for column in found], notes)


def doubt_sources(unused: list[str], notes: Notes) -> None:
    template = (
        "No column is read as the source, so all sources count alike. If {names} tells who voted, "
        "pass that column to {--source}, and not to {--ignore}."
    )
    notes.warn("no-sources", template, names=quoted(unused))


def _id_column(grid: Grid, options: Options, free: list[int]) -> int | None:
    """A column `id` that never repeats numbers the votes, and one such as `task` names the item."""
    if options.id is not None:
        return grid.header.find(options.id)
    plain = grid.named(["id"], free)
    repeats = plain is not None and _numbers(grid, plain).max(initial=-1) + 1 < len(grid)
    return plain if repeats else grid.named(ID_HEADERS, free)


def _numbers(grid: Grid, column: int) -> Indices:
    """Equal cells get one number, but each blank its own."""
    cells = grid.column(column)
    codes = cells.text_codes
    if not (blank := cells.blank).any():
        return codes
    return np.asarray(pd.factorize(np.where(blank, -1 - np.arange(len(cells)), codes))[0])


def _of_items(roles: Roles) -> list[int]:
    return [column for column in (*roles.features, roles.truth, roles.group) if column is not None]


def _changes(grid: Grid, columns: list[int], rows: Indices) -> dict[int, int]:
    """The columns in which a cell differs from the first of its item, each with that row."""
    first, found = first_places(rows), {}
    for column in columns:
        codes = grid.column(column).codes
        if (differs := codes != codes[first][rows]).any():
            found[column] = int(differs.argmax())
    return found
