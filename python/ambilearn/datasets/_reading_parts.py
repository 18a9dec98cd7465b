"""Reading a folder of parts. A sample settles the schema, and each part is then read as a file is.

Where rows must be joined by their ids, the client reads the ids, votes and truth of all rows, and
hands each part its own. The features stay with the workers.
"""

import pickle
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from itertools import pairwise
from os import PathLike
from pathlib import Path
from typing import NamedTuple

import numpy as np

from .._labels.indicators import BLANK_IS_ABSENT
from .._labels.notes import DataWarning, Notes
from .._utils.note import Note, errors_of, refusal
from .._utils.parts import Parts
from .._utils.types import Array, Indices, take
from . import _survey
from ._dataset import Dataset
from ._files import limits_of
from ._finishing import finish
from ._in_parts import DatasetInParts
from ._options import Options
from ._rows import group_repeated_ids
from ._settling import align_labels
from ._tables.folder import File, Folder, parts_of
from ._tables.grid import Grid
from ._tables.labels import read_keys, read_labels
from ._tables.roles import Roles
from ._tables.sources import refuse_layout
from ._tables.table import add_features, find_roles, inherit_notation, read_rows, settle
from ._tables.truth import NO_TRUTH

_SAMPLE_ROWS = 20_000


class _Share(NamedTuple):
    """What the client knows of one part."""

    first_row: int
    groups: Array | None = None
    labels: Dataset | None = None  # all but the features
    rows: Indices | None = None  # the rows of the file that those are about


def read_folder(folder: Folder, options: Options, seed: int) -> DatasetInParts:
    options, notes = inherit_notation(options), Notes()
    if options.bag or (options.like and "bag" in options.like.roles):
        template = (
            "A folder of parts cannot be read with {--bag}, since a bag might lie in several "
            "parts. Put the rows into one file."
        )
        raise refusal("bags-in-parts", template)
    if isinstance(options.taxonomy, str | PathLike):  # a worker may be in another folder
        options = replace(options, taxonomy=Path(options.taxonomy).absolute())
    _survey.check_columns(folder.files, options)
    sample = folder.gather(_draw(folder.parts.edges, seed))
    whole = folder.on_demand(sample)
    with errors_of(folder.path.name):
        refuse_layout(options)
        roles, options = find_roles(whole, sample, options, notes)
    if options.votes_in_table or options.votes is not None or options.truth_table is not None:
        return _read_joined(folder, whole, roles, options, seed, notes)
    return _read_apart(folder, whole, sample, roles, options, notes)


def _read_apart(
    folder: Folder, whole: Grid, grid: Grid, roles: Roles, options: Options, notes: Notes
) -> DatasetInParts:
    """Each part has all that is said of its rows. One pass finds the labels of all parts."""
    name, like = folder.path.name, options.like
    options = replace(options, is_part=True)
    with _sampled(folder, grid) as (own, source):
        sample = finish(read_rows(grid, roles, options, own), options, own)
    assert sample.schema is not None
    schema = sample.schema
    if roles.label_columns and not any(one.code == BLANK_IS_ABSENT.code for one in own.lines):
        schema = replace(schema, unlabelled=sorted({*schema.unlabelled, ""}))
    options = replace(options, task=sample.task, unlabelled=frozenset())

    def survey(file: File) -> _survey.PartSummary:
        part = _read_file(file, replace(options, like=schema), None, heard := Notes())
        heard.raise_warnings(file.path.name)
        return _survey.summarise(part, n_rows)

    n_rows = folder.n_rows
    parts = folder.parts.gather(survey, folder.relay)
    if (joint := _survey.joint_notation(schema, parts)) != schema:
        schema = joint
        parts = folder.parts.gather(survey, folder.relay)
    if roles.truth is not None and not any(part.has_truth for part in parts):
        raise ValueError(NO_TRUTH.within(name))
    folder.relay.repeat((source, DataWarning(note)) for note in own.warnings)
    first = like.label_names if like and options.needs_labels else []
    schema, groups = _survey.joint_labels(schema, parts, first, notes), None
    if roles.id is not None and schema.label_names and _survey.ids_repeat(parts):
        given = None if roles.group is None else read_keys(whole, roles.group, "group")
        groups = group_repeated_ids(whole.column(roles.id).fixed_texts, given, notes)
        sample = replace(sample, groups=take(groups, np.asarray(grid.numbers) - 1))
    notes.raise_warnings(name)
    edges = pairwise(folder.parts.edges)
    shares = [_Share(start, take(groups, slice(start, stop))) for start, stop in edges]
    ids = np.asarray(grid.numbers) if sample.ids is None else sample.ids
    sample = replace(sample, ids=ids, name=name, notes=[*notes.lines, *own.lines])
    return _in_parts(folder, folder.parts, shares, sample, replace(options, like=schema))


