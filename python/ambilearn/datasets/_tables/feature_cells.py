"""A table's feature columns: numbers as people write them, and categories."""

import re
from collections import Counter
from contextlib import suppress
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..._blocks.rows import row_blocks
from ..._utils.types import Array, Indices, MatrixLike
from .._names import fold, spellings, tidy
from .._notes import Notes, quoted
from .._options import Options
from .cost import check_cost, table_cost
from .decimal_mark import decimal_mark
from .grid import Grid
from .media_cells import IMAGE_NAME, notice_media

BLANKS = {"", "?", "-", ".", "na", "n/a", "nan", "null", "none", "<na>"} | {
    f"#{error}" for error in ("n/a", "div/0!", "value!", "ref!", "num!", "name?", "null!")
}
# These may also be categories, so they are blank only among numbers, and with a warning.
_WORDS_FOR_BLANK = {
    "unknown",
    "unk",
    "missing",
    "not available",
    "n.a.",
    "tbd",
    "--",
    "\u2013",
    "\u2014",
}
_BOOLEANS = {"true": 1.0, "false": 0.0}
_NOT_PLAIN = re.compile(r"_|^0[0-9]+$", re.MULTILINE)  # float() takes 1_2 and 007 for numbers
_CODE = re.compile(r"0[0-9]+")
# Digits dressed with a currency, a percent sign, brackets or separators.
_DRESSED = re.compile(r"[-+($€£¥ ]*+[0-9][0-9.,' ]*+[-%)$€£¥ ]*+")
_VECTOR = re.compile(r"\[[-+0-9.eE, ]++\]")
_WITH_UNIT = re.compile(r"[-+]?[0-9][0-9.,]*+ ?([^\W\d]{1,5})")


class _Distinct(NamedTuple):
    """A column of text, so that each different cell is looked at once."""

    codes: Indices
    texts: Array
    counts: Indices

    @classmethod
    def of(cls, cells: Array) -> "_Distinct":
        codes, texts = pd.factorize(cells)
        return cls(codes, texts, np.bincount(codes))


def read_features(
    grid: Grid, columns: list[int], media: dict[int, Array], options: Options, notes: Notes
) -> MatrixLike:
    """Return a float64 matrix, or a DataFrame if there are categories or `media` columns."""
    if not columns:
        return pd.DataFrame(index=range(len(grid.numbers)))
    names = options.like.feature_names if options.like else [grid.header.names[c] for c in columns]
    known = options.like.categories if options.like else {}
    declared = set(grid.header.many(options.categorical, "categorical"))
    declared |= {column for column, name in zip(columns, names, strict=True) if name in known}
    if not options.like:
        declared |= grid.categories | {c for c in grid.strings if _are_codes(grid.columns[c])}
    grid = grid.with_texts(sorted(declared.intersection(columns)))
    others = [column for column in columns if column not in declared and column not in media]
    decimal = decimal_mark(grid, others, options, notes)
    if grid.decimal != decimal:
        grid = grid.with_texts([column for column in others if column in grid.samples])
    if decimal not in (".", ",") or decimal == options.thousands:
        raise ValueError("--decimal must be '.' or ',', and differ from --thousands.")
    if decimal == ",":
        notes.say("Numbers have a decimal comma.")
    values, categorical = [], []
    for column, name in zip(columns, names, strict=True):
        if column in media:
            values.append(media[column])
            continue
        numbers = None if column in declared else _plain_numbers(grid, column, decimal)
        if numbers is None:
            cells = _Distinct.of(grid.columns[column])
            if column not in declared:
                numbers = _written_numbers(cells, grid, column, decimal, options, notes)
        if numbers is not None:
            if (infinite := np.isinf(numbers)).any():
                raise ValueError(
                    f"{grid.place(int(infinite.argmax()), column)} is infinite. Correct it or "
                    "empty it."
                )
            if column in grid.strings and not options.like:
                notes.warn(f"{name!r} holds text, which is read as numbers; see --categorical.")
            values.append(numbers)
            continue
        texts = _categories(cells, known.get(name, []), options)
        values.append(texts[cells.codes])
        categorical.append(name)
        check_cost(table_cost(n_columns=10 * len(categorical)))  # they are slower than numbers
        filled = pd.notna(texts)
        distinct, n_filled = list(dict.fromkeys(texts[filled])), int(cells.counts[filled].sum())
        if not options.like and column not in declared:
            _refuse_vectors(distinct, n_filled, name)
            notice_media(distinct, n_filled, name, notes)
            refuse_identifier(distinct, n_filled, name)
        if name in known and (new := set(distinct).difference(known[name])):
            notes.warn(f"{name!r} has new categories, which count as none: {quoted(sorted(new))}.")
    if not categorical and not media:
        return _side_by_side(values)
    if categorical and not options.like:
        notes.warn(
            f"Features that are categories: {quoted(categorical)}. TableEncoder gives each "
            "category a 0/1 column."
        )
    # One block for each type: pandas is slow to build a wide frame column by column.
    kinds = pd.Series([column.dtype.name for column in values])
    blocks = [
        pd.DataFrame(np.array([values[p] for p in places]).T, None, places, str(kind), copy=False)
        for kind, places in kinds.groupby(kinds).indices.items()
    ]
    return pd.concat(blocks, axis=1).sort_index(axis=1).set_axis(names, axis=1)


