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
from typing import Any, NamedTuple, cast

import numpy as np
import pandas as pd

from ..._labels.cells import read_cells
from ..._labels.long_votes import from_long
from ..._labels.vote_cells import last_votes
from ..._labels.votes import WARNED
from ..._utils.note import Place
from ..._utils.types import Array, Indices
from .._notes import Notes, counted, quoted
from .._options import Options
from .grid import Grid
from .label_cells import LABELS_OF_WHOLE, sorted_names
from .long_votes import VOTE_HEADERS, items_of
from .roles import SOURCE_HEADERS, Roles
from .side import (
    content_columns,
    doubt_id_column,
    id_column,
    named_column,
    require_ids,
    rows_of,
    side_table,
)
from .taxonomy import Taxonomy

_FEW_SOURCES = 20


class Ballots(NamedTuple):
    """The cells that are not blank, each with the row of the data that it is about."""

    rows: Indices
    sources: Array | None  # None if the table does not say who voted
    cells: Array
    place: Callable[[int], Place]


def find_ballots(grid: Grid, roles: Roles, options: Options, notes: Notes) -> tuple[Ballots, Grid]:
    """Return the votes, and the table with one row for each item."""
    if options.votes_in_table:
        rows, items = items_of(grid, roles)
        assert roles.labels is not None
        return _long(grid, roles.source, roles.labels, rows), items
    if options.votes is None:
        columns = roles.vote_columns if roles.labels is None else [roles.labels]
        return _wide(grid, columns, np.arange(len(grid.numbers))), grid
    ids = require_ids(grid, roles.id, "--votes")
    assert roles.id is not None
    with side_table(options.votes, "--votes", options, set(ids), notes) as table:
        key = id_column(table, grid.header.names[roles.id])
        rows = rows_of(keys := table.text(key), ids)
        if (rows < 0).any():
            raise ValueError(
                f"{table.place(int(rows.argmin()), key)} has the id "
                f"{quoted([keys[rows.argmin()]])}, which is not among the data's ids, such as "
                f"{quoted(ids[:2])}. Correct it or remove the row, or name other ids with --id."
            )
        doubt_id_column(table, key, ids, notes)
        return _from_table(table, key, rows, options, notes), grid


def _from_table(table: Grid, key: int, rows: Indices, options: Options, notes: Notes) -> Ballots:
    others = [column for column in content_columns(table) if column != key]
    source = named_column(table, SOURCE_HEADERS, others)
    label = table.header.one(options.labels, "labels")
    may_be_wide = label is None and source is None and len(set(rows)) == len(rows)
    label = named_column(table, VOTE_HEADERS, others) if label is None else label
    if may_be_wide and len(columns := _columns_of_votes(table, others, label)) > 1:
        notes.warn(
            "--votes has one row for each id, so each of its columns "
            f"{quoted(table.header.names[column] for column in columns)} is read as a source."
        )
        return _wide(table, columns, rows)
    left = [column for column in others if column not in (source, label)]
    if label is None and len(others) in (1, 2):
        label = left.pop() if left else None
    # A column in which few values repeat holds times or scores, and not the names of sources.
    if source is None and len(others) == 2:
        distinct = len(set(table.text(left[0])))
        source = left.pop() if distinct <= max(_FEW_SOURCES, len(rows) / 2) else None
    if label is None:
        raise ValueError(
            f"It needs the columns id, source and label, but has {quoted(table.header.names)}. "
            "Rename them, or name the column of votes with --labels."
        )
    names = table.header.names
    notes.say(
        f"In --votes, {names[key]!r} is the id and {names[label]!r} the label"
        + ("." if source is None else f"; {names[source]!r} is the source.")
    )
    if source is None and left:
        notes.warn("--votes has no column named source or worker, so all sources count alike.")
    return _long(table, source, label, rows)


def _columns_of_votes(table: Grid, others: list[int], label: int | None) -> list[int]:
    """Of a table with one row for each id. Beside `label`, a `label2` holds the same names."""
    names = {column: set(table.text(column)) - {""} for column in others}
    if label is not None:
        return [c for c in others if 2 * len(names[c] & names[label]) > len(names[c])]
    return others if len(others) != 2 or names[others[0]] & names[others[1]] else []


