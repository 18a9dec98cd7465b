"""Signs that a table would make cross-validation look better than the model is."""

import re
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..._labels.cells import read_cells
from ..._labels.remedies import SEVERAL_COLUMNS
from ..._labels.spelling import NUMBER, fold, whole
from ..._utils.cached import cached_property
from ..._utils.note import Note, Place
from ..._utils.types import Array
from .._names import column_key
from .._notes import Notes, quoted
from .._options import Options
from .feature_cells import BLANKS
from .grid import Grid
from .truth_cells import TRUTH_HEADERS

_FEWEST_ROWS = 20  # below this, chance explains any pattern
_FIRST_VALUES = 20
_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,14}")


def check_columns_for_leaks(
    grid: Grid,
    columns: list[int],
    Y: Array,
    label_names: list[str],
    options: Options,
    notes: Notes,
) -> None:
    labels = _Labels(Y, label_names, options)
    if grid.decimal and labels.depend_on_spelling:
        grid = grid.with_texts(columns)
    # Numbers that were parsed from text only raise a suspicion, and their text decides.
    signs = {column: labels.signs(grid, column) for column in columns}
    if grid.decimal and (
        suspects := [c for c in columns if grid.holds_numbers(c) and any(signs[c])]
    ):
        grid = grid.with_texts(suspects)
        signs |= {column: labels.signs(grid, column) for column in suspects}
    for column in (column for column in columns if signs[column].counts_rows):
        notes.warn(
            f"The feature {grid.header.names[column]!r} counts the rows, which leaks the label if "
            "they are sorted. Pass it to --id or --ignore."
        )
    leaking = [grid.header.names[column] for column in columns if signs[column].names_labels]
    if leaking:
        notes.warn(
            Note(
                "leaking-feature",
                "The values of the feature {names} are label names, so it may leak the "
                "answer. Pass it to {--truth} or {--ignore}. {remedy}",
                names=quoted(leaking),
                remedy=SEVERAL_COLUMNS,
            )
        )


class _Signs(NamedTuple):
    counts_rows: bool = False
    names_labels: bool = False


class _Labels:
    """A table's labels, to hold its features against."""

    def __init__(self, Y: Array, names: list[str], options: Options) -> None:
        self._Y, self._options = Y, options
        self._places = {fold(name): place for place, name in enumerate(names)}
        self._numbered = all(name.lstrip("+-").isdigit() for name in names)
        numbers = [name for name in self._places if NUMBER.fullmatch(name.replace(",", "."))]
        self._has_numbers = bool(numbers)
        # A number does not tell whether it was written as the label 1.50, +1 or NA.
        self.depend_on_spelling = not (
            all(map(_INTEGER.fullmatch, numbers)) and BLANKS.isdisjoint(self._places)
        )

    def signs(self, grid: Grid, column: int) -> _Signs:
        cells = grid.columns[column]
        parsed = grid.holds_numbers(column)
        if parsed and not grid.decimal and (cells[:1000] > np.floor(cells[:1000])).any():
            return _Signs()
        if len(cells) < _FEWEST_ROWS and (
            self._numbered or all(NUMBER.fullmatch(str(cell)) for cell in cells)
        ):
            return _Signs()
        if parsed and grid.decimal and not self._has_numbers:
            return _Signs(_counts_rows(cells))
        return _Signs(_counts_rows(cells), self._named_by(cells, grid.header.names[column]))

    def _named_by(self, cells: Array, header: str) -> bool:
        first = pd.unique(cells[:1000])
        first = (first if len(first) >= _FIRST_VALUES else pd.unique(cells))[:_FIRST_VALUES]
        if not any(max(labels, default=-1) >= 0 for labels in self._places_of(first)):
            return False
        codes, values = pd.factorize(cells, use_na_sentinel=False)
        if len(found := self._places_of(values)) != len(values):
            return False
        counts = np.bincount(codes)
        named = np.array([bool(labels) and min(labels) >= 0 for labels in found])
        filled = values != "" if values.dtype == object else ~np.isnan(values)
        if counts[named].sum() < 0.9 * counts[filled].sum():
            return False
        if not self._numbered or column_key(header) in TRUTH_HEADERS:
            return True
        # Any small count looks like numbered labels, so it must also agree with them.
        rows = np.flatnonzero(named[codes] & self._labelled)
        columns = np.array([labels[0] if labels else 0 for labels in found])[codes[rows]]
        return self._agree(rows, columns)

    @cached_property
    def _labelled(self) -> Array:
        return np.asarray(~np.isnan(self._Y).all(axis=1))

    def _agree(self, rows: Array, columns: Array) -> bool:
        """Whether a feature names one of its row's labels too often. Votes often miss the truth."""
        if not len(rows):
            return False
        agreement = np.mean(self._Y[rows, columns] == 1)
        # With two classes, any telling 0/1 feature would pass the lower bar.
        lenient = self._options.has_votes and len(np.unique(columns)) == self._Y.shape[1] > 2
        if not lenient and agreement < 0.95:
            return False
        chance = (self._Y[rows] == 1).mean(axis=0)[columns].mean()
        return bool(chance <= 0.9 and (not lenient or agreement >= chance + 0.4 * (1 - chance)))

    def _places_of(self, values: Array) -> list[list[int]]:
        """For each value, the places among the labels of the names in it; -1 for another name."""
        texts = values.tolist()
        if values.dtype != object:
            texts = [whole(str(number)) if number == number else "" for number in texts]
        try:
            cells = read_cells(texts, self._options.notation, None, Place)
        except ValueError:
            return []
        return [[self._places.get(fold(n), -1) for n in names or ()] for names in cells.members]


def check_runs(Y: Array, notes: Notes) -> None:
    """Neighbouring rows with one candidate set are often cuts of one recording or document."""
    if len(Y) < _FEWEST_ROWS:
        return
    present = Y == 1
    # A table that is merely sorted by class repeats single labels, but not ambiguous sets.
    ambiguous = np.einsum("ij->i", present[1:], dtype=np.int32) > 1
    if ambiguous.sum() < _FEWEST_ROWS / 2:
        return
    packed = np.ascontiguousarray(np.packbits(present, axis=1))
    sets = packed.view(f"V{packed.shape[1]}").ravel()
    repeated = sets[1:] == sets[:-1]
    if (least := min(repeats := repeated.mean(), repeated[ambiguous].mean())) <= 0.55:
        return
    chance = np.sum((np.unique(sets, return_counts=True)[1] / len(sets)) ** 2)
    if least > 0.55 + 0.45 * chance:
        notes.warn(
            f"{repeats:.0%} of rows have the same labels as the row above. If such runs come from "
            "one source, name it with --group, or cross-validation will be too optimistic."
        )


def _counts_rows(cells: Array) -> bool:
    # The first rows rule out nearly every column.
    return len(cells) >= _FEWEST_ROWS and all(
        _distinct_counts(part, len(cells)) for part in (cells[:_FEWEST_ROWS], cells)
    )


def _distinct_counts(cells: Array, n_rows: int) -> bool:
    """Whether these are different whole numbers, which as a whole column span the rows."""
    if cells.dtype == object:
        if not all(text.isdecimal() and len(text) < 19 for text in cells):
            return False
        values = np.array([int(text) for text in cells])
    elif ((cells >= 0) & (cells < 1e16) & (cells == np.floor(cells))).all():
        values = cells
    else:
        return False
    spans = len(cells) < n_rows or np.ptp(values) == n_rows - 1
    return bool(spans and len(pd.unique(cells)) == len(cells))
