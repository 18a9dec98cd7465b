"""The arrays behind `Annotations`, and the sums and selections that the learners take of them."""

from dataclasses import dataclass, replace
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from scipy import sparse

from .._utils.cached import cached_property
from .._utils.types import Array, Floats, Indices, Mask

Kind = Literal["votes", "candidates", "labels", "tags", "tag votes"]


@dataclass(frozen=True, eq=False, repr=False)
class VoteArrays:
    """Votes and verified labels."""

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
    checked: Floats | None = None  # rows x classes, of votes on tags: 1, 0, or NaN if not checked
    rated: bool = False  # a labelling tool says that the votes are ratings

    @property
    def n_rows(self) -> int:
        return len(self.verified)

    @property
    def are_tags(self) -> bool:
        """Whether all the classes of a choice apply. Such a choice may be empty."""
        return self.kind in ("tags", "tag votes")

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
        """Sparse choices x classes: a vote for a set is split equally among its classes.

        A vote on tags counts in full for each.
        """
        splits = sparse.csr_array(self.members, dtype=np.float64)
        sizes = np.diff(splits.indptr)
        splits.data /= 1 if self.are_tags else np.repeat(sizes, sizes)
        return splits

    @property
    def labelled(self) -> Mask:
        """The rows that have a vote or a verified label."""
        return (self.counts > 0) | (self.verified >= 0)

    @property
    def opens_cell(self) -> Mask:
        """The first vote of each source on each row. A tally has one vote for each label."""
        opens = np.ones(len(self.rows), bool)
        opens[1:] = (self.rows[1:] != self.rows[:-1]) | (self.sources[1:] != self.sources[:-1])
        return opens

    @property
    def without_sample(self) -> Self:
        """The same, without the labels that were verified at random."""
        return self._without_sample if self.at_random.any() else self

    @cached_property
    def _without_sample(self) -> Self:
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

    @cached_property
    def mask(self) -> Mask:
        """Rows x classes, read-only: the labels that are named on each row."""
        if len(self.rows) == self.n_rows and self.counts.all():
            mask: Mask = self.members.take(self.choices, axis=0)
        elif not self.are_tags and len(self.members) == len(self.classes):  # no choice is a set
            mask = np.zeros((self.n_rows, len(self.classes)), bool)
            mask[self.rows, self.choices] = True
        elif self.kind in ("votes", "tag votes"):
            mask = self.tallies() > 0
        else:
            mask = np.zeros((self.n_rows, len(self.classes)), bool)
            mask[self.rows] = self.members[self.choices]
        mask.flags.writeable = False
        return mask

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

    def take(self, rows: Indices | slice) -> Self:
        """Some rows, in any order, or a run of them. Every choice keeps its number."""
        counts = self.counts[rows]
        votes: Indices | slice
        if isinstance(rows, slice):
            first, stop, _ = rows.indices(self.n_rows)
            votes = slice(self.starts[first], self.starts[stop])
        else:
            votes = spans(self.starts[:-1][rows], counts)
        return replace(
            self,
            rows=np.repeat(np.arange(len(counts)), counts),
            sources=self.sources[votes],
            choices=self.choices[votes],
            verified=self.verified[rows],
            at_random=self.at_random[rows],
            unknown=None if self.unknown is None else self.unknown[rows],
            checked=None if self.checked is None else self.checked[rows],
        )

    def without_unused_sets(self) -> Self:
        used = np.bincount(self.choices, minlength=len(self.members)) > 0
        used[: len(self.classes)] |= not self.are_tags
        if used.all():
            return self
        return replace(self, members=self.members[used], choices=(used.cumsum() - 1)[self.choices])

    def numbered_like(self, source_names: Array, named: bool, members: Mask) -> Self:
        """Number the sources and the choices as in a fit. New choices come after `members`."""
        joined, numbers = number_sets(np.vstack([members, self.members]))
        votes = replace(self, choices=numbers[len(members) + self.choices], members=joined)
        return votes.sourced_like(source_names, named)

    def sourced_like(self, source_names: Array, named: bool) -> Self:
        places = source_places(self.source_names, source_names, self.named and named)
        return replace(
            self,
            sources=places[self.sources],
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


def number_sets(sets: Mask, *, merge: bool = True) -> tuple[Mask, Indices]:
    """The choices x classes mask for the rows of `sets`, and each row's choice, or -1 if empty.

    Without `merge`, equal sets of several classes are not looked for, and stay apart.
    """
    n_classes, sizes = sets.shape[1], np.einsum("ij->i", sets, dtype=np.int32)
    numbers, several = np.full(len(sets), -1), np.flatnonzero(sizes > 1)
    if (single := sizes == 1).any():
        numbers[single] = sets[single].argmax(axis=1)
    codes = number_rows(sets, several) if merge else np.arange(len(several))
    numbers[several] = n_classes + codes
    first = several[first_places(codes)]
    members = np.eye(n_classes + len(first), n_classes, dtype=bool)
    sets.take(first, axis=0, out=members[n_classes:], mode="clip")
    return members, numbers


def number_rows(sets: Mask, rows: Indices) -> Indices:
    """Equal rows get one number, in the order in which they come. 64 columns make one word."""
    packed = np.zeros((len(rows), -(-sets.shape[1] // 64) * 8), np.uint8)
    packed[:, : -(-sets.shape[1] // 8)] = np.packbits(sets, axis=1)[rows]
    codes: Indices = np.zeros(len(rows), np.intp)
    for position, word in enumerate(packed.view(np.uint64).T):
        own, distinct = pd.factorize(word)
        codes = pd.factorize(codes * len(distinct) + own)[0] if position else own
    return codes


def first_places(codes: Indices) -> Indices:
    """Where each code first stands. The codes count from 0 in the order in which they come."""
    highest, is_new = np.maximum.accumulate(codes), np.ones(len(codes), bool)
    is_new[1:] = highest[1:] > highest[:-1]
    return np.flatnonzero(is_new)


def kept_places(kept: Mask) -> Indices | slice:
    """An index for the entries that are marked. If those are all, it makes no copy."""
    return slice(None) if kept.all() else np.flatnonzero(kept)


def spans(starts: Indices, sizes: Indices) -> Indices:
    """The runs ``start, start + 1, ...`` of these sizes, one after the other."""
    found: Indices = np.repeat(starts - (sizes.cumsum() - sizes), sizes) + np.arange(sizes.sum())
    return found
