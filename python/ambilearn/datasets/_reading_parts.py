"""Reading a folder of parts. A sample settles the schema, and each part is then read as a file is.

- The parts are the `.parquet` and `.pq` files, in numerical order: 2 comes before 10. Names that
  start with `_` or `.` are ignored, and folders inside the folder are refused.
- The sample has 20,000 rows. It settles the columns' roles and kinds, the medians and the words.
  The labels, the sources and the categories are those of all parts.
- Without ids, the rows are numbered through all parts. Ids that repeat make groups. Past 4 million
  rows, only a share of the ids is compared between parts, so a few repeats may go unnoticed.
- The folder may be a long table of votes. An id's answer goes to the part with its first vote.
- For `like=`, pass a data set or its encoder. A bare `TableSchema` has no medians.

Where rows must be joined by their ids, the client reads the ids, groups, votes and truth of all
rows, and hands each part its own. It also holds a matrix of rows x labels. The features stay with
the workers, except that the client checks those of a long table one column at a time. To see
whether it is a long table, it reads the ids and a column such as `source`; `--task partial` avoids
that.
"""

import os
import pickle
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import replace
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from .._labels.notes import DataWarning, Notes
from .._labels.people import find_sources
from .._utils.atomic import write_folder_atomically
from .._utils.graphs import blocks_of
from .._utils.note import Note, errors_of, refusal
from .._utils.parts import Parts
from .._utils.types import Array, Indices, is_dask, take
from ..base import Task
from . import _survey
from ._dataset import Dataset, changed, take_labels
from ._files import limits_of
from ._finishing import finish, group_repeated_ids
from ._in_parts import DatasetInParts
from ._like import Like, inherit_notation, with_like
from ._options import LABEL_ROLES, Options, check_options
from ._schema import TableSchema
from ._settling import align_labels, warn_of_one_class, warn_of_unseen
from ._tables.folder import File, Folder, parts_of
from ._tables.labels import read_keys, read_labels
from ._tables.sources import refuse_layout
from ._tables.table import add_features, find_roles, read_rows, settle
from ._tables.truth import NO_TRUTH

_SAMPLE_ROWS = 20_000


class ParquetFolder(Folder):
    """A table in Parquet files, which Dask's workers read one at a time.

    The files are taken in the order of their names, with 2 before 10. Those with no row, and those
    whose names start with ``_`` or ``.``, are passed over. Every worker must find the folder at the
    same path. This needs the extra ``large``.

    Parameters
    ----------
    path : path-like

    Attributes
    ----------
    files : list
        For each part its `path`, its `n_rows`, and the position of its `first` row.
    n_rows : int

    Examples
    --------
    >>> import pathlib, tempfile, pandas as pd
    >>> with tempfile.TemporaryDirectory() as path:
    ...     for name, birds in ("1", ["finch", "finch"]), ("2", ["wren", "finch|wren"]):
    ...         table = pd.DataFrame({"pitch": [2.5, 3.5], "bird": birds})
    ...         table.to_parquet(pathlib.Path(path, f"{name}.parquet"))
    ...     data = ParquetFolder(path).load(labels="bird")
    ...     data.X.shape, data.label_names, data.Y.sum().compute().tolist()
    ((4, 1), ['finch', 'wren'], [3.0, 2.0])
    """

    def load(self, *, seed: int = 0, like: Like | None = None, **options: Any) -> DatasetInParts:
        """Return ``datasets.load(path, seed=seed, like=like, **options)``."""
        reader = FolderReader(self, with_like(check_options(self, options), like), seed)
        return replace(reader.read(), _like=like)

    def map(self, function: Callable[..., Any], *columns: Any) -> list[Any]:
        """Return ``function(file, ...)`` for each of `files`, as computed by the workers.

        Each of `columns` is a list with an entry for each file, or a Dask collection that is cut as
        the files are. Errors and warnings get the file's name.
        """
        parts = self.parts
        for column in columns:
            blocks = blocks_of(column).delayed if is_dask(column) else column
            parts = parts.having(blocks)
        return parts.gather(function, self.relay, in_waves=bool(columns))

    @staticmethod
    def draft(path: str | os.PathLike[str]) -> AbstractContextManager[Path]:
        """Yield a hidden folder, which becomes the new folder `path` if no error is raised."""
        return write_folder_atomically(path)


class _Part(NamedTuple):
    """A file, and what the client knows of it. `file` counts only the rows that are read."""

    file: File
    groups: Array | None = None
    labels: Dataset | None = None  # all but the features
    rows: Indices | None = None  # the rows of the file that those are about


