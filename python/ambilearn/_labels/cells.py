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
from collections.abc import Callable, Iterable, Mapping, Set
from dataclasses import dataclass
from numbers import Number
from typing import Any

import numpy as np
import pandas as pd

from .._utils.cached import cached_property
from .._utils.types import Array, Indices, Mask
from .doubts import warn_of_doubtful_names
from .joined import Joined, number_texts
from .lists import is_printed_mapping, printed_lists
from .notes import Notes, quoted
from .spelling import label_key, spellings, tidy, whole

COLLECTIONS = (Set, list, tuple, np.ndarray, pd.Series, pd.Index)
_BITS = {"1": 1.0, "+1": 1.0, "true": 1.0, "0": 0.0, "false": 0.0, "-1": -1.0}
_MANY_CELLS = 1000
_TYPED = {"\\n": "\n", "\\r\\n": "\n", "\\t": "\t", "tab": "\t"}


@dataclass(frozen=True)
class Notation:
    """How the cells are written."""

    separator: str = "|"
    unlabelled: frozenset[str] = frozenset()  # as `label_keys` gives them
    match_case: bool | None = None  # None keeps Cat and cat apart, but warns of them
    known: frozenset[Any] = frozenset()  # labels that are taken as they stand


@dataclass(frozen=True)
class Cells:
    """A column of labels. Rows that have the same cell share one entry of `members`."""

    _members: list[list[Any] | None] | Joined
    codes: Indices
    marks: Array | None = None  # of cells such as [0, 1, 1]: 1, 0 and NaN for each entry

    @cached_property
    def members(self) -> list[list[Any] | None]:
        """None for a row whose labels are not known."""
        return list(self._members)

    @property
    def names(self) -> list[Any]:
        if isinstance(self._members, Joined):
            return list(self._members.names)
        return list(dict.fromkeys(name for names in self.members for name in names or ()))

    @property
    def unlabelled(self) -> Mask:
        if isinstance(joined := self._members, Joined):
            return np.asarray(np.bincount(joined.owners, minlength=joined.n_cells) == 0)[self.codes]
        return np.array([names is None for names in self.members], dtype=bool)[self.codes]

    def mask(self, classes: Iterable[Any]) -> Mask:
        """Rows x `classes`, which must include every name."""
        places = {label: place for place, label in enumerate(classes)}
        if isinstance(joined := self._members, Joined):
            n_cells, owners = joined.n_cells, joined.owners
            columns = np.array([places[name] for name in joined.names], np.intp)[joined.items]
        else:
            n_cells = len(self.members)
            owners = np.repeat(np.arange(n_cells), [len(m or ()) for m in self.members])
            columns = np.array([places[n] for names in self.members for n in names or ()], np.intp)
        present = np.zeros((n_cells, len(places)), dtype=bool)
        present[owners, columns] = True
        return present.take(self.codes, axis=0)


def label_keys(values: Any) -> frozenset[str]:
    """The value or values of the option `unlabelled`, in the form in which they are compared."""
    several = values if isinstance(values, COLLECTIONS) else [] if values is None else [values]
    return frozenset(map(label_key, several))


def as_typed(separator: str) -> str:
    """A shell hands over ``\\n`` as two characters."""
    return _TYPED.get(separator, separator)


def read_cells(
    entries: Iterable[Any], notation: Notation, notes: Notes | None, place: Callable[[int], str]
) -> Cells:
    """Read names, joined names, and lists that are real or printed. `place` names a row.

    Without `notes`, spellings are neither merged nor doubted.
    """
    distinct, codes = _distinct(entries)

    def where(entry: int) -> str:
        return place(int(np.argmax(codes == entry)))

    members: list[list[Any] | None] | Joined
    repeats = np.bincount(codes)
    if joined := _as_joined(distinct, notation):
        written, members = set(joined.names), joined.renamed(lambda name: whole(tidy(name)))
        totals = np.bincount(members.items, repeats[members.owners]).astype(np.intp)
        counts = Counter(dict(zip(members.names, totals.tolist(), strict=True)))
    else:
        rows, sequences = _split(distinct, notation, where)
        if (marks := _marks(rows, sequences, notation, where)) is not None:
            return Cells([], codes, marks[codes])
        members, counts, written = _names(distinct, rows, repeats.tolist(), notation)
    if notes is None:
        return Cells(members, codes)
    if notation.match_case is False and (spelt := _merge_cases(counts, notes)):
        if isinstance(members, Joined):
            members = members.renamed(lambda name: spelt.get(name, name))
        else:
            members = [names and [spelt.get(name, name) for name in names] for names in members]
        for name, chosen in spelt.items():
            counts[chosen] += counts.pop(name)
    if not notation.known.issuperset(counts):
        texts = [entry for entry in distinct if isinstance(entry, str)]
        warn_of_doubtful_names(counts, written, texts, notes, match_case=bool(notation.match_case))
    return Cells(members, codes)


def _as_joined(distinct: list[Any], notation: Notation) -> Joined | None:
    plain = len(distinct) >= _MANY_CELLS and not (notation.known or notation.unlabelled)
    if plain and set(map(type, distinct)) == {str}:
        return Joined.split(distinct, as_typed(notation.separator))
    return None


def _names(
    entries: list[Any], rows: list[list[Any] | None], repeats: list[int], notation: Notation
) -> tuple[list[list[Any] | None], Counter[Any], set[str]]:
    """Each entry's labels, each label's number of rows, and the names as they were written."""
    counts: Counter[Any] = Counter()
    members: list[list[Any] | None] = []
    written: set[str] = set()
    for entry, row, count in zip(entries, rows, repeats, strict=True):
        names = [name for name in row or () if name is not None]
        if notation.unlabelled:
            names = [name for name in names if label_key(name) not in notation.unlabelled]
        if isinstance(entry, str):
            written.update(names)
            names = [name if name in notation.known else whole(tidy(name)) for name in names]
        members.append(names if names or row == [] else None)
        for name in names:
            counts[name] += count
    return members, counts, written


