"""Votes in a table's columns, in other tables, or in repeated rows of the table itself.

A table of votes is joined by `--id`, or by a column named `id`. Its columns may also be named
`item` or `task`, `worker` or `annotator`, and `vote` or `answer`. `--source` and `--labels` name
others. Three columns with other names are read in the order id, source, label. A table with one row
for each id and one column for each source is read too. An id that the data lacks is refused. If a
source votes again on one row, its last vote counts.

Of several tables, each that has no source column is one source, with the name of its file. If it
has three rows or more for two ids, it stands for many people, and all its votes count.

A cell may hold a set, which is one vote for "one of these". If some cell of a source repeats a
label, all its cells are tallies, and each label in them is a vote. The votes of a single table with
no source column are tallies too, and so are those of `--count-columns`. A blank, or a value of
`--unlabelled`, is no vote. The page on votes has the rule for -1.
"""

from dataclasses import replace
from itertools import accumulate, pairwise

import numpy as np
import pandas as pd

from ..._labels.annotations import Annotations
from ..._labels.cells import Cells, read_cells
from ..._labels.long_votes import votes_of_file
from ..._labels.minus_one import is_no_vote
from ..._labels.minus_one_signs import Usage
from ..._labels.notation import Notation
from ..._labels.notes import Notes, counted, quoted
from ..._labels.people import GOLD, find_sources, public_names
from ..._labels.remedies import SEVERAL_TAGS
from ..._labels.spelling import NUMBER
from ..._labels.vote_shapes import AS_CATEGORIES, refuse_class_columns, refuse_sources_as_rows
from ..._utils.note import Option, refusal
from ..._utils.types import Floats, Indices
from ...base import Task
from .._options import Options
from .._schema import TableSchema
from .._settling import sorted_names
from .export_table import export_table
from .exported import read_entries
from .grid import Grid
from .long_votes import doubt_sources
from .roles import VOTE_HEADERS, Roles, find_source
from .side import (
    content_columns,
    doubt_id_column,
    id_column,
    require_ids,
    rows_of,
    side_table,
    source_names,
)
from .tag_votes import mention_gold, read_ticks
from .taxonomy import Taxonomy, read_taxonomy
from .vote_layouts import VoteCells, counted_cells, joined_cells, long_cells, wide_cells

_FEW_SOURCES = 20
_MANY_SETS = 8  # among fewer, a class may by chance never stand alone


def find_votes(grid: Grid, roles: Roles, options: Options, notes: Notes) -> VoteCells:
    """The votes in the table's columns, or in other tables."""
    if options.votes is None:
        if roles.count_columns:
            return counted_cells(grid, roles.count_columns, np.arange(len(grid)), options)
        columns = roles.vote_columns if roles.labels is None else [roles.labels]
        categorical = grid.header.many(options.categorical, "categorical")
        return wide_cells(grid, columns, np.arange(len(grid)), categorical)
    pieces = side_votes(grid, roles, options, notes, several=len(options.votes) > 1)
    return joined_cells(pieces) if len(pieces) > 1 else pieces[0]


def side_votes(
    grid: Grid, roles: Roles, options: Options, notes: Notes, *, several: bool
) -> list[VoteCells]:
    """The votes of each table of `votes`. If there are `several`, each names its sources."""
    ids, pieces = require_ids(grid, roles.id, Option.named("votes")), []
    assert roles.id is not None
    id_name = grid.header.names[roles.id]
    tables, known = options.votes or (), options.like.sources if options.like else []
    for given, name in zip(tables, source_names(tables), strict=True):
        with side_table(given, "votes", options, ids, notes) as table:
            table, own = _from_export(table, name, id_name, options, notes)
            key = id_column(table, id_name) if own is options else 0  # an export's ids come first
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
            found = _from_table(table, key, rows, own, notes)
        is_source = several and found.sources is None
        [name] = public_names([name], None, notes if is_source else Notes())
        if several and not len(found.rows):
            notes.warn("no-votes", "In {--votes}, {name!r} has no vote in any row.", name=name)
        # One of the files that a model was fitted on may come alone.
        pieces.append(_as_source(found, name) if several or name in known else found)
    return pieces


def _from_export(
    table: Grid, name: str, id_name: str, options: Options, notes: Notes
) -> tuple[Grid, Options]:
    """Of an export, only its votes. It is joined by its field `id_name`, or else by its own ids."""
    if (entries := read_entries(table, name, options, notes)) is None:
        return table, options
    own = Options(
        task=options.task,
        task_is_stated=options.task_is_stated,
        labels=options.labels,
        question=options.question,
        votes=options.votes,
        source=options.source,
        label_separator=options.label_separator,
        id=id_name,
        like=TableSchema(),  # which has no features
        for_model=options.for_model,
    )
    votes, own, _ = export_table(entries, own, notes)
    return votes.take(np.flatnonzero(~votes.column(1).blank)), own