def _side_by_side(columns: list[Array]) -> Array:
    """`np.column_stack`, in runs of rows that stay in the cache."""
    matrix = np.empty((len(columns[0]), len(columns)))
    for rows in row_blocks(len(matrix)):
        matrix[rows] = np.array([column[rows] for column in columns]).T
    return matrix


def _are_codes(cells: Array) -> bool:
    """Digits that a typed source stores as text, such as postal codes, are meant as text."""
    return bool("".join(cells).isdecimal())


def _plain_numbers(grid: Grid, column: int, decimal: str) -> Array | None:
    cells = grid.columns[column]
    if grid.holds_numbers(column):
        return cells
    if decimal == ".":
        with suppress(ValueError):
            numbers = cells.astype(np.float64)
            return None if _NOT_PLAIN.search("\n".join(cells)) else numbers
    return None


def _written_numbers(
    cells: _Distinct, grid: Grid, column: int, decimal: str, options: Options, notes: Notes
) -> Array | None:
    """The column as numbers, or None if it holds categories."""
    codes, texts, counts = cells
    if not options.like and any(map(_CODE.fullmatch, texts)):
        return None
    parsed = [_number(text, decimal, options.thousands) for text in texts]
    numbers = np.array(parsed, dtype=np.float64)
    n_numbers = int(counts[~np.isnan(numbers)].sum())
    wrong = np.array([number is None for number in parsed])
    words = [t for t in texts[wrong] if fold(t) in _WORDS_FOR_BLANK]
    if len(words) == wrong.sum() and words and (options.like or n_numbers):
        notes.warn(
            f"In {grid.header.names[column]!r}, {quoted(words)} is read as a blank among the "
            "numbers. If it is a category, pass the column to --categorical."
        )
    elif wrong.any():
        if not options.like and not _meant_as_numbers(texts[wrong], counts[wrong], n_numbers):
            return None
        row = next(r for r in np.flatnonzero(wrong[codes]) if texts[codes[r]] not in words)
        raise ValueError(_not_a_number(grid, int(row), column, decimal, options))
    return numbers[codes]


def _number(text: str, decimal: str, thousands: str | None) -> float | None:
    text = fold(text).replace("\u2212", "-")
    if text in BLANKS or text in _BOOLEANS:
        return _BOOLEANS.get(text, np.nan)
    if thousands and (mark := tidy(thousands) or " ") in text:
        whole, point, fraction = text.partition(decimal)
        if any(len(group) != 3 for group in whole.split(mark)[1:]):
            return None
        text = whole.replace(mark, "") + point + fraction
    if "_" in text or (decimal == "," and "." in text):
        return None
    try:
        return float(text.replace(decimal, "."))
    except ValueError:
        return None


def _meant_as_numbers(others: Array, counts: Indices, n_numbers: int) -> bool:
    """Whether a column is mostly numbers, counting those such as 1,234.5 or 45% or 3 kg."""
    texts: Counter[str] = Counter()
    units: Counter[str] = Counter()
    for text, count in zip(others.tolist(), counts.tolist(), strict=True):
        texts[text := tidy(text)] += count
        if (match := _WITH_UNIT.fullmatch(text)) and not IMAGE_NAME.search(text):
            units[match[1]] += count
    measured = max(units.values(), default=0) if len(texts) > len(units) + 2 else 0
    dressed = measured + sum(count for text, count in texts.items() if _DRESSED.fullmatch(text))
    return n_numbers + dressed > int(counts.sum()) - dressed


def _not_a_number(grid: Grid, row: int, column: int, decimal: str, options: Options) -> str:
    text = grid.columns[column][row]
    problem = f"{grid.place(row, column)} has {quoted([text])}, which is not a plain number"
    if re.fullmatch(r"[-+]?[0-9.,' ]+", tidy(text)):
        return f"{problem} with the decimal mark {decimal!r}. Give --decimal or --thousands."
    if options.like:
        return f"{problem}, as in the training data. Correct it or leave it blank."
    return (
        f"{problem}. Correct it or leave it blank, or pass the column to --categorical or --ignore."
    )


def _categories(cells: _Distinct, known: list[str], options: Options) -> Array:
    """The category of each distinct cell, or None."""
    texts = [tidy(cell) for cell in cells.texts]
    counts: Counter[str] = Counter()
    for text, count in zip(texts, cells.counts.tolist(), strict=True):
        counts[text] += count
    spelt = {} if options.match_case else spellings(counts, known)
    return np.array([spelt.get(text, text) or None for text in texts], dtype=object)


def refuse_identifier(distinct: list[str], n_filled: int, name: str) -> None:
    if len(distinct) >= max(5, 0.9 * n_filled):
        raise ValueError(
            f"Column {name!r} has {len(distinct)} different texts in {n_filled} rows, such as "
            f"{quoted(distinct[:1])}, so it names rows and cannot be a feature. Pass it to --id or "
            "--ignore."
        )


def _refuse_vectors(distinct: list[str], n_filled: int, name: str) -> None:
    """Lists of numbers, such as embeddings. A few that repeat, such as [0, 5], are categories."""
    if len(distinct) >= max(5, 0.9 * n_filled) and all(map(_VECTOR.fullmatch, distinct)):
        raise ValueError(
            f"Column {name!r} holds lists of numbers, such as {quoted(distinct[:1])}. Give each "
            "number a column of its own, or pass the column to --ignore."
        )
