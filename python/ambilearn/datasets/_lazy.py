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
from .._utils.parts import Parts, frame
from .._utils.relay import Relay, recording
from .._utils.types import Array, Indices
from ..base import Task
from . import _agreement
from ._dataset import Dataset
from ._encoder import TableEncoder
from ._files import limits_of
from ._load import load
from ._names import Header, spellings, tidy
from ._notes import DataWarning, Notes
from ._options import flag
from ._settling import align_labels
from ._tables.frames import parquet_frame
from ._tables.label_cells import sorted_names
from ._tables.truth_cells import NO_TRUTH

_SAMPLE_ROWS = 20_000
_REFUSED = ("group", "bag", "bag_labels", "votes", "taxonomy", "text", "image", "embedding", "like")


class LazyDataset(NamedTuple):
    """See `ParquetFolder.load`."""

    X: Any
    Y: Any
    votes: Any
    label_names: list[str]
    encoder: TableEncoder | None
    sample: Dataset
    parts: list[Any]


class _Survey(NamedTuple):
    """What one part holds."""

    counts: dict[str, int]  # the rows of each label
    sources: list[str]
    id_hashes: Array
    has_truth: bool


@dataclass(frozen=True)
class _Reader:
    """Reads one file with the sample's columns; once `names` are known, with all labels too."""

    options: dict[str, Any]
    encoder: TableEncoder | None
    names: list[str]
    sources: list[str]

    def load(self, file: Any) -> Dataset:
        with file.among(self.names):
            data = load(file.path, **self.options, like=self.encoder or [])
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
        if self.encoder:
            data.X = self.encoder.transform(data.feature_frame)
        return data


def read_lazily(
    name: str, files: list[Any], parts: Parts, relay: Relay, seed: int, options: dict[str, Any]
) -> LazyDataset:
    options = {key: value for key, value in options.items() if value is not None}
    _refuse_options(options)
    _agreement.check_columns(files, options)
    table, drawn, locate = _draw(name, files, parts, relay, seed)
    try:
        with recording() as heard, files[0].among([]):  # a sample is a part too
            sample = _load_sample(table, options)
    except ValueError as error:
        raise ValueError(": ".join(locate(error))) from error
    encoder = sample.make_encoder().fit(sample.feature_frame) if sample.feature_names else None
    reader = _Reader(_settle(options, table, sample), encoder, sample.label_names, [])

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
        X = parts.array(each.lazy(lambda data: data.X, "features"), row)
    if sample.votes is not None:
        like = pd.DataFrame(columns=sources, dtype=object)
        votes = frame(each.lazy(lambda data: data.votes, "votes"), like)
    like = pd.DataFrame(columns=names, dtype=np.float32)
    Y = frame(each.lazy(lambda data: data.label_frame, "labels"), like)
    return LazyDataset(X, Y, votes, names, encoder, sample, loaded)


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
        text = str(message).removeprefix("DataFrame: ")
        match = re.search(r"\b(?:Row|data row) (\d+)", text)
        if match is None or not 0 < int(match[1]) <= size:
            return name if size == edges[-1] else f"{name}, in a sample of its rows", text
        place = int(match[1]) - 1
        text = f"{text[: match.start(1)]}{own_rows[place] + 1}{text[match.end(1) :]}"
        return parts.names[owners[place]], text

    return table, wanted, locate


def _load_sample(table: pd.DataFrame, options: dict[str, Any]) -> Dataset:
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
    if len(orders) == 1:
        return list(orders.pop())
    counts: Counter[str] = Counter()
    for own in found:
        counts.update(own)
    spelt = {label: label for label in counts} if match_case else spellings(counts)
    notes = Notes()
    for label in (label for label in counts if spelt[label] != label):
        notes.warn(f"{label!r} is read as {spelt[label]!r}. To keep them apart, pass --match-case.")
    notes.raise_warnings(name)
    return sorted_names(set(spelt.values()), 1)