def _as_source(found: VoteCells, name: str) -> VoteCells:
    """One of several tables. If it does not say who voted, it is a source itself."""
    place = found.place
    found = found._replace(place=lambda cell: replace(place(cell), source=name))
    if found.sources is not None:
        return found
    is_pooled = len(found.rows) >= 1.5 * len(np.unique(found.rows)) > 1.5
    sources = np.full(len(found.rows), name, object)
    return found._replace(sources=sources, pooled=(name,) if is_pooled or found.pooled else ())


def _from_table(table: Grid, key: int, rows: Indices, options: Options, notes: Notes) -> VoteCells:
    header, names, several = table.header, table.header.names, len(options.votes or ()) > 1
    others = [column for column in content_columns(table) if column != key]
    if options.count_columns is not None:
        columns = [c for c in header.many(options.count_columns, "count_columns") if c != key]
        return counted_cells(table, columns, rows, options)._replace(pooled=("votes",))
    source, label = find_source(table, others), header.one(options.labels, "labels")
    if options.source is not None and not (several and len(others) == 1):
        source = header.one(options.source, "source")
    if options.label_columns is not None:
        columns = header.many(options.label_columns, "label_columns")
        tags = [column for column in columns if column not in (key, source)]
        return long_cells(table, source, tags, rows, options, notes)
    is_list = np.bincount(rows).max() == 1  # with one row for each id
    may_be_wide = label is None and source is None and is_list
    label = table.named(VOTE_HEADERS, others) if label is None else label
    if may_be_wide and len(columns := _columns_of_votes(table, others, label)) > 1:
        template = (
            "{--votes} has one row for each id, so each of its columns {names} is read as a source."
        )
        notes.warn("wide-votes", template, names=quoted(names[one] for one in columns))
        found = wide_cells(table, columns, rows, [])
        public = public_names(names, None, notes)
        return found._replace(sources=np.repeat(np.array(public, object)[columns], found.sizes))
    left = [column for column in others if column not in (source, label)]
    if label is None and len(others) in (1, 2):
        label = left.pop() if left else None
    # A column in which few values repeat holds times or scores, and not the names of sources.
    is_one_source = several and len(rows) < 1.5 * len(np.unique(rows))
    if source is None and len(others) == 2 and not is_one_source:
        distinct = len(table.column(left[0]).distinct.texts)
        source = left.pop() if distinct <= max(_FEW_SOURCES, len(rows) / 2) else None
    if label is None:
        raise refusal(
            "no-vote-column",
            "It needs the columns id, source and label, but has {names}. Rename them, or name "
            "the column of votes with {--labels}, or a 0/1 column for each tag with "
            "{--label-columns}.",
            names=quoted(names),
        )
    who = "" if source is None else f"; {names[source]!r} is the source"
    template = "In {--votes}, {id!r} is the id and {label!r} the label{who}."
    notes.say("vote-roles", template, id=names[key], label=names[label], who=who)
    if source is None and left and not is_one_source:
        doubt_sources([names[column] for column in left], notes)
    return long_cells(table, source, [label], rows, options, notes)


def _columns_of_votes(table: Grid, others: list[int], label: int | None) -> list[int]:
    """Of a table with one row for each id. Beside `label`, a `label2` holds the same names."""
    names = {column: set(table.column(column).distinct.texts) - {""} for column in others}
    if label is not None:
        return [c for c in others if 2 * len(names[c] & names[label]) > len(names[c])]
    return others if len(others) != 2 or names[others[0]] & names[others[1]] else []