def _wide(grid: Grid, columns: list[int], rows: Indices) -> Ballots:
    texts = grid.texts(columns)
    filled = [np.flatnonzero(cells != "") for cells in texts]
    lines, owners = np.concatenate(filled), np.repeat(columns, list(map(len, filled)))
    names = np.array(grid.header.names, dtype=object)
    cells = np.concatenate([cells[own] for cells, own in zip(texts, filled, strict=True)])
    return Ballots(rows[lines], names[owners], cells, lambda n: grid.place(lines[n], owners[n]))


def _long(grid: Grid, source: int | None, label: int, rows: Indices) -> Ballots:
    cells = grid.text(label)
    lines = np.flatnonzero(cells != "")
    sources = None if source is None else grid.text(source)[lines]
    if source is not None and sources is not None and (blank := sources == "").any():
        raise ValueError(f"{grid.place(lines[blank.argmax()], source)} is blank. Name the source.")
    return Ballots(rows[lines], sources, cells[lines], lambda n: grid.place(lines[n], label))


def names_voted_for(ballots: Ballots, options: Options) -> list[str]:
    notation = replace(options.notation, indicators=False)
    return read_cells(ballots.cells, notation, None, ballots.place).names


def count_votes(
    ballots: Ballots, n_rows: int, options: Options, taxonomy: Taxonomy, notes: Notes
) -> tuple[pd.DataFrame, Array, list[str]]:
    """Return the frame of rows x sources, the matrix of labels that got a vote, and its names."""
    whole = LABELS_OF_WHOLE.get()
    notation = replace(options.notation.for_votes(), known=whole)
    found = read_cells(ballots.cells, notation, notes, ballots.place)
    members = [taxonomy.expand(names or []) for names in found.members]
    given = np.flatnonzero(np.array(list(map(bool, members)), bool)[found.codes])
    if whole and not given.size:
        return pd.DataFrame(index=range(n_rows)), np.zeros((n_rows, 0), np.float32), []
    if not given.size:
        raise ValueError("It has no vote in any row.")
    if ballots.sources is not None:
        meanings = pd.factorize(np.fromiter((tuple(sorted(m)) for m in members), object))[0]
        sources, labels = pd.factorize(ballots.sources[given])[0], meanings[found.codes[given]]
        last = last_votes(
            ballots.rows[given], sources, labels, notes, lambda n: ballots.place(given[n])
        )
        given = given[last]
    rows, codes = ballots.rows[given], found.codes[given]
    names = sorted_names({name for code in pd.unique(codes) for name in members[code]}, n_rows)
    Y = np.zeros((n_rows, len(names)), dtype=np.float32)
    places = {name: place for place, name in enumerate(names)}
    for code, own in pd.Series(rows).groupby(codes):
        columns = np.array([places[name] for name in members[cast(int, code)]])
        Y[np.ix_(own.to_numpy(), columns)] = 1
    silent = ~Y.any(axis=1)
    Y[silent] = np.nan
    notes.say(f"{counted(len(rows), 'vote')}; no vote in {counted(int(silent.sum()), 'row')}.")
    if ballots.sources is None:  # all of a row's votes make one tally
        tallies: dict[int, list[str]] = {}
        for row, code in zip(rows.tolist(), codes.tolist(), strict=True):
            tallies.setdefault(row, []).extend(members[code])
        long = {"id": list(tallies), "source": "votes", "label": _cells(list(tallies.values()))}
    else:
        long = {"id": rows, "source": ballots.sources[given], "label": _cells(members)[codes]}
    votes = from_long(pd.DataFrame(long), np.arange(n_rows))
    votes.attrs[WARNED] = True  # `notes` has the warnings, with remedies that suit a file
    return votes, Y, names


def _cells(members: list[list[Any]]) -> Array:
    """A name where the reader of votes will take it as it stands, and otherwise a tuple."""
    return np.fromiter(
        (m[0] if len(m) == 1 and not set(m[0]) & set("|])}") else tuple(m) for m in members), object
    )
