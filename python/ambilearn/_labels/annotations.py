"""The record of who said what about which row."""

from collections.abc import Iterable, Sequence
from dataclasses import fields, replace
from itertools import accumulate
from typing import Any, Self

import numpy as np
import pandas as pd

from .._utils.types import Array, Floats, Indices, Mask
from .cells import Cells, number_names
from .classes import ClassIndex, refuse_repeats, take_columns
from .notation import Notation
from .vote_arrays import Kind, VoteArrays, number_rows, number_sets
from .vote_cells import FilledCells, list_votes, wide_frame


class Annotations(VoteArrays):
    """Labels that have been read: who said what about which row.

    `load` makes it as `Dataset.annotations`, and every estimator takes it as `y` without reading
    the labels again. ``annotations[rows]`` selects rows, so scikit-learn can split it. As an array
    it is the vector of plain labels, and otherwise `mask`.

    Attributes
    ----------
    kind : {"votes", "candidates", "labels", "tags", "tag votes"}
        Several sources' opinions, sets of which one label is true, one plain label in each row,
        sets of which all labels apply, or several sources' sets of that kind.
    classes : ndarray of shape (n_classes,)
    source_names : ndarray of shape (n_sources,)
    mask : boolean ndarray of shape (n_rows, n_classes)
        The labels that are named on each row. It is read-only.

    Examples
    --------
    >>> labels = Annotations.of_candidates([[1, 1, 0], [0, 0, 1]], ["ash", "elm", "oak"])
    >>> labels
    <Annotations: candidates, 2 rows, 3 classes>
    >>> labels[[1, 0]].mask.astype(int).tolist()
    [[0, 0, 1], [1, 1, 0]]
    """

    @classmethod
    def of_candidates(
        cls, candidates: Mask, classes: Iterable[Any], codes: Indices | None = None
    ) -> Self:
        """Candidate sets, from a rows x classes mask. A row with no candidate is unlabelled.

        With `codes`, row i has the set ``candidates[codes[i]]``.
        """
        if (candidates := np.asarray(candidates)).dtype != bool:
            candidates = (candidates != 0) & (candidates != -1)
        members, choices = number_sets(candidates, merge=codes is None)
        choices = choices if codes is None else choices[codes]
        return cls._of_one_source("candidates", choices, members, classes)

    @classmethod
    def of_labels(cls, codes: Indices, classes: Iterable[Any]) -> Self:
        """Plain labels, as places among `classes`. If -1 marks a blank, they are candidates."""
        codes, classes = np.asarray(codes, np.intp), list(classes)
        kind: Kind = "candidates" if (codes < 0).any() else "labels"
        return cls._of_one_source(kind, codes, np.eye(len(classes), dtype=bool), classes)

    @classmethod
    def of_tags(cls, matrix: Array, classes: Iterable[Any]) -> Self:
        """Tags, from a rows x classes matrix of 1, 0, and NaN for unknown."""
        matrix = np.asarray(matrix)
        blank = (unknown := np.isnan(matrix)).all(axis=1)
        unknown[blank] = False
        choices = np.where(blank, -1, np.arange(len(matrix)))
        tags = cls._of_one_source("tags", choices, matrix == 1, classes)
        return replace(tags, unknown=unknown if unknown.any() else None)

    @classmethod
    def of_cells(
        cls,
        cells: FilledCells,
        n_rows: int,
        classes: Array,
        source_names: Array,
        named: bool,
        tallied: Mask | None = None,
    ) -> Self:
        """Votes, from sorted cells whose entries are lists of labels."""
        votes, tallied = list_votes(cells, classes, len(source_names), tallied)
        return cls(*votes, classes, source_names, named, tallied, *_unverified(n_rows))

    @classmethod
    def of_ticks(
        cls, rows: Indices, sources: Indices, sets: Mask, n_rows: int, classes: Array, names: Array
    ) -> Self:
        """Votes on tags, from lines x classes `sets`. A source's lines on one row are one vote."""
        order = np.argsort(pairs := rows * len(names) + sources, kind="stable")
        first = np.flatnonzero(np.diff(pairs[order], prepend=-1))
        sets = sets[order]
        sets = sets if len(first) == len(sets) else np.logical_or.reduceat(sets, first)
        choices = number_rows(sets, np.arange(len(sets)))
        members, own = sets[np.unique(choices, return_index=True)[1]], order[first]
        votes = rows[own], sources[own], choices, members, classes, names
        return cls(*votes, True, np.zeros(len(names), bool), *_unverified(n_rows), "tag votes")

    @classmethod
    def of_tag_cells(cls, cells: FilledCells, n_rows: int, classes: Array, names: Array) -> Self:
        """The same, from cells whose entries are lists of labels."""
        sets = Cells.of(list(cells.entries), cells.codes, Notation()).sets(classes)[cells.codes]
        return cls.of_ticks(cells.rows, cells.sources, sets, n_rows, classes, names)

    @classmethod
    def _of_one_source(
        cls, kind: Kind, choices: Indices, members: Mask, classes: Iterable[Any]
    ) -> Self:
        rows, names = np.flatnonzero(choices >= 0), np.array(list(classes))
        if members.shape[1] != len(names) or choices.max(initial=-1) >= len(members):
            raise ValueError(f"classes has {len(names)} names. Give one for each column or code.")
        refuse_repeats(names, "classes")
        votes = rows, np.zeros(len(rows), np.intp), choices[rows], members
        source = np.zeros(1, np.intp), False, np.zeros(1, bool)
        return cls(*votes, names, *source, *_unverified(len(choices)), kind)

    @classmethod
    def concatenate(cls, pieces: Sequence[Self]) -> Self:
        """The rows of one piece after those of the other. All have the same classes and sources."""
        if len({(*one.classes.tolist(), None, *one.source_names.tolist()) for one in pieces}) != 1:
            raise ValueError("To be concatenated, pieces must have the same classes and sources.")
        kinds = {one.kind for one in pieces}
        if len(kinds) > 1 and kinds != {"labels", "candidates"}:
            raise ValueError(f"{' and '.join(sorted(kinds))} cannot be concatenated.")
        kind, tallied = min(kinds), np.any([one.tallied for one in pieces], axis=0)
        own = [one.with_tallies(tallied) for one in pieces]
        members = np.vstack([one.members for one in own])
        numbers: Indices = np.arange(len(members))
        if not own[0].are_tags:
            members, numbers = number_sets(members)
        first_rows = accumulate((one.n_rows for one in own[:-1]), initial=0)
        renumbered = np.split(numbers, np.cumsum([len(one.members) for one in own[:-1]], dtype=int))
        partly_known = any(one.unknown is not None for one in own)
        partly_checked = any(one.checked is not None for one in own)
        return replace(
            own[0],
            rows=np.concatenate([one.rows + n for one, n in zip(own, first_rows, strict=True)]),
            sources=np.concatenate([one.sources for one in own]),
            choices=np.concatenate(
                [n[one.choices] for one, n in zip(own, renumbered, strict=True)]
            ),
            members=members,
            verified=np.concatenate([one.verified for one in own]),
            at_random=np.concatenate([one.at_random for one in own]),
            kind=kind,
            unknown=np.vstack([one.not_known() for one in own]) if partly_known else None,
            checked=np.vstack([one.checked_tags() for one in own]) if partly_checked else None,
        )

    @property
    def shape(self) -> tuple[int, ...]:
        return (self.n_rows,) if self.kind == "labels" else (self.n_rows, len(self.classes))

    @property
    def ndim(self) -> int:
        return len(self.shape)

    def __len__(self) -> int:
        return self.n_rows

    def __getitem__(self, key: Any) -> Self:
        """Some rows. The choices of votes keep their numbers, by which a model knows them."""
        if isinstance(key, tuple) and key[1:] in [(...,), (slice(None),)]:  # from scikit-learn
            key = key[0]
        if isinstance(key, tuple) or (rows := np.arange(self.n_rows)[key]).ndim != 1:
            raise TypeError("Select the rows of Annotations with a slice, a list or a mask.")
        return self.take(rows) if self.kind == "votes" else self.take(rows).without_unused_sets()

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.array(self.classes[self.choices] if self.kind == "labels" else self.mask, dtype)

    def __reduce__(self) -> tuple[Any, ...]:
        """What is cached can be far larger than the fields."""
        return type(self), tuple(vars(self)[field.name] for field in fields(self))

    def __repr__(self) -> str:
        sizes = f"{self.n_rows} rows, {len(self.classes)} classes"
        sources = f", {len(self.source_names)} sources" if "votes" in self.kind else ""
        return f"<Annotations: {self.kind}, {sizes}{sources}>"

    def not_known(self) -> Mask:
        """Rows x classes: the unknown tags, and all of each row that has no vote."""
        blank = np.broadcast_to(self.counts[:, None] == 0, (self.n_rows, len(self.classes)))
        return blank if self.unknown is None else blank | self.unknown

    def checked_tags(self) -> Floats:
        """Rows x classes: 1 and 0 for the tags of an export's gold answers, and otherwise NaN."""
        shape = self.n_rows, len(self.classes)
        return np.full(shape, np.nan, np.float32) if self.checked is None else self.checked

    def to_matrix(self) -> Floats:
        """Return rows x classes as float32: 1 where a label is named, and NaN where not known.

        Of votes on tags, it marks those that most of a row's sources ticked.
        """
        named = 2 * self.tallies() > self.counts[:, None] if self.kind == "tag votes" else self.mask
        return np.where(self.not_known(), np.float32(np.nan), named)

    def to_frame(self, index: Any = None) -> pd.DataFrame:
        """Return the frame of rows x sources. A cell is a label, a tuple of labels, or NaN."""
        cells = self.cells()
        cells = cells._replace(entries=list(map(_as_cell, cells.entries)))
        index = pd.RangeIndex(self.n_rows) if index is None else pd.Index(index)
        names = pd.Index(self.source_names.tolist(), tupleize_cols=False)
        return wide_frame(cells, index, names if self.named else range(len(names)))

    def cells(self) -> FilledCells:
        """What each source said of each row, as a tuple of labels."""
        first = np.flatnonzero(self.opens_cell)
        sizes, codes = np.diff(first, append=len(self.rows)), self.choices[first]
        entries = [tuple(self.classes[own].tolist()) for own in self.members]
        for cell in np.flatnonzero(sizes > 1).tolist():  # tallies
            own = self.choices[first[cell] : first[cell] + sizes[cell]].tolist()
            codes[cell] = len(entries)
            entries.append(tuple(label for choice in own for label in entries[choice]))
        codes, used = pd.factorize(codes)
        distinct, places = number_names([entries[code] for code in used])
        return FilledCells(self.rows[first], self.sources[first], places[codes], distinct)

    def with_tallies(self, tallied: Mask) -> Self:
        """The same cells, read as if these sources held tallies."""
        if np.array_equal(tallied, self.tallied):
            return self
        found = self.of_cells(
            self.cells(), self.n_rows, self.classes, self.source_names, self.named, tallied
        )
        return replace(found, verified=self.verified, at_random=self.at_random, rated=self.rated)

    def among(self, classes: Iterable[Any]) -> Self:
        """The labels over other classes. Others are dropped, with the votes that name no more."""
        names = np.array(list(classes))
        columns = ClassIndex(names).columns_in(self.classes, "votes")
        verified = np.append(ClassIndex(names).positions(self.classes), -1)[self.verified]
        moved = replace(
            self, classes=names, verified=verified, at_random=self.at_random & (verified >= 0)
        )
        members = take_columns(self.members, columns)
        if self.are_tags:
            unknown = None if self.unknown is None else take_columns(self.unknown, columns)
            checked = None if self.checked is None else take_columns(self.checked, columns, np.nan)
            return replace(moved, members=members, unknown=unknown, checked=checked)
        members, numbers = number_sets(members)
        kept = numbers[self.choices] >= 0
        kind = "candidates" if self.kind == "labels" and not kept.all() else self.kind
        return replace(moved, choices=numbers[self.choices], members=members, kind=kind).only(kept)


def _as_cell(labels: tuple[Any, ...]) -> Any:
    """A name stands alone only if a reader of votes will take it as it is."""
    return labels[0] if len(labels) == 1 and set(str(labels[0])).isdisjoint("|])}") else labels


def _unverified(n_rows: int) -> tuple[Indices, Mask]:
    return np.full(n_rows, -1), np.zeros(n_rows, bool)