def read_vote_cells(
    given: VoteCells, n_rows: int, options: Options, notes: Notes
) -> tuple[Annotations, Notation, Taxonomy]:
    if options.without_source:
        names = [] if given.sources is None else list(map(str, pd.unique(given.sources)))
        strict = not (options.is_part or options.like)  # a part or a test file may lack a source
        if left_out := find_sources(options.without_source, names, strict=strict):
            given = given.only(~pd.Series(given.sources).isin(left_out).to_numpy())
    if options.task == Task.TAG_VOTES:
        return *read_ticks(given, n_rows, options, notes), read_taxonomy(None, options, [], notes)
    codes, texts = given.cells.distinct
    cells = read_cells(texts, options.notation.for_votes(), notes, given.place, codes)
    known = options.like.label_names if options.like else []
    if_votes = AS_CATEGORIES if options.votes is None else "give each vote a row of its own"
    if is_doubted := len(given.sizes) > 1 and not (given.declared or known):
        _refuse_class_columns(given, cells, n_rows, notes, if_votes)
    cells = _settle_minus_one(given, cells, n_rows, known, notes)
    if not cells.names and not (options.is_part and options.like):
        raise ValueError("It has no vote in any row.")
    if not given.declared:
        _doubt_sets(cells, notes)
    tree = read_taxonomy(options.taxonomy, options, cells.names, notes)
    votes = votes_of_file(
        cells.expanded(tree.expand),
        given.rows,
        given.sources,
        n_rows,
        notes,
        given.place,
        lambda names: sorted_names(names, n_rows),
        given.pooled,
    )
    votes = _with_gold(votes, notes)
    if is_doubted:
        refuse_sources_as_rows(votes, notes, if_votes)
    count = np.count_nonzero(
        ~cells.unlabelled
        if given.sources is None
        else votes.opens_cell | np.isin(votes.source_names, list(given.pooled))[votes.sources]
    )
    silent = int(np.sum(votes.counts == 0))
    template = "{votes}; no vote in {rows}."
    notes.say("votes", template, votes=counted(int(count), "vote"), rows=counted(silent, "row"))
    return votes, replace(cells.notation, indicators=None), tree


def _doubt_sets(cells: Cells, notes: Notes) -> None:
    """A set is read as "one of these". But a class that nobody gives alone is likelier a tag."""
    sets = [own for own in cells.members if own and len(own) > 1]
    if not sets or any(len(set(own)) < len(own) for own in sets):  # those are tallies
        return
    alone = {own[0] for own in cells.members if own and len(own) == 1}
    start = 'A vote for several labels, such as {labels}, is read as "one of these". {other}'
    notes.say("sets-of-votes", start, labels=quoted(sets[0]), other=SEVERAL_TAGS)
    n_sets = np.sum(np.bincount(cells.owners, minlength=len(cells.blank))[cells.codes] > 1)
    if n_sets >= _MANY_SETS and 1 < len(alone) < len(cells.names):
        notes.warn(
            "maybe-tags",
            "Nobody gives {label} alone, so a vote for several labels may mean that all apply. It "
            'is read as "one of these". {reason}',
            label=quoted([name for name in cells.names if name not in alone][:1]),
            reason=SEVERAL_TAGS,
        )


def _with_gold(votes: Annotations, notes: Notes) -> Annotations:
    """A tool's gold answers were read as one source's votes, so that their labels are classes."""
    if GOLD not in (names := votes.source_names.tolist()):
        return votes
    source, verified = names.index(GOLD), votes.verified.copy()
    is_gold = (votes.sources == source) & (votes.choices < len(votes.classes))
    verified[votes.rows[is_gold]] = votes.choices[is_gold]
    mention_gold(is_gold, notes)
    votes = votes.only(votes.sources != source)
    return replace(
        votes,
        sources=votes.sources - (votes.sources > source),
        source_names=np.delete(votes.source_names, source),
        tallied=np.delete(votes.tallied, source),
        verified=verified,
    )


def _refuse_class_columns(
    given: VoteCells, cells: Cells, n_rows: int, notes: Notes, if_votes: Option | str
) -> None:
    if len(cells.items) != np.sum(~cells.blank) or not all(map(NUMBER.fullmatch, cells.names)):
        return
    numbers = np.full(len(cells.blank), np.nan)
    numbers[cells.owners] = np.array(cells.names, float)[cells.items]

    def column(own: tuple[int, int]) -> Floats:
        values = np.full(n_rows, np.nan)
        values[given.rows[slice(*own)]] = numbers[cells.codes[slice(*own)]]
        return values

    edges = pairwise(accumulate(given.sizes, initial=0))
    refuse_class_columns(map(column, edges), n_rows, notes, if_votes)


def _settle_minus_one(
    given: VoteCells, cells: Cells, n_rows: int, known: list[str], notes: Notes
) -> Cells:
    def usage() -> Usage:
        sources = np.zeros(len(given.rows)) if given.sources is None else given.sources
        return Usage(cells, given.rows, pd.factorize(sources)[0], n_rows)

    notation = cells.notation.without_minus_one()
    if (others := cells.without(notation.is_blank)) is cells:
        return cells
    if is_no_vote(
        cells.names, cells.notation, known or None, None if given.declared else usage, notes
    ):
        return replace(others, notation=notation)
    return cells
