"""The record of who said what about which row."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, fields, replace
from itertools import accumulate
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from scipy import sparse

from .._utils.cached import cached_property
from .._utils.note import Place
from .._utils.types import Array, Floats, Indices, Mask
from .cells import Cells
from .choices import number_sets, spans
from .classes import ClassIndex, take_columns
from .joined import number_names
from .notes import Notes
from .vote_cells import FilledCells, list_votes, number_votes, wide_frame

Kind = Literal["votes", "candidates", "labels", "tags"]


@dataclass(frozen=True, eq=False, repr=False)
class Annotations:
    """Labels that have been read: who said what about which row.

    `load` makes it as `Dataset.annotations`, and every estimator takes it as `y` without reading
    the labels again. ``annotations[rows]`` selects rows, so scikit-learn can split it. As an array
    it is the vector of plain labels, and otherwise `mask`. Its other members are not public.

    Attributes
    ----------
    kind : {"votes", "candidates", "labels", "tags"}
        Several sources' opinions, sets of which one label is true, one plain label in each row, or
        sets of which all labels apply.
    classes : ndarray of shape (n_classes,)
    source_names : ndarray of shape (n_sources,)

    Examples
    --------
    >>> labels = Annotations.of_candidates([[1, 1, 0], [0, 0, 1]], ["ash", "elm", "oak"])
    >>> labels
    <Annotations: candidates, 2 rows, 3 classes>
    >>> labels[[1, 0]].mask.astype(int).tolist()
    [[0, 0, 1], [1, 1, 0]]
    """

    # These three have one entry for each vote, sorted by row and then by source. Labels of other
    # kinds are the votes of one source. Nothing is known of a row that has no vote.
    rows: Indices
    sources: Indices
    choices: Indices
    # Each choice is a set of classes. The first are the single classes, in order, except for tags.
    # Only for votes are the choices sure to be distinct. A vote against a class is for all others.
    members: Mask
    classes: Array
    # Arrays over the sources have one more entry, for any source that a fitted model has not met.
    source_names: Array
    named: bool  # False if the sources have positions only
    tallied: Mask  # the named sources in whose cells each label is a vote of its own
    verified: Indices  # each row's verified class, or -1
    at_random: Mask  # the verified rows that are a random sample
    kind: Kind = "votes"
    unknown: Mask | None = None  # rows x classes, if only some of a row's tags are known

    @classmethod
    def of_candidates(
        cls, candidates: Mask, classes: Iterable[Any], codes: Indices | None = None
    ) -> Self:
        """Candidate sets, from a rows x classes mask. A row with no candidate is unlabelled.

        With `codes`, row i has the set ``candidates[codes[i]]``.
        """
        members, choices = number_sets(np.asarray(candidates, bool), merge=codes is None)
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
    def of_votes(
        cls,
        cells: Cells,
        rows: Indices,
        sources: Array | None,
        n_rows: int,
        notes: Notes,
        place: Callable[[int], Place],
        order: Callable[[set[Any]], list[Any]] = sorted,
    ) -> Self:
        """A file's votes, wide or long: cell i is what ``sources[i]`` said of ``rows[i]``.

        Of a source's cells on one row the last counts, and `notes` says so. With no `sources`, a
        row's cells make one tally. `order` sorts the labels that got a vote, which are the classes.
        """
        filled, names = number_votes(cells, rows, sources, notes, place)
        classes = np.array(order({label for entry in filled.entries for label in entry}))
        tallied = np.ones(1, bool) if sources is None else None
        return cls.of_cells(filled, n_rows, classes, names, True, tallied)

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
    def _of_one_source(
        cls, kind: Kind, choices: Indices, members: Mask, classes: Iterable[Any]
    ) -> Self:
        rows, names = np.flatnonzero(choices >= 0), np.array(list(classes))
        if members.shape[1] != len(names) or choices.max(initial=-1) >= len(members):
            raise ValueError(f"classes has {len(names)} names. Give one for each column or code.")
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
        members, numbers = (
            (members, np.arange(len(members))) if kind == "tags" else number_sets(members)
        )
        first_rows = accumulate((one.n_rows for one in own[:-1]), initial=0)
        first_sets = accumulate((len(one.members) for one in own[:-1]), initial=0)
        partly_known = any(one.unknown is not None for one in own)
        return replace(
            own[0],
            rows=np.concatenate([one.rows + n for one, n in zip(own, first_rows, strict=True)]),
            sources=np.concatenate([one.sources for one in own]),
            choices=np.concatenate(
                [numbers[n + one.choices] for one, n in zip(own, first_sets, strict=True)]
            ),
            members=members,
            verified=np.concatenate([one.verified for one in own]),
            at_random=np.concatenate([one.at_random for one in own]),
            kind=kind,
            unknown=np.vstack([one.not_known() for one in own]) if partly_known else None,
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
        sources = f", {len(self.source_names)} sources" if self.kind == "votes" else ""
        return (
            f"<Annotations: {self.kind}, {self.n_rows} rows, {len(self.classes)} classes{sources}>"
        )

    @cached_property
    def mask(self) -> Mask:
        """Rows x classes, read-only: the labels that are named on each row."""
        if len(self.rows) == self.n_rows and self.counts.all():
            mask: Mask = self.members.take(self.choices, axis=0)
        elif self.kind == "votes":
            mask = self.tallies() > 0
        else:
            mask = np.zeros((self.n_rows, len(self.classes)), bool)
            mask[self.rows] = self.members[self.choices]
        mask.flags.writeable = False
        return mask

    def not_known(self) -> Mask:
        """Rows x classes: the unknown tags, and all of each row that has no vote."""
        blank = np.broadcast_to(self.counts[:, None] == 0, (self.n_rows, len(self.classes)))
        return blank if self.unknown is None else blank | self.unknown

    def to_matrix(self) -> Floats:
        """Return rows x classes as float32: 1 where a label is named, and NaN where not known."""
        return np.where(self.not_known(), np.float32(np.nan), self.mask)

    def to_frame(self, index: Any = None) -> pd.DataFrame:
        """Return the frame of rows x sources. A cell is a label, a tuple of labels, or NaN."""
        cells = self.cells()
        # A name stands alone only if a reader of votes will take it as it is.
        entries = [
            e[0] if len(e) == 1 and not set(str(e[0])) & set("|])}") else e for e in cells.entries
        ]
        index = pd.RangeIndex(self.n_rows) if index is None else pd.Index(index)
        names = pd.Index(self.source_names.tolist(), tupleize_cols=False)
        return wide_frame(
            cells._replace(entries=entries), index, names if self.named else range(len(names))
        )

    def cells(self) -> FilledCells:
        """What each source said of each row, as a tuple of labels."""
        opens = np.diff(self.rows * (len(self.source_names) + 1) + self.sources, prepend=-1) != 0
        first = np.flatnonzero(opens)
        sizes, codes = np.diff(first, append=len(opens)), self.choices[first]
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
        return replace(found, verified=self.verified, at_random=self.at_random)

    def without_unused_sets(self) -> Self:
        used = np.bincount(self.choices, minlength=len(self.members)) > 0
        used[: len(self.classes)] |= self.kind != "tags"
        if used.all():
            return self
        return replace(self, members=self.members[used], choices=(used.cumsum() - 1)[self.choices])

    @property
    def n_rows(self) -> int:
        return len(self.verified)

    @cached_property
    def counts(self) -> Indices:
        """The number of votes on each row."""
        return np.bincount(self.rows, minlength=self.n_rows)

    @cached_property
    def starts(self) -> Indices:
        """The place of each row's first vote, and then the number of votes."""
        return np.append(0, self.counts.cumsum())

    @cached_property
    def splits(self) -> Any:
        """Sparse choices x classes: a vote for a set is split equally among its classes."""
        splits = sparse.csr_array(self.members, dtype=np.float64)
        sizes = np.diff(splits.indptr)
        splits.data /= np.repeat(sizes, sizes)
        return splits

    @property
    def labelled(self) -> Mask:
        """The rows that have a vote or a verified label."""
        return (self.counts > 0) | (self.verified >= 0)

    @cached_property
    def without_sample(self) -> Self:
        """The same, without the labels that were verified at random."""
        verified = np.where(self.at_random, -1, self.verified)
        return replace(self, verified=verified, at_random=np.zeros(self.n_rows, bool))

    def table(self, columns: Indices, width: int, values: Floats | None = None) -> Any:
        """Sparse rows x `width`, in which each vote adds its value, or 1, to its column."""
        values = np.ones(len(columns)) if values is None else values
        return sparse.csr_array((values, columns, self.starts), (self.n_rows, width), copy=True)

    def by_row(self, values: Array) -> Floats:
        """Sum, over each row's votes, a value that each source has."""
        return np.bincount(self.rows, values[self.sources], self.n_rows).astype(np.float64)

    def by_source(self, values: Array | None = None) -> Floats:
        """Sum, over each source's votes, a value that each vote has; or count the votes."""
        return np.bincount(self.sources, values, len(self.source_names) + 1).astype(np.float64)

    def tallies(self, weights: Array | None = None) -> Floats:
        """Rows x classes: the votes for each class, each with the weight of its source."""
        values = None if weights is None else weights[self.sources].astype(np.float64)
        return np.asarray(
            (self.table(self.choices, len(self.members), values) @ self.splits).toarray()
        )

    def candidates(self) -> Mask:
        """Rows x classes: the labels that got a vote."""
        return self.mask.copy()

    def support(self, probabilities: Floats) -> Floats:
        """The probability that each vote is right, given those of the rows' classes."""
        n_classes = len(self.classes)
        support = probabilities[self.rows, np.minimum(self.choices, n_classes - 1)]
        sets = np.flatnonzero(self.choices >= n_classes)
        for own in np.array_split(sets, 1 + len(sets) * n_classes // 2**22):
            support[own] = (probabilities[self.rows[own]] * self.members[self.choices[own]]).sum(1)
        return support

    def clamp(self, probabilities: Floats) -> Floats:
        """Make the verified rows of rows x classes certain, in place."""
        rows = np.flatnonzero(self.verified >= 0)
        probabilities[rows] = self.verified[rows, None] == np.arange(len(self.classes))
        return probabilities

    def only(self, kept: Mask) -> Self:
        """The same rows with some of the votes."""
        return replace(
            self, rows=self.rows[kept], sources=self.sources[kept], choices=self.choices[kept]
        )

    def take(self, rows: Indices) -> Self:
        """Some rows, in any order. Every choice keeps its number."""
        counts = self.counts[rows]
        votes = spans(self.starts[:-1][rows], counts)
        return replace(
            self,
            rows=np.repeat(np.arange(len(counts)), counts),
            sources=self.sources[votes],
            choices=self.choices[votes],
            verified=self.verified[rows],
            at_random=self.at_random[rows],
            unknown=None if self.unknown is None else self.unknown[rows],
        )

    def among(self, classes: Iterable[Any], name: str = "votes") -> Self:
        """The labels over other classes. Others are dropped, with the votes that name no more."""
        names = np.array(list(classes))
        columns = ClassIndex(names).columns_in(self.classes, name)
        verified = np.append(ClassIndex(names).positions(self.classes), -1)[self.verified]
        moved = replace(
            self, classes=names, verified=verified, at_random=self.at_random & (verified >= 0)
        )
        members = take_columns(self.members, columns)
        if self.kind == "tags":
            unknown = None if self.unknown is None else take_columns(self.unknown, columns)
            return replace(moved, members=members, unknown=unknown)
        members, numbers = number_sets(members)
        kept = numbers[self.choices] >= 0
        kind = "candidates" if self.kind == "labels" and not kept.all() else self.kind
        return replace(moved, choices=numbers[self.choices], members=members, kind=kind).only(kept)

    def numbered_like(self, source_names: Array, named: bool, members: Mask) -> Self:
        """Number the sources and the choices as in a fit. New choices come after `members`."""
        places = source_places(self.source_names, source_names, self.named and named)
        joined, numbers = number_sets(np.vstack([members, self.members]))
        return replace(
            self,
            sources=places[self.sources],
            choices=numbers[len(members) + self.choices],
            members=joined,
            source_names=source_names,
            tallied=np.isin(np.arange(len(source_names)), places[self.tallied]),
        )


def source_places(names: Array, known: Array, by_name: bool) -> Indices:
    """The place of each source among the `known` ones. All new sources share the place after."""
    if by_name:
        places = pd.Index(known, tupleize_cols=False).get_indexer(
            pd.Index(names, tupleize_cols=False)
        )
        return np.where(places < 0, len(known), places)
    if len(names) != len(known):
        raise ValueError(
            f"votes has {len(names)} sources, but the model knows {len(known)}. Give the same "
            "columns as in fit, or name the columns in both."
        )
    return np.arange(len(names))


def _unverified(n_rows: int) -> tuple[Indices, Mask]:
    return np.full(n_rows, -1), np.zeros(n_rows, bool)
