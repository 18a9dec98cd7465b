"""Votes in a table's columns, in a second table, or in repeated rows of the table itself.

A table of votes is joined by `--id`, or by a column named `id`. Its columns may also be named
`item` or `task`, `worker` or `annotator`, and `vote` or `answer`. Three columns with other names
are read in the order id, source, label. A table with one row for each id and one column for each
source is read too. An id that the data lacks is refused. If a source votes again on one row, its
last vote counts.

A cell may hold a set, which is one vote for "one of these". If some cell of a source repeats a
label, all its cells are tallies, and each label in them is a vote. Votes with no source column are
tallies too. A blank, or the value of `--unlabelled`, is no vote. So is -1, with a warning, unless
the classes are -1 and 1, or a scale such as -2 to 2.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..._labels.annotations import Annotations
from ..._labels.cells import read_cells
from ..._labels.long_votes import votes_of_file
from ..._labels.notation import Notation
from ..._labels.notes import Notes, counted, quoted
from ..._utils.note import Option, Place, refusal
from ..._utils.types import Array, Indices
from .._options import Options
from .._settling import sorted_names
from .column import Column
from .grid import Grid
from .long_votes import VOTE_HEADERS
from .roles import SOURCE_HEADERS, Roles
from .side import content_columns, doubt_id_column, id_column, require_ids, rows_of, side_table
from .taxonomy import Taxonomy, read_taxonomy

_FEW_SOURCES = 20


class VoteCells(NamedTuple):
    """The cells that are not blank, each with the row of the data that it is about."""

    rows: Indices
    sources: Array | None  # None if the table does not say who voted
    cells: Column
    place: Callable[[int], Place]


def find_votes(grid: Grid, roles: Roles, options: Options, notes: Notes) -> VoteCells:
    """The votes in the table's columns, or in a second table."""
    if options.votes is None:
        columns = roles.vote_columns if roles.labels is None else [roles.labels]
        return _wide(grid, columns, np.arange(len(grid)))
    ids = require_ids(grid, roles.id, Option.named("votes"))
    assert roles.id is not None
    with side_table(options.votes, "votes", options, ids, notes) as table:
        key = id_column(table, grid.header.names[roles.id])
        if ((rows := rows_of(table.column(key), ids)) < 0).any():
            raise refusal(
                "unknown-id",
                "{place} has the id {id}, which is not among the data's ids, such as {ids}. "
                "Correct it or remove the row, or name other ids with {--id}.",
                table.place(int(rows.argmin()), key),
                id=quoted([table.column(key).texts[rows.argmin()]]),
                ids=quoted(ids[:2]),
            )
        doubt_id_column(table, key, ids, notes)
        return _from_table(table, key, rows, options, notes)


def _from_table(table: Grid, key: int, rows: Indices, options: Options, notes: Notes) -> VoteCells:
    names = table.header.names
    others = [column for column in content_columns(table) if column != key]
    source = table.named(SOURCE_HEADERS, others)
    label = table.header.one(options.labels, "labels")
    may_be_wide = label is None and source is None and np.bincount(rows).max() == 1
    label = table.named(VOTE_HEADERS, others) if label is None else label
    if may_be_wide and len(columns := _columns_of_votes(table, others, label)) > 1:
        template = (
            "{--votes} has one row for each id, so each of its columns {names} is read as a source."
        )
        notes.warn("wide-votes", template, names=quoted(names[one] for one in columns))
        return _wide(table, columns, rows)
    left = [column for column in others if column not in (source, label)]
    if label is None and len(others) in (1, 2):
        label = left.pop() if left else None
    # A column in which few values repeat holds times or scores, and not the names of sources.
    if source is None and len(others) == 2:
        distinct = len(table.column(left[0]).distinct.texts)
        source = left.pop() if distinct <= max(_FEW_SOURCES, len(rows) / 2) else None
    if label is None:
        raise refusal(
            "no-vote-column",
            "It needs the columns id, source and label, but has {names}. Rename them, or name "
            "the column of votes with {--labels}.",
            names=quoted(names),
        )
    who = "" if source is None else f"; {names[source]!r} is the source"
    template = "In {--votes}, {id!r} is the id and {label!r} the label{who}."
    notes.say("vote-roles", template, id=names[key], label=names[label], who=who)
    if source is None and left:
        template = "{--votes} has no column named source or worker, so all sources count alike."
        notes.warn("no-sources", template)
    return long_cells(table, source, label, rows)


def _columns_of_votes(table: Grid, others: list[int], label: int | None) -> list[int]:
    """Of a table with one row for each id. Beside `label`, a `label2` holds the same names."""
    names = {column: set(table.column(column).distinct.texts) - {""} for column in others}
    if label is not None:
        return [c for c in others if 2 * len(names[c] & names[label]) > len(names[c])]
    return others if len(others) != 2 or names[others[0]] & names[others[1]] else []


def _wide(grid: Grid, columns: list[int], rows: Indices) -> VoteCells:
    texts = [Column(grid.column(column).text) for column in columns]
    filled = [np.flatnonzero(~cells.blank) for cells in texts]
    lines, owners = np.concatenate(filled), np.repeat(columns, list(map(len, filled)))
    names = np.array(grid.header.names, dtype=object)
    cells = Column.joined(list(map(Column.take, texts, filled)))
    return VoteCells(rows[lines], names[owners], cells, lambda n: grid.place(lines[n], owners[n]))


def long_cells(grid: Grid, source: int | None, label: int, rows: Indices) -> VoteCells:
    """The votes of a table that has one in each row. `rows` are the data's that they are about."""
    lines, sources = np.flatnonzero(~grid.column(label).blank), None
    if source is not None:
        if (blank := grid.column(source).blank[lines]).any():
            place = grid.place(lines[blank.argmax()], source)
            raise refusal("blank-source", "{place} is blank. Name the source.", place)
        sources = grid.column(source).texts[lines]
    cells = grid.column(label).take(lines)
    return VoteCells(rows[lines], sources, cells, lambda n: grid.place(lines[n], label))


def read_vote_cells(
    given: VoteCells, n_rows: int, options: Options, notes: Notes
) -> tuple[Annotations, Notation, Taxonomy]:
    known = options.like.label_names if options.like else []
    notation = replace(options.notation.for_votes(), guess_abstention="-1" not in known)
    codes, texts = given.cells.distinct
    cells = read_cells(texts, notation, notes, given.place, codes)
    if not cells.names and not (options.is_part and options.like):
        raise ValueError("It has no vote in any row.")
    tree = read_taxonomy(options.taxonomy, options, cells.names, notes)
    votes = votes_of_file(
        cells.expanded(tree.expand),
        given.rows,
        given.sources,
        n_rows,
        notes,
        given.place,
        lambda names: sorted_names(names, n_rows),
    )
    pairs = votes.rows * len(votes.source_names) + votes.sources  # a tally has one for each label
    count = np.count_nonzero(
        ~cells.unlabelled if given.sources is None else np.diff(pairs, prepend=-1)
    )
    silent = int(np.sum(votes.counts == 0))
    template = "{votes}; no vote in {rows}."
    notes.say("votes", template, votes=counted(int(count), "vote"), rows=counted(silent, "row"))
    return votes, replace(cells.notation, indicators=None), tree
