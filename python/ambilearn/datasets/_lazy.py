"""From Parquet parts to Dask collections. A sample settles what one part alone could not."""

import os
import re
import warnings
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from .._labels.votes import WARNED
from .._utils.note import Note
from .._utils.parts import Parts, frame
from .._utils.relay import Relay, named, recording
from .._utils.types import Array, Indices
from ..base import Task
from . import _agreement
from ._dataset import Dataset
from ._encoder import TableEncoder
from ._files import limits_of
from ._names import Header, spellings, tidy
from ._notes import DataWarning, Notes
from ._options import flag
from ._schema import TableSchema
from ._settling import align_labels
from ._tables.frames import parquet_frame
from ._tables.label_cells import sorted_names
from ._tables.truth_cells import NO_TRUTH

_SAMPLE_ROWS = 20_000
_REFUSED = ("group", "bag", "bag_labels", "votes", "taxonomy", "text", "image", "embedding")


@dataclass(frozen=True, eq=False, repr=False)
class DatasetInParts:
    """What `load` returns for a folder of Parquet parts, whose rows are never all in memory.

    It shares with `Dataset` the attributes `task`, `label_names`, `feature_names`, `n_rows`,
    `notes`, `schema`, `sample`, `annotations` and `groups`, and the method `map`.

    Attributes
    ----------
    X : Dask array, or None if there is no feature
        The rows, already encoded by `encoder`.
    encoder : fitted TableEncoder, or None if there is no feature
    annotations : in parts
        What an automatic learner is fitted to, as `y`: the votes, or else the labels.
    groups : Dask array or None
    Y, votes : Dask DataFrames
        As `Dataset.label_frame` and `Dataset.votes`.
    sample : Dataset
        The random rows from which the columns' roles and the encoder were learnt.
    parts : list of Dask's Delayed
        A `Dataset` for each file that has rows.
    """

    X: Any
    Y: Any
    votes: Any
    label_names: list[str]
    encoder: TableEncoder | None
    sample: Dataset
    parts: list[Any]
    groups: Any
    n_rows: int
    _each: Parts
    _relay: Relay

    @property
    def task(self) -> Task:
        return self.sample.task

    @property
    def feature_names(self) -> list[str]:
        return self.sample.feature_names

    @property
    def schema(self) -> TableSchema | None:
        return self.sample.schema

    @property
    def notes(self) -> list[str]:
        return self.sample.notes

    @property
    def annotations(self) -> Any:
        return self.Y if self.votes is None else self.votes

    def map(self, function: Callable[..., Any], *columns: Any) -> list[Any]:
        """Return ``function(part, *pieces)`` for each part, as computed by Dask's workers.

        `part` is a `Dataset` in memory, whose `X` is not encoded. It has all the table's label
        names and sources, `ids` (by default the rows' numbers in the whole table, from 1),
        `first_row` and `name`. Each of `columns` is a local or Dask array with an entry for each
        row of the table, and `pieces` are the part's rows of those. Errors and warnings get the
        part's name.
        """
        parts = self._each
        for column in columns:
            parts = parts.beside(column, "a column")
        return parts.gather(function, self._relay, in_waves=True)


class _Survey(NamedTuple):
    """What one part holds."""

    counts: dict[str, int]  # the rows of each label
    sources: list[str]
    id_hashes: Array
    has_truth: bool