def _distinct(entries: Iterable[Any]) -> tuple[list[Any], Indices]:
    """Equal texts are parsed once; each other entry stands for itself."""
    entries = list(entries)
    if set(map(type, entries)) == {str}:
        return number_texts(entries)
    places: dict[Any, int] = {}
    distinct: list[Any] = []
    codes = []
    for entry in entries:
        code = places.setdefault(entry, len(distinct)) if isinstance(entry, str) else len(distinct)
        if code == len(distinct):
            distinct.append(str(entry) if isinstance(entry, str) else entry)
        codes.append(code)
    return distinct, np.array(codes, dtype=np.intp)


def _split(
    entries: list[Any], notation: Notation, where: Callable[[int], str]
) -> tuple[list[list[Any] | None], bool]:
    """Each entry's items, or None for a blank; and whether all of them are in sequences."""
    separator = as_typed(notation.separator)
    lists = printed_lists(e for e in entries if isinstance(e, str) and e not in notation.known)

    def parts(text: str) -> list[Any]:
        return [name for part in text.split(separator) if (name := part.strip())]

    rows: list[list[Any] | None] = []
    sequences = True
    for position, entry in enumerate(entries):
        items: list[Any] | None
        ordered = False
        if isinstance(entry, Mapping) or (isinstance(entry, str) and is_printed_mapping(entry)):
            raise ValueError(
                f"{where(position)} has the mapping {quoted([entry])}. Give only the labels that "
                "apply, as a list."
            )
        if isinstance(entry, COLLECTIONS):
            items, ordered = [_item(item) for item in entry], not isinstance(entry, Set)
            if any(isinstance(item, (*COLLECTIONS, Mapping)) for item in items):
                raise ValueError(f"{where(position)} has lists inside a list. Give one flat list.")
        elif not isinstance(entry, str):
            blank = pd.isna(entry) or (
                notation.unlabelled and label_key(entry) in notation.unlabelled
            )
            items = None if blank else [entry]
        elif notation.unlabelled and label_key(entry) in notation.unlabelled:
            items = None
        elif entry in notation.known:
            items = [entry]
        elif printed := lists.get(entry):
            if (not printed.quoted and "..." in printed.items) or "' ... '" in entry:
                raise ValueError(
                    f"{where(position)} has a list that was cut short with '...' when it was "
                    "printed. Save the lists in full, as with tolist()."
                )
            items, ordered = [(item or "").strip() or None for item in printed.items], True
            if not printed.quoted:
                items = [name for item in items for name in (parts(item) if item else [None])]
        else:
            items = parts(entry) or None
        rows.append(items)
        sequences &= ordered or not items
    return rows, sequences


def _item(item: Any) -> Any:
    return (
        None
        if item is None or item is pd.NA or (isinstance(item, Number) and item != item)
        else item
    )


def _marks(
    rows: list[list[Any] | None], sequences: bool, notation: Notation, where: Callable[[int], str]
) -> Array | None:
    """The matrix of lists such as [0, 1, 1], or None if the lists name classes."""
    if not sequences:
        return None
    filled = {position: row for position, row in enumerate(rows) if row}
    bits = {None: np.nan}
    for item in {item for row in filled.values() for item in row} - {None}:
        if (key := label_key(item)) not in _BITS and key not in notation.unlabelled:
            return None
        bits[item] = np.nan if key in notation.unlabelled else _BITS[key]
    widths = [len(row) for row in filled.values()]
    known = ([bits[item] for item in row if bits[item] == bits[item]] for row in filled.values())
    repeats = any(len(set(row)) < len(row) for row in known)
    if len(set(widths)) != 1:
        if repeats and min(widths) > 1:
            odd = next(position for position, row in filled.items() if len(row) != widths[0])
            raise ValueError(
                f"{where(odd)} has a 0/1 list of length {len(filled[odd])}, but the first has "
                f"{widths[0]}. Give every list one mark for each label."
            )
        return None
    values = np.array([[bits[item] for item in row] for row in filled.values()], dtype=np.float32)
    both = (values == -1).any() and (values == 0).any()
    # Without a repeated value, [0, 1] may be the classes 0 and 1; [1, 0] beside it shows marks.
    if not repeats and (both or not (values[:, 1:] < values[:, :-1]).any()):
        return None
    if both:
        raise ValueError(both_signs(where(list(filled)[(values == -1).any(axis=1).argmax()])))
    marks = np.full((len(rows), widths[0]), np.nan, dtype=np.float32)
    marks[list(filled)] = np.where(values == -1, 0, values)
    return marks


def both_signs(place: str) -> str:
    return (
        f"{place} has -1, and other label cells have 0, so either could mean absent. If -1 means "
        "unknown, pass --unlabelled -1 (in Python, unlabelled=-1)."
    )


def _merge_cases(counts: Mapping[Any, int], notes: Notes) -> dict[str, str]:
    """The spellings that give way to a commoner one."""
    spelt = spellings({name: count for name, count in counts.items() if isinstance(name, str)})
    if merged := {name: chosen for name, chosen in spelt.items() if name != chosen}:
        pairs = [f"{quoted([name])} as {quoted([chosen])}" for name, chosen in merged.items()]
        notes.warn(
            f"Labels that differ only in letter case are one label: {', '.join(pairs[:5])}. "
            "--match-case keeps them apart."
        )
    return merged