class FolderReader:
    """Settles on the client how each part is to be read."""

    def __init__(self, folder: Folder, options: Options, seed: int) -> None:
        self.folder, self.name, self.seed = folder, folder.path.name, seed
        self.notes, self.sample_notes = Notes(), Notes()
        options = inherit_notation(options.with_default_task(is_table=True))
        if options.bag or (options.like and "bag" in options.like.roles):
            template = (
                "A folder of parts cannot be read with {--bag}, since a bag might lie in "
                "several parts. Put the rows into one file."
            )
            raise refusal("bags-in-parts", template)
        if isinstance(options.taxonomy, str | os.PathLike):  # a worker may be in another folder
            options = replace(options, taxonomy=Path(options.taxonomy).absolute())
        _survey.check_columns(folder.files, options)
        named = [vars(options)[role] for role in (*LABEL_ROLES, "votes", "truth")]
        # The model has settled the features, so the parts have nothing to agree on.
        self.is_settled = options.for_model and all(option is None for option in named)
        edges = folder.parts.edges
        self.grid = folder.gather(drawn := self._draw(edges[:2] if self.is_settled else edges))
        self.rare: Indices = drawn[:0]  # rows that fill a column which the sample leaves empty
        names = self.grid.header.names
        empty = [name for column, name in enumerate(names) if self.grid.column(column).is_empty]
        if empty and len(drawn) < folder.n_rows and not options.like:
            self.rare = folder.filled_rows(empty)
            self.grid = folder.gather(np.union1d(drawn, self.rare))
        self.whole = folder.on_demand(self.grid)
        with errors_of(self.name):
            refuse_layout(options)
            if options.votes is None and options.like is None:
                options.refuse("a folder of parts", "export", "question")
            options.warn_idle("a folder of parts", self.notes, "sep")
            options = replace(options, sep=None)
            self.roles, self.options = find_roles(self.whole, self.grid, options, self.notes)
            if self.options.task == Task.TAG_VOTES:
                raise ValueError(
                    "Votes on tags need all rows in one place. Join the parts into one file."
                )

    def read(self) -> DatasetInParts:
        options = self.options
        if options.votes_in_table or options.votes is not None or options.truth_table is not None:
            return self._read_joined()
        return self._read_apart()

    def _read_apart(self) -> DatasetInParts:
        """Each part has all that is said of its rows."""
        (sample, schema), drawn = self._read_sample(), np.asarray(self.grid.numbers) - 1
        options = replace(self.options, task=sample.task, unlabelled=frozenset(), is_part=True)
        groups = None
        if options.without_source and not options.like:  # no part can tell, as it may lack a source
            columns = self.roles.vote_columns or [c for c in [self.roles.labels] if c is not None]
            with errors_of(self.name):
                names = [self.grid.header.names[column] for column in columns]
                find_sources(options.without_source, names, strict=True)
        if not self.is_settled:
            schema, groups = self._survey(sample, options)
        if groups is not None:
            sample = replace(sample, groups=groups[drawn])
        parts = [
            _Part(file, take(groups, slice(file.first, file.first + file.n_rows)))
            for file in self.folder.files
        ]
        sample = replace(sample, ids=drawn + 1 if sample.ids is None else sample.ids)
        return self._result(parts, sample, schema, replace(options, like=schema))

    def _survey(self, sample: Dataset, options: Options) -> tuple[TableSchema, Array | None]:
        """Return the schema of all parts, and the groups if ids repeat. This takes a pass."""
        roles, n_rows = self.roles, self.folder.n_rows
        files = _sealed(list(map(_Part, self.folder.files)))

        def summaries(like: TableSchema) -> list[_survey.PartSummary]:
            read = partial(_read_part, replace(options, like=self._to_survey(like)), warn=True)
            return files.gather(lambda own: _survey.summarise(read(own), n_rows), self.folder.relay)

        schema = replace(_survey.shown_schema(sample), sources=[])
        parts = summaries(schema)
        if (joint := _survey.joint_notation(schema, parts)) != schema:
            parts = summaries(joint)
        if roles.truth is not None and not any(part.has_truth for part in parts):
            raise ValueError(NO_TRUTH.within(self.name))
        first = options.like.label_names if options.like and options.needs_labels else []
        schema = _survey.joint_labels(joint, parts, first, self.notes)
        schema = self._with_categories(schema, [part.schema for part in parts])
        if first:
            warn_of_unseen(schema.label_names[len(first) :], self.notes)
        if roles.id is None or not schema.label_names or not _survey.ids_repeat(parts):
            return schema, None
        given = None if roles.group is None else read_keys(self.whole, roles.group, "group")
        ids = self.whole.column(roles.id).fixed_texts
        return schema, group_repeated_ids(ids, given, self.notes)

    def _read_joined(self) -> DatasetInParts:
        """A row's votes or truth lie elsewhere. An item is in the part of its first row."""
        folder, options = self.folder, self.options
        with errors_of(self.name):
            table, firsts = read_labels(self.whole, self.roles, options, self.notes)
            table = settle(table, self.roles, options, self.notes)
            if options.like and options.needs_labels:
                table = align_labels(table, options.like.label_names, self.notes)
        rows = np.arange(folder.n_rows) if firsts is None else firsts
        edges, parts = rows.searchsorted(folder.parts.edges).tolist(), []
        for file, (start, stop) in zip(folder.files, pairwise(edges), strict=True):
            if len(own := np.arange(start, stop)):
                items = replace(file, first=start, n_rows=len(own))
                parts.append(_Part(items, None, take_labels(table, own), rows[own] - file.first))

        drawn = np.union1d(self._draw(sorted(set(edges))), np.flatnonzero(np.isin(rows, self.rare)))
        self.grid = folder.gather(rows[drawn], self.whole.header.names)
        sample, schema = self._read_sample(take_labels(table, drawn))

        def features(like: TableSchema) -> Options:
            return Options(
                like=replace(like, roles={}),
                needs_labels=False,
                is_part=True,
                image_folder=options.image_folder,
            )

        if not self.is_settled:  # one pass, for the features' categories, errors and warnings
            read = partial(_read_part, features(self._to_survey(schema)), warn=True)
            found = _sealed(parts).gather(lambda own: read(own).schema, folder.relay)
            schema = self._with_categories(schema, found)
        return self._result(parts, sample, schema, features(schema))

    def _to_survey(self, schema: TableSchema) -> TableSchema:
        """A part that is read like this lists its own categories, unless `like` settles them."""
        unsettled: dict[str, list[str]] = {name: [] for name in schema.categories}
        return schema if self.options.like else replace(schema, categories=unsettled)

    def _with_categories(self, schema: TableSchema, parts: list[TableSchema]) -> TableSchema:
        return schema if self.options.like else _survey.joint_categories(schema, parts)

    def _draw(self, edges: list[int]) -> Indices:
        """Random rows, with at least one of each part."""
        size = min(_SAMPLE_ROWS, edges[-1])
        rows = np.sort(np.random.default_rng(self.seed).choice(edges[-1], size, replace=False))
        missed = np.diff(rows.searchsorted(edges)) == 0
        return np.union1d(rows, np.array(edges[:-1])[missed])

    @property
    def _sample_name(self) -> str:
        is_all = len(self.grid) == self.folder.n_rows
        return self.name if is_all else f"{self.name}, in a sample of its rows"

    def _read_sample(self, labels: Dataset | None = None) -> tuple[Dataset, TableSchema]:
        """An error about one of its rows names the part."""
        options, notes = replace(self.options, is_part=True), self.sample_notes
        try:
            if labels is None:
                sample = read_rows(self.grid, self.roles, options, notes)
            else:
                sample = add_features(labels, self.grid, self.roles, options, notes)
            sample = finish(sample, options, notes)
        except ValueError as error:
            note = Note.of(error)
            if note.place.row and not note.place.source:  # it counts the rows of the sample
                own = self.grid.place(note.place.row - 1, 0)
                note = note.at(replace(note.place, row=own.row, source=own.source))
            raise ValueError(note.within(note.place.source or self._sample_name)) from error
        assert sample.schema is not None
        return replace(sample, notes=notes.lines), sample.schema

    def _result(
        self, parts: list[_Part], sample: Dataset, schema: TableSchema, options: Options
    ) -> DatasetInParts:
        relay, name = self.folder.relay, self._sample_name
        if not self.is_settled:  # after the parts' own warnings, which can name a row
            relay.repeat((name, DataWarning(note)) for note in self.sample_notes.warnings)
        if not self.options.like:
            warn_of_one_class(sample.task, schema.given_labels, self.notes)
        self.notes.raise_warnings(self.name)
        notes = [*self.notes.lines, *sample.notes]
        sample = replace(sample, name=self.name, notes=notes)
        read = partial(_read_part, options, warn=self.is_settled)
        return DatasetInParts(sample, schema, notes, _sealed(parts), read, relay)


