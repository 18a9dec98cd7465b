"""The record of who said what about which row."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse

from .._utils.cached import cached_property
from .._utils.types import Array, Floats, Indices, Mask
from .classes import ClassIndex, take_columns


@dataclass(frozen=True)
class Annotations:
    """Votes and verified labels. `rows`, `sources` and `choices` have one entry for each vote.

    Votes are sorted by row. A choice is a row of `members`: a set of classes, of which the source
    holds one to be true. The first choices are the single classes, in order. A vote against a
    class is the set of all others.

    Arrays over the sources have one more entry than `source_names`. The last stands for any source
    that a fitted model has not met.
    """

    rows: Indices
    sources: Indices
    choices: Indices
    members: Mask
    classes: Array
    source_names: Array
    named: bool  # False if the sources have positions only
    tallied: Mask  # the named sources in whose cells each label is a vote of its own
    verified: Indices  # each row's verified class, or -1
    at_random: Mask  # the verified rows that are a random sample

    @classmethod
    def of_candidates(cls, candidates: Mask, classes: Array) -> Self:
        """One source that names a set on each row. A row without a candidate gets no vote."""
        rows = np.flatnonzero(candidates.any(axis=1))
        sets = np.vstack([np.eye(len(classes), dtype=bool), candidates[rows]])
        packed = np.ascontiguousarray(np.packbits(sets, axis=1))
        numbers = pd.factorize(packed.view(f"V{packed.shape[1]}").ravel().astype(object))[0]
        return cls(
            rows,
            np.zeros(len(rows), np.intp),
            numbers[len(classes) :],
            sets[np.unique(numbers, return_index=True)[1]],
            classes,
            source_names=np.zeros(1, np.intp),
            named=False,
            tallied=np.zeros(1, bool),
            verified=np.full(len(candidates), -1),
            at_random=np.zeros(len(candidates), bool),
        )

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
        return self.tallies() > 0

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
        """Some rows, which are given in rising order."""
        places = np.full(self.n_rows, -1)
        places[rows] = np.arange(len(rows))
        kept = self.only(places[self.rows] >= 0)
        verified, at_random = self.verified[rows], self.at_random[rows]
        return replace(kept, rows=places[kept.rows], verified=verified, at_random=at_random)

    def among(self, classes: Array, name: str = "votes") -> Self:
        """The votes over other classes. Other labels are dropped, with votes that name no more."""
        members = take_columns(self.members, ClassIndex(classes).columns_in(self.classes, name))
        members, choices = number_choices([np.flatnonzero(row) for row in members], len(classes))
        moved = replace(self, choices=choices[self.choices], members=members, classes=classes)
        return moved.only(moved.choices >= 0)

    def numbered_like(self, source_names: Array, named: bool, members: Mask) -> Self:
        """Number the sources and the choices as in a fit. New choices come after `members`."""
        places = source_places(self.source_names, source_names, self.named and named)
        n_classes = len(self.classes)
        sets = [np.flatnonzero(row) for own in (members, self.members) for row in own[n_classes:]]
        joined, numbers = number_choices(sets, n_classes)
        choices = np.append(np.arange(n_classes), numbers[len(members) - n_classes :])
        return replace(
            self,
            sources=places[self.sources],
            choices=choices[self.choices],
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


def number_choices(sets: list[Any], n_classes: int) -> tuple[Mask, Indices]:
    """The distinct sets of columns, single classes first; and each set's number, -1 if empty."""
    numbers = {frozenset([column]): column for column in range(n_classes)}
    found = [numbers.setdefault(frozenset(s), len(numbers)) if len(s) else -1 for s in sets]
    members = np.zeros((len(numbers), n_classes), bool)
    for columns, number in numbers.items():
        members[number, list(columns)] = True
    return members, np.array(found, np.intp)