def _read_joined(
    folder: Folder, whole: Grid, roles: Roles, options: Options, seed: int, notes: Notes
) -> DatasetInParts:
    """The votes or the truth of a row lie elsewhere. An item is in the part of its first row."""
    name = folder.path.name
    with errors_of(name):
        table, firsts = read_labels(whole, roles, options, notes)
        table = settle(table, roles, options, notes)
        if options.like and options.needs_labels:
            table = align_labels(table, options.like.label_names, notes)
    notes.raise_warnings(name)
    rows = np.arange(len(whole)) if firsts is None else firsts
    filled = [
        (file, own) for file, own in zip(folder.files, folder.cut(rows), strict=True) if len(own)
    ]
    parts = parts_of([replace(file, n_rows=len(own)) for file, own in filled])
    shares = [
        _Share(start, None, _take(table, start + np.arange(len(own))), own)
        for start, (_, own) in zip(parts.edges, filled, strict=False)
    ]

    drawn = _draw(parts.edges, seed)
    grid, options = folder.gather(rows[drawn], whole.header.names), replace(options, is_part=True)
    with _sampled(folder, grid) as (own, source):
        sample = finish(add_features(_take(table, drawn), grid, roles, options, own), options, own)
    assert sample.schema is not None
    schema, like = sample.schema, replace(sample.schema, roles={})
    features = Options(like=like, needs_labels=False, is_part=True)

    def check(file: File, share: bytes) -> None:
        _read_file(file, features, pickle.loads(share), heard := Notes())
        heard.raise_warnings(file.path.name)

    parts.having(list(map(pickle.dumps, shares))).gather(check, folder.relay)
    folder.relay.repeat((source, DataWarning(note)) for note in own.warnings)
    sample = replace(sample, name=name, notes=[*notes.lines, *own.lines])
    return replace(_in_parts(folder, parts, shares, sample, features), schema=schema)


def _draw(edges: list[int], seed: int) -> Indices:
    """Random rows, with at least one of each part."""
    size = min(_SAMPLE_ROWS, edges[-1])
    rows = np.sort(np.random.default_rng(seed).choice(edges[-1], size, replace=False))
    missed = np.diff(rows.searchsorted(edges)) == 0
    return np.union1d(rows, np.array(edges[:-1])[missed])


@contextmanager
def _sampled(folder: Folder, grid: Grid) -> Iterator[tuple[Notes, str]]:
    """Yield the notes of a sample, and its name. An error about one of its rows names the part."""
    name = folder.path.name
    name = name if len(grid) == folder.n_rows else f"{name}, in a sample of its rows"
    try:
        yield Notes(), name
    except ValueError as error:
        note = Note.of(error)
        if note.place.row and not note.place.source:  # it counts the rows of the sample
            own = grid.place(note.place.row - 1, 0)
            note = note.at(replace(note.place, row=own.row, source=own.source))
        raise ValueError(note if note.place.source else note.within(name)) from error


def _take(data: Dataset, rows: Indices) -> Dataset:
    y_true, votes = take(data.y_true, rows), data._votes
    return replace(
        data,
        X=take(data.X, rows),
        Y=data.Y[rows],
        y_true=y_true,
        ids=take(data.ids, rows),
        groups=take(data.groups, rows),
        unlabelled=take(data.unlabelled, rows),
        _truth_as_read=y_true,
        _votes=None if votes is None else votes.take(rows),
    )


def _in_parts(
    folder: Folder, parts: Parts, shares: list[_Share], sample: Dataset, options: Options
) -> DatasetInParts:
    # As bytes, since Dask would search a record for tasks. They are part of the graph, so that a
    # lost worker takes nothing with it.
    loaded = parts.having(list(map(pickle.dumps, shares))).lazy(
        partial(_read_part, options), "read"
    )
    each = replace(parts, arguments=[(part,) for part in loaded])
    assert options.like is not None
    return DatasetInParts(sample, options.like, sample.notes, each, folder.relay)


def _read_part(options: Options, file: File, sealed: bytes) -> Dataset:
    """A part as `DatasetInParts` hands it out. Its warnings have been raised before."""
    share: _Share = pickle.loads(sealed)
    part = _read_file(file, options, share, notes := Notes())
    return replace(
        part,
        ids=share.first_row + part.row_ids if part.ids is None else part.ids,
        groups=part.groups if share.groups is None else share.groups,
        notes=notes.lines,
        name=file.path.name,
        first_row=share.first_row,
    )


def _read_file(file: File, options: Options, share: _Share | None, notes: Notes) -> Dataset:
    """`share` is None until the labels and the sources of all parts are known."""
    grid = file.grid() if share is None or share.rows is None else file.grid().take(share.rows)
    with limits_of(file.path):
        roles, options = find_roles(grid, grid, inherit_notation(options), notes)
        if share and share.labels:
            return finish(add_features(share.labels, grid, roles, options, notes), options, notes)
        part = read_rows(grid, roles, options, notes)
        if share and options.like and part._votes is not None:
            sources = np.array(options.like.sources, object)
            votes = part._votes.numbered_like(sources, True, part._votes.members)
            part = replace(part, _votes=votes.with_tallies(np.isin(sources, options.like.tallied)))
        return finish(part, options, notes)