@dataclass(frozen=True)
class _Reader:
    """Reads one file with the sample's columns; once `names` are known, with all labels too."""

    read: Callable[..., Dataset]
    options: dict[str, Any]
    encoder: TableEncoder | None
    names: list[str]
    sources: list[str]

    def load(self, file: Any) -> Dataset:
        with file.among(self.names):
            data = self.read(file.path, **{"like": self.encoder or []} | self.options)
        if data.task.one_label and not data.label_names:
            raise ValueError(f"Its labels are all blank, but the task {data.task} needs them.")
        return data

    def survey(self, file: Any, rows: Indices, sums: Indices, *, n_rows: int) -> _Survey:
        """These of its `rows` are in the sample, where their labels have these `sums`."""
        data, notes = self.load(file), Notes()
        if "labels" in self.options and data.task is not Task.VOTES:
            _agreement.check_reading(data, rows, sums)
        if data.groups is not None:
            notes.warn(_agreement.COPIES_ONLY)
        if data.task is Task.PARTIAL and not data.label_names:
            notes.warn("Labels are blank in every row: every label is a candidate there.")
        notes.raise_warnings(file.path.name)
        counts = dict(zip(data.label_names, (data.Y == 1).sum(axis=0).tolist(), strict=True))
        sources = [] if data.votes is None else list(map(str, data.votes))
        ids = np.array([]) if data.ids is None else file.ids(data)
        has_truth = data.y_true is not None and not np.isnan(data.y_true).all()
        return _Survey(counts, sources, _agreement.id_hashes(ids, n_rows), has_truth)

    def __call__(self, file: Any) -> Dataset:
        with recording():  # the survey has raised them
            data = self.load(file)
        data = align_labels(replace(data, ids=file.ids(data)), self.names, Notes())
        if data.task is Task.PARTIAL:
            data.Y = np.nan_to_num(data.Y, nan=1)
        if data.votes is not None:
            votes = data.votes.reset_index(drop=True)
            data.votes = votes.reindex(columns=self.sources).astype(object)
            data.votes.attrs[WARNED] = True
        return replace(data, first_row=file.first)


def read_lazily(
    load: Callable[..., Dataset],
    name: str,
    files: list[Any],
    parts: Parts,
    relay: Relay,
    seed: int,
    options: dict[str, Any],
) -> DatasetInParts:
    options = {key: value for key, value in options.items() if value is not None}
    _refuse_options(options)
    _agreement.check_columns(files, options)
    table, drawn, locate = _draw(name, files, parts, relay, seed)
    try:
        with recording() as heard, files[0].among([]):  # a sample is a part too
            sample = _load_sample(load, table, options)
    except ValueError as error:
        raise ValueError(named(*locate(error))) from error
    like = options.get("like")
    encoder = sample.make_encoder().fit(sample.feature_frame) if sample.feature_names else None
    encoder = like if isinstance(like, TableEncoder) else encoder
    reader = _Reader(load, _settle(options, table, sample), encoder, sample.label_names, [])

    edges = np.cumsum(list(map(len, drawn)))[:-1]
    sums = np.split(_agreement.label_sums(sample, np.arange(len(table))), edges)
    survey = partial(reader.survey, n_rows=parts.edges[-1])
    surveys: list[_Survey] = parts.having(drawn).having(sums).gather(survey, relay)
    if "truth" in options and not any(own.has_truth for own in surveys):
        raise ValueError(f"{name}: {NO_TRUTH}")
    notes = Notes()
    _agreement.warn_of_shared_ids([own.id_hashes for own in surveys], parts.names, notes)
    notes.raise_warnings(name)
    relay.repeat((source, DataWarning(text)) for source, text in map(locate, heard))
    names = _all_labels([own.counts for own in surveys], bool(options.get("match_case")), name)
    sources = sorted({source for own in surveys for source in own.sources})
    reader = replace(reader, names=names, sources=sources)

    loaded = parts.lazy(reader, "read")
    each = replace(parts, arguments=[(one,) for one in loaded])
    X = votes = None
    if encoder:
        row = encoder.transform(sample.feature_frame[:1])
        X = parts.array(
            each.lazy(lambda data: encoder.transform(data.feature_frame), "features"), row
        )
    if sample.votes is not None:
        like = pd.DataFrame(columns=sources, dtype=object)
        votes = frame(each.lazy(lambda data: data.votes, "votes"), like)
    like = pd.DataFrame(columns=names, dtype=np.float32)
    Y = frame(each.lazy(lambda data: data.label_frame, "labels"), like)
    return DatasetInParts(
        X, Y, votes, names, encoder, sample, loaded, None, parts.edges[-1], each, relay
    )


