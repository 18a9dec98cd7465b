"""A long CSV file, whose rows are read by the core.

Titles, totals and footnotes stand at the ends, so the layout is found from the two ends, as in a
short file. If anything is irregular the result is None, and the careful reader takes the whole
file and names the fault. Otherwise both lead to the same data set, with the same messages.
"""

import io
from dataclasses import replace

import numpy as np

from ..._labels.cells import as_typed
from ..._utils.types import Array
from ...ops._delimited import FRACTIONS, NUMBERS, SKIPPED, TEXTS, DelimitedText, cut_pieces
from .._names import column_key
from .._notes import Notes
from .._options import Options
from .cells import read_delimited
from .decimal_mark import likely_mark
from .feature_cells import BLANKS
from .grid import Grid
from .layout import SEARCHED_ROWS, find_grid

_HEAD_CHARACTERS = 140_000  # more than the search for the separator looks at
_END_LINES = 40
_SAMPLE_ROWS = 60
_MOST_QUOTED_LINES = 200


def read_long_text(text: str, options: Options, as_text: set[str], notes: Notes) -> Grid | None:
    """Columns whose keys are in `as_text` are known not to be features."""
    start, stop = _end_of_head(text), _start_of_tail(text)
    if stop - start < _HEAD_CHARACTERS:
        return None
    own = Notes()
    try:
        grid = _read(text, start, stop, options, as_text, own)
    except ValueError:
        return None
    for line in own.lines if grid else ():
        (notes.warn if line in own.warnings else notes.say)(line)
    return grid


def _end_of_head(text: str) -> int:
    """The start of a line that seems to be outside quotes."""
    cut = quotes = 0
    for _ in range(_END_LINES):
        cut = text.find("\n", cut) + 1 or len(text)
    at, cut = 0, max(cut, _HEAD_CHARACTERS)
    for _ in range(_MOST_QUOTED_LINES):
        cut = text.find("\n", cut) + 1 or len(text)
        at, quotes = cut, quotes + text.count('"', at, cut)
        if quotes % 2 == 0:
            break
    return cut


def _start_of_tail(text: str) -> int:
    cut, quotes = len(text), 0
    for line in range(_END_LINES + _MOST_QUOTED_LINES):
        at, cut = cut, text.rfind("\n", 0, max(cut - 1, 0)) + 1
        quotes += text.count('"', cut, at)
        if line >= _END_LINES and quotes % 2 == 0 and text[cut:at].strip():
            break
    return cut


def _read(
    text: str, start: int, stop: int, options: Options, as_text: set[str], notes: Notes
) -> Grid | None:
    head, tail = (io.StringIO(end, newline="").readlines() for end in (text[:start], text[stop:]))
    middle = cut_pieces(text, start, stop)
    hidden = sum(piece.n_lines for piece in middle)
    cells = read_delimited(text[:start] + text[stop:], options, notes)
    if notes.warnings or np.searchsorted(cells.numbers, len(head)) <= SEARCHED_ROWS:
        return None
    cells.numbers[:] = [number + hidden * (number > len(head)) for number in cells.numbers]
    sizes = list(map(len, cells.rows))  # before `find_grid` trims the rows
    ends = find_grid(cells, options, notes)
    sep, width, known = ends.sep, len(ends.columns), np.array(ends.numbers)
    top, last = int(np.searchsorted(known, len(head) + 1)), cells.numbers.index(known[-1])
    if not (sep and sep.isascii() and 0 < top < len(known) - 1 and len(cells.rows[last]) == width):
        return None
    samples = [column[: min(top, _SAMPLE_ROWS)] for column in ends.columns]
    kinds = np.full(sizes[last], TEXTS)  # any cells past the named columns must be empty
    numeric = [c for c, name in enumerate(ends.header.names) if column_key(name) not in as_text]
    decimal = likely_mark([samples[column] for column in numeric], sep, options)
    if not _may_stand_in_numbers(options, decimal):
        kinds[numeric] = NUMBERS

    first, footer = sum(map(len, head[: known[0] - 1])), cells.numbers[last + 1 :]
    end = stop + sum(map(len, tail[: footer[0] - 1 - len(head) - hidden])) if footer else len(text)
    opening = DelimitedText(text, cut_pieces(text, first, start), sep, decimal, BLANKS)
    rows = replace(opening, pieces=[*opening.pieces, *middle, *cut_pieces(text, stop, end)])

    def spell(columns: list[int]) -> list[Array]:
        found = rows.read(np.where(np.isin(np.arange(len(kinds)), columns), TEXTS, SKIPPED))
        assert found is not None  # the same rows have been read before
        return [found.cells[column] for column in columns]

    # Most columns of text show themselves in the head, which spares a second pass for them.
    trial = opening.read(kinds)
    if not (found := trial and rows.read(np.where(trial.kinds == SKIPPED, TEXTS, kinds))):
        return None
    numbers, columns = known[0] + found.lines, found.cells
    # Only its text tells whether a column of blanks is empty.
    if late := [c for c in numeric if c not in columns or _all_nan(columns[c])]:
        columns.update(zip(late, spell(late), strict=True))
    # The ends must have been cut between rows. Row names with no header need a filled last column.
    if (
        not np.array_equal(np.r_[numbers[:top], numbers[top - len(known) :]], known)
        or any(any(columns[column]) for column in range(width, len(kinds)))
        or (width - 1 in sizes and ends.has_header and not all(spell([len(kinds) - 1])[0]))
    ):
        return None
    return replace(
        ends,
        columns=[columns[column] for column in range(width)],
        numbers=numbers,
        spell=spell,
        decimal=decimal,
        samples={c: samples[c] for c in np.flatnonzero(found.kinds == FRACTIONS).tolist()},
    )


def _may_stand_in_numbers(options: Options, decimal: str) -> bool:
    """Whether a cell that looks like a number or a blank could hold the user's own separators."""
    separator = as_typed(options.label_separator)
    marks = filter(None, (separator, options.thousands))
    in_blanks = options.labels is None and any(separator.lower() in blank for blank in BLANKS)
    return in_blanks or any(set(mark) <= {decimal, *"0123456789+-eE"} for mark in marks)


def _all_nan(cells: Array) -> bool:
    return bool(cells.dtype != object and np.isnan(cells[0]) and np.isnan(cells).all())
