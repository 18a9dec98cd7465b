"""The one reader of label cells, whether they come from a file or from Python objects.

- `cat|dog`: two labels.
- A list, tuple, set or array: its items.
- The text of one: `['cat', 'dog']`, `["cat"]`, `['cat' 'dog']`, `{1, 2}`, `('cat',)`, `[cat, dog]`,
  `c("cat")`: its items.
- `[0, 1, 1]`, with the same length in every row: one row of a label matrix. The labels are named 0,
  1, 2.
- `[]`: no label applies.
- `[deleted]`, or `[0, 5]` beside `(5, 9]`: one name.
- `{'cat': 0.7}`, or a list that was printed with `...`: error.

These cells are read as they stand, with a `DataWarning`:

- Labels that look like joins of others: `cat#dog` or `cat dog` beside `cat` and `dog`: pass
  `--label-separator`.
- `unknown`, `?`, `n/a` and the like, or a single negative class such as -1 among 0, 1, 2. The pair
  -1 and +1 is two classes: pass `--unlabelled`.
- Names that differ in punctuation, accents, markup or a plural `s`; a rare name that is one letter
  away from a common one: correct the spelling.
- `1|0|0` or `100` in every row: write `[1, 0, 0]`, or use one column for each label.
- Fractions, such as `[0.2, 0.8]`: turn them into classes.

Python differs from a file in three ways, so that predictions are equal to the labels that you
passed:

- `Cat` and `cat` stay two labels, with a warning. `encode_labels(..., match_case=False)` merges
  them. A file merges them into the commoner spelling, with a warning.
- The items of real lists and sets are taken exactly, and so is a vector with one plain label in
  each row.
- In `fit`, a list of equally long lists of numbers is always a label matrix.
"""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from .._utils.cached import cached_property
from .._utils.note import Note, Place
from .._utils.types import Array, Indices, Mask
from .classes import ClassIndex
from .doubts import abstains_with_minus_one, warn_of_doubtful_names
from .indicators import indicator_lists
from .items import split_cells
from .joined import Joined, number_names
from .notation import Notation, as_typed
from .notes import Notes, quoted
from .spelling import label_key, spellings, tidy, whole

_MANY_CELLS = 1000
_MINUS_ONE = Note("minus-one", "-1 is read as no vote. If it is a class, give it another name.")


@dataclass(frozen=True)
class Cells:
    """A column of labels. `codes` has each row's place among the distinct cells."""

    distinct: Joined
    codes: Indices
    notation: Notation  # with all that these cells have settled
    indicators: Array | None = None  # the matrix of cells such as [0, 1, 1], with NaN for unknown

    @cached_property
    def members(self) -> list[list[Any] | None]:
        """The labels of each distinct cell, or None if they are not known."""
        return self.distinct.lists()

    @property
    def names(self) -> list[Any]:
        return list(self.distinct.names)

    @property
    def unlabelled(self) -> Mask:
        return self.distinct.blank[self.codes]

    def sets(self, classes: Iterable[Any]) -> Mask:
        """Distinct cells x `classes`, which must include every name."""
        index, cells = ClassIndex(classes), self.distinct
        columns = index.positions(cells.names)
        assert (columns >= 0).all()
        present = np.zeros((len(cells.blank), len(index.classes)), dtype=bool)
        present[cells.owners, columns[cells.items]] = True
        return present

    def mask(self, classes: Iterable[Any]) -> Mask:
        """Rows x `classes`, which must include every name."""
        return self.sets(classes).take(self.codes, axis=0)

    def expanded(self, expand: Callable[[list[Any]], list[Any]]) -> Self:
        """The same cells, each with the labels that `expand` makes of its own."""
        return replace(self, distinct=Joined.of([own and expand(own) for own in self.members]))


