"""Rows in parts: a survey, a sample that settles how they are read, and then stateless passes."""

from collections.abc import Callable, Hashable
from copy import copy
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Generic, Protocol, Self, TypeAlias

import numpy as np

from ..._labels.notes import quoted
from ..._utils.note import Note
from ..._utils.parts import Parts
from ..._utils.relay import Relay, recording
from ..._utils.types import Array, MatrixLike, take
from .folds import FOLDS, RowFolds, group_keys
from .groups import group_folds
from .part import InMemory, Labelled, Part, Rows
from .survey import ALL, Drawn, Strata, Survey, count_labels

# Takes one part's X, y and further columns.
Read: TypeAlias = Callable[..., Any]


class Reader(Protocol):
    """What an estimator offers for reading its rows. A copy of it travels to the workers."""

    def _read_part(
        self, X: MatrixLike, y: MatrixLike, *, fitting: bool, **columns: Any
    ) -> Part[Any]:
        """Check and scale rows, and read their labels. If `fitting`, learn how to."""

    def _strata(self, X: MatrixLike, y: MatrixLike, **columns: Any) -> Strata:
        """Check a part alone. Return its `USEFUL` rows, and those of each ``(label, 0 or 1)``."""

    def _pool(self, labels: list[Any]) -> Hashable:
        """The stratum from which to draw the sample, given the labels of all parts."""

    def _unseen_labels(self, labels: list[Any]) -> list[Any]:
        """The labels of the parts that the sample lacks."""


@dataclass(frozen=True)
class InParts(Generic[Labelled]):
    """The `Rows` that lie in Dask's parts."""

    parts: Parts
    read: Read
    sample: Part[Labelled]
    n_rows: int
    folds: RowFolds

    def sum(self, function: Callable[[Part[Labelled]], Any]) -> Any:
        read = self.read
        return self.parts.total(lambda *columns: function(read(*columns)))

    def map(self, function: Callable[[Part[Labelled]], dict[str, Array]]) -> dict[str, Any]:
        read = self.read
        results = self.parts.delayed(lambda *own: list(function(read(*own)).values()), "answer")
        return {
            name: self.parts.array(results, like, place)
            for place, (name, like) in enumerate(function(self.sample.take(np.arange(1))).items())
        }

    def through(
        self,
        change: Callable[[Part[Labelled]], Part[Labelled]],
        sample: Part[Labelled] | None = None,
    ) -> Self:
        read, sample = self.read, sample or change(self.sample)
        return replace(self, read=lambda *columns: change(read(*columns)), sample=sample)


def read_in_parts(
    reader: Reader, parts: Parts, columns: dict[str, Any], size: int, seed: int
) -> Rows[Any]:
    """Fit the `reader` to a sample of `size` rows. `parts` has X and y; `columns` go beside them.

    A table that is no larger than the sample comes into memory.
    """
    by_row = [name for name, values in columns.items() if _is_column(values)]
    fixed = {name: value for name, value in columns.items() if name not in by_row}
    for name in by_row:
        parts = parts.beside(columns[name], name)

    def with_columns(function: Read) -> Read:
        return lambda X, y, *own: function(X, y, **fixed, **dict(zip(by_row, own, strict=True)))

    relay, strata = Relay(), with_columns(copy(reader)._strata)
    survey = Survey(parts, strata, relay)
    parts = replace(parts, sizes=survey.counts[ALL].tolist())
    labels = list(dict.fromkeys(name[0] for name in survey.counts if name[1:] in ((0,), (1,))))
    whole, pool = parts.edges[-1] <= size, reader._pool(labels)
    pool = ALL if whole or pool not in survey.counts else pool
    drawn = survey.draw(pool, size, seed)
    source = "All parts" if whole else "In a sample of the rows"
    try:
        with recording():
            n_labels = drawn.n_labels if whole else count_labels(strata(*drawn.columns))
        with recording() as heard:
            sample = with_columns(partial(reader._read_part, fitting=True))(*drawn.columns)
    except ValueError as error:
        raise ValueError(_located(Note.of(error), source, drawn, parts)) from error
    # In a part that has no other list, [0, 1] is two classes. Beside [1, 0] it is a matrix's row.
    if (differs := n_labels != drawn.n_labels).any():
        cell = np.asarray(take(drawn.columns[1], np.flatnonzero(differs)[:1]), dtype=object)[0]
        raise ValueError(
            f"The cell {quoted([cell])} of y is read in one way in its own part, and in another "
            "beside the other parts. Pass a matrix with one column for each label."
        )
    relay.repeat((source, warning) for warning in heard)
    if unseen := reader._unseen_labels(labels):
        raise ValueError(
            f"The labels {quoted(unseen)} are read in one way in their own part, and in "
            "another beside the other parts. Write the labels of all parts in the same way."
        )
    if whole:
        return InMemory(sample, tuple(survey.counts[ALL].tolist()))

    keys, folds = sample.keys, RowFolds.of_rows(sample.keys)
    if sample.groups is not None:  # left to their keys, a few large groups might share one fold
        keys = group_keys(drawn.columns[2 + by_row.index("groups")])
        folds = RowFolds.given(keys, group_folds(sample.groups, FOLDS))
    sample = replace(sample, typical=drawn.typical, folds=folds.of(keys))
    read = with_columns(partial(_read_again, copy(reader), folds))
    return InParts(parts, read, sample, int(survey.counts[pool].sum()), folds)


def _is_column(values: object) -> bool:
    return values is not None and not np.isscalar(values)


def _read_again(
    reader: Reader, folds: RowFolds, X: MatrixLike, y: MatrixLike, **columns: Any
) -> Part[Any]:
    with recording():  # the survey has raised them
        part = reader._read_part(X, y, fitting=False, **columns)
    keys = part.keys if part.groups is None else group_keys(columns["groups"])
    return replace(part, folds=folds.of(keys))


def _located(note: Note, source: str, drawn: Drawn, parts: Parts) -> Note:
    """A note about a row of the sample becomes one about that row of its own part."""
    if note.place.row is None:
        return note.under(source)
    part, row = drawn.places[note.place.row].tolist()
    return note.at(replace(note.place, row=row)).under(parts.names[part])