def _refuse_options(options: dict[str, Any]) -> None:
    refused = [flag(option) for option in _REFUSED if option in options]
    truth = options.get("truth", "")
    if not isinstance(truth, str) or os.path.isfile(truth):
        refused.append("a table of --truth")
    if refused:
        raise ValueError(
            f"A folder of parts cannot be read with {' or '.join(refused)}. Leave that out, or "
            "put the rows into one file."
        )


def _draw(
    name: str, files: list[Any], parts: Parts, relay: Relay, seed: int
) -> tuple[pd.DataFrame, list[Indices], Callable[[object], tuple[str, str]]]:
    """Return random rows, with at least one of each part, and their places in each part.

    Last comes a function that gives a message about them its part and its row.
    """
    edges = np.array(parts.edges)
    size = min(_SAMPLE_ROWS, edges[-1])
    rows = np.sort(np.random.default_rng(seed).choice(edges[-1], size, replace=False))
    missed = np.diff(rows.searchsorted(edges)) == 0
    rows = np.union1d(rows, edges[:-1][missed])
    size, owners = len(rows), edges.searchsorted(rows, "right") - 1
    own_rows = rows - edges[owners]

    def take(file: Any, wanted: Indices) -> pd.DataFrame:
        with limits_of(file.path):
            return parquet_frame(file.path).iloc[wanted]

    wanted = np.split(own_rows, rows.searchsorted(edges[1:-1]))
    pieces = [piece for piece in parts.having(wanted).gather(take, relay) if piece is not None]
    with warnings.catch_warnings(action="ignore", category=FutureWarning):  # of blank columns
        table = pd.concat(pieces, ignore_index=files[0].numbered)
    table = table.astype(dict.fromkeys(pieces[0].select_dtypes("category"), "category"))

    def locate(message: object) -> tuple[str, str]:
        text: str = (note := Note.of(message).within(""))
        if note.place.row is not None and 0 <= (place := note.place.row - 1) < size:
            return parts.names[owners[place]], note.at(replace(note.place, row=own_rows[place] + 1))
        match = re.search(r"\b(?:Row|data row) (\d+)", text)
        if match is None or not 0 < int(match[1]) <= size:
            return name if size == edges[-1] else f"{name}, in a sample of its rows", text
        place = int(match[1]) - 1
        text = f"{text[: match.start(1)]}{own_rows[place] + 1}{text[match.end(1) :]}"
        return parts.names[owners[place]], text

    return table, wanted, locate


def _load_sample(
    load: Callable[..., Dataset], table: pd.DataFrame, options: dict[str, Any]
) -> Dataset:
    """The truth may be known for so few rows that the sample has none."""
    try:
        return load(table, **options)
    except ValueError as error:
        column = Header([tidy(str(name)) for name in table]).find(options.get("truth", ""))
        if NO_TRUTH not in str(error) or column is None:
            raise
    rest = table.drop(columns=table.columns[column])
    return load(rest, **{key: value for key, value in options.items() if key != "truth"})


def _settle(options: dict[str, Any], table: pd.DataFrame, sample: Dataset) -> dict[str, Any]:
    """Name what `load` has guessed for the sample, since it might guess otherwise for a part."""
    settled = options | {"task": sample.task}
    for column in map(tidy, map(str, table.columns)):
        if f"Column {column!r} is read as --labels." in sample.notes:
            settled["labels"] = column
    if "label_columns" in options and not any("a blank beside" in one for one in sample.notes):
        settled["unlabelled"] = [*np.ravel(options.get("unlabelled", [])).tolist(), ""]
    return settled


def _all_labels(found: list[dict[str, int]], match_case: bool, name: str) -> list[str]:
    orders = {tuple(own) for own in found if own}
    if len(orders) <= 1:
        return list(next(iter(orders), ()))
    counts: Counter[str] = Counter()
    for own in found:
        counts.update(own)
    spelt = {label: label for label in counts} if match_case else spellings(counts)
    notes = Notes()
    for label in (label for label in counts if spelt[label] != label):
        notes.warn(f"{label!r} is read as {spelt[label]!r}. To keep them apart, pass --match-case.")
    notes.raise_warnings(name)
    return sorted_names(set(spelt.values()), 1)