def _sealed(parts: list[_Part]) -> Parts:
    # As bytes, since Dask would search a record for tasks. They are part of the graph, so that a
    # lost worker takes nothing with it.
    arguments = [(pickle.dumps(part),) for part in parts]
    return replace(parts_of([part.file for part in parts]), arguments=arguments)


def _read_part(options: Options, sealed: bytes, warn: bool) -> Dataset:
    """A part as `DatasetInParts` hands it out."""
    part: _Part = pickle.loads(sealed)
    file, notes = part.file, Notes()
    grid = file.grid() if part.rows is None else file.grid().take(part.rows)
    with limits_of(file.path):
        roles, options = find_roles(grid, grid, inherit_notation(options), notes)
        if part.labels is None:
            data = _with_all_sources(read_rows(grid, roles, options, notes), options.like)
        else:
            data = add_features(part.labels, grid, roles, options, notes)
        data = finish(data, options, notes)
    if warn:
        notes.raise_warnings(file.path.name)
    return changed(
        data,
        ids=file.first + data.row_ids if data.ids is None else data.ids,
        groups=data.groups if part.groups is None else part.groups,
        notes=notes.lines,
        name=file.path.name,
        first_row=file.first,
    )


def _with_all_sources(part: Dataset, schema: TableSchema | None) -> Dataset:
    """The schema has no sources until the survey has found those of all parts."""
    if part._votes is None or schema is None or not schema.sources:
        return part
    sources = np.array(schema.sources, object)
    votes = part._votes.numbered_like(sources, True, part._votes.members)
    return replace(part, _votes=votes.with_tallies(np.isin(sources, schema.tallied)))