def read_cells(
    entries: Iterable[Any],
    notation: Notation,
    notes: Notes | None,
    place: Callable[[int], Place],
    codes: Indices | None = None,
) -> Cells:
    """Read names, joined names, and lists that are real or printed. `place` names a row.

    With `codes`, row i has ``entries[codes[i]]``, and every entry is in some row. Without `notes`,
    spellings are neither merged nor doubted.
    """
    distinct, rows = _distinct(entries) if codes is None else (list(entries), codes)

    def where(entry: int) -> Place:
        return place(int(np.argmax(rows == entry)))

    if joined := _as_joined(distinct, notation):
        joined = _without_unlabelled(joined, notation)
        written, joined = set(joined.names), joined.renamed(_cleaned)
    else:
        items, sequences, notation = split_cells(distinct, notation, where)
        if sequences and (matrix := indicator_lists(items, notation, where)) is not None:
            return Cells(Joined.of([]), rows, replace(notation, indicators=True), matrix[rows])
        if sequences and notation.indicators is None and any(items):
            notation = replace(notation, indicators=False)
        joined, written = _names(distinct, items, notation)
    if notation.guess_abstention and abstains_with_minus_one(joined.names, notation.known):
        marker = notation.unlabelled | {"-1"}
        notation = replace(notation, unlabelled=marker, guess_abstention=False)
        joined = _without_unlabelled(joined, notation)
        if notes is not None:
            notes.add(_MINUS_ONE, warning=True)
    if notes is not None:
        repeats = np.bincount(rows, minlength=len(distinct))
        if notation.match_case is False:
            joined = _merge_cases(joined, _count(joined, repeats), notes)
        if not notation.known.issuperset(joined.names):
            texts = [entry for entry in distinct if isinstance(entry, str)]
            warn_of_doubtful_names(_count(joined, repeats), written, texts, notation, notes)
    return Cells(joined, rows, notation)


def _distinct(entries: Iterable[Any]) -> tuple[list[Any], Indices]:
    """Equal texts are parsed once; each other entry stands for itself."""
    entries = list(entries)
    if set(map(type, entries)) == {str}:
        return number_names(entries)
    keys, codes = number_names([str(e) if isinstance(e, str) else n for n, e in enumerate(entries)])
    return [key if isinstance(key, str) else entries[key] for key in keys], codes


def _as_joined(distinct: list[Any], notation: Notation) -> Joined | None:
    """Split all cells at once, if they are many texts and no special name needs them whole."""
    separator = as_typed(notation.separator)
    if len(distinct) < _MANY_CELLS or set(map(type, distinct)) != {str}:
        return None
    special = (name for name in notation.known | notation.unlabelled if isinstance(name, str))
    if any(separator in name or name != _cleaned(name) for name in special) or "" in notation.known:
        return None
    return Joined.split(distinct, separator)


def _cleaned(name: str) -> str:
    return whole(tidy(name))


def _without_unlabelled(joined: Joined, notation: Notation) -> Joined:
    markers = notation.unlabelled
    return joined.without(lambda name: label_key(name) in markers) if markers else joined


def _names(
    entries: list[Any], rows: list[list[Any] | None], notation: Notation
) -> tuple[Joined, set[str]]:
    """Each entry's labels, and the names as they were written."""
    members: list[list[Any] | None] = []
    written: set[str] = set()
    for entry, row in zip(entries, rows, strict=True):
        names = [name for name in row or () if name is not None and not notation.is_blank(name)]
        if isinstance(entry, str):
            written.update(names)
            names = [name if name in notation.known else _cleaned(name) for name in names]
        elif notation.caller == "votes":  # another source may have joined what this one lists
            written.update(name for name in names if isinstance(name, str))
        members.append(names if names or row == [] else None)
    return Joined.of(members), written


def _count(joined: Joined, repeats: Indices) -> Counter[Any]:
    """How often each name occurs, given how often each cell does."""
    totals = np.bincount(joined.items, repeats[joined.owners]).astype(np.intp)
    return Counter(dict(zip(joined.names, totals.tolist(), strict=True)))


def _merge_cases(joined: Joined, counts: Counter[Any], notes: Notes) -> Joined:
    """Let each spelling give way to the commonest one."""
    spelt = spellings({name: count for name, count in counts.items() if isinstance(name, str)})
    if pairs := [f"{quoted([a])} as {quoted([b])}" for a, b in spelt.items() if a != b]:
        notes.warn(
            "case-merged",
            "Labels that differ only in letter case are one label: {pairs}. "
            "{--match-case True} keeps them apart.",
            pairs=", ".join(pairs[:5]),
        )
    return joined.renamed(lambda name: spelt.get(name, name))
