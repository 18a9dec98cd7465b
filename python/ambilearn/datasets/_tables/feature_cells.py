"""A table's feature columns: numbers as people write them, and categories."""

import re
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from itertools import filterfalse

import numpy as np
import pandas as pd

from ..._utils.types import Array, MatrixLike
from .._names import fold, spellings, tidy
from .._notes import Notes, quoted
from .._options import Options
from .cost import check_cost, table_cost
from .grid import Grid
from .media_cells import IMAGE_NAME, notice_media

_BLANKS = {"", "?", "-", ".", "na", "n/a", "nan", "null", "none", "<na>"} | {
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
_FRACTION = {mark: re.compile(rf"[-+]?[0-9]*[{mark}][0-9]+(?:[eE][-+]?[0-9]+)?") for mark in ".,"}
_GROUPED = re.compile(r"[-+]?[1-9][0-9]{0,2}[.,][0-9]{3}")
# Digits dressed with a currency, a percent sign, brackets or separators.
_DRESSED = re.compile(r"[-+($€£¥ ]*+[0-9][0-9.,' ]*+[-%)$€£¥ ]*+")
_VECTOR = re.compile(r"\[[-+0-9.eE, ]++\]")
_WITH_UNIT = re.compile(r"[-+]?[0-9][0-9.,]*+ ?([^\W\d]{1,5})")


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
    grid = _with_texts(grid, sorted(declared.intersection(columns)))
    others = [column for column in columns if column not in declared and column not in media]
    sample = _sample(grid, others)
    if grid.sep == ";" and not any(_fractions(sample, mark, sure=True) for mark in ".,"):
        grid = _with_texts(
            grid, [c for c in others if grid.holds_numbers(c) and _has_fraction(grid.columns[c])]
        )
    decimal = options.decimal or _decimal_mark(grid, others, options, notes)
    if grid.decimal not in (None, decimal):
        grid = _with_texts(grid, others)
    if decimal not in (".", ",") or decimal == options.thousands:
        raise ValueError("--decimal must be '.' or ',', and differ from --thousands.")
    if decimal == ",":
        notes.say("Numbers have a decimal comma.")
    values, categorical = [], []
    for column, name in zip(columns, names, strict=True):
        if column in media:
            values.append(media[column])
            continue
        numbers = None if column in declared else _numbers(grid, column, decimal, options, notes)
        if numbers is not None:
            if column in grid.strings and not options.like:
                notes.warn(f"{name!r} holds text, which is read as numbers; see --categorical.")
            values.append(numbers)
            continue
        values.append(_categories(grid.columns[column], known.get(name, []), options))
        categorical.append(name)
        check_cost(table_cost(n_columns=10 * len(categorical)))  # they are slower than numbers
        if not options.like and column not in declared:
            _refuse_vectors(values[-1], name)
            notice_media(values[-1], name, notes)
            refuse_identifier(values[-1], name)
        if name in known and (new := set(values[-1]) - {None, *known[name]}):
            notes.warn(f"{name!r} has new categories, which count as none: {quoted(sorted(new))}.")
    if not categorical and not media:
        return np.column_stack(values)
    if categorical and not options.like:
        notes.warn(
            f"Features that are categories: {quoted(categorical)}. TableEncoder gives each "
            "category a 0/1 column."
        )
    # One block for each type: pandas is slow to build a wide frame column by column.
    kinds = pd.Series([column.dtype.name for column in values])
    blocks = [
        pd.DataFrame(np.column_stack([values[p] for p in places]), columns=places, dtype=str(kind))
        for kind, places in kinds.groupby(kinds).indices.items()
    ]
    return pd.concat(blocks, axis=1).sort_index(axis=1).set_axis(names, axis=1)


def _with_texts(grid: Grid, columns: list[int]) -> Grid:
    texts = dict(zip(columns, grid.texts(columns), strict=True))
    return replace(grid, columns=[texts.get(c, cells) for c, cells in enumerate(grid.columns)])


def _sample(grid: Grid, columns: list[int]) -> list[str]:
    """Some of the text of the numbers that have been parsed already."""
    return [cell for c in columns if grid.holds_numbers(c) for cell in grid.samples.get(c, ())]


def _are_codes(cells: Array) -> bool:
    """Digits that a typed source stores as text, such as postal codes, are meant as text."""
    return bool("".join(cells).isdecimal())


def _has_fraction(numbers: Array) -> bool:
    return bool((numbers > np.floor(numbers)).any())


def _fractions(cells: Iterable[str], mark: str, *, sure: bool = False) -> list[str]:
    found = filter(_FRACTION[mark].fullmatch, cells)
    return list(filterfalse(_GROUPED.fullmatch, found) if sure else found)


def _decimal_mark(grid: Grid, columns: list[int], options: Options, notes: Notes) -> str:
    if options.thousands in (".", ","):
        return "." if options.thousands == "," else ","
    texts = [grid.columns[column] for column in columns if not grid.holds_numbers(column)]
    cells = [*(np.column_stack(texts).ravel().tolist() if texts else ()), *_sample(grid, columns)]
    if grid.sep is None or (grid.sep != ";" and "," not in "".join(cells)):
        return "."
    points, commas = (_fractions(cells, mark) for mark in ".,")
    # 1,234 proves nothing, except that semicolons are used where the comma is the decimal mark.
    sure_points = len(_fractions(points, ".", sure=True))
    sure_commas = len(_fractions(commas, ",", sure=True))
    if sure_points or sure_commas:
        return "," if sure_commas > sure_points else "."
    mark = "," if grid.sep == ";" and commas and not points else "."
    if grid.sep == ";" and (doubtful := commas if mark == "," else points):
        notes.warn(
            f"In numbers such as {doubtful[0]}, {mark!r} is read as the decimal mark. If it "
            f"separates thousands, pass --thousands {mark!r}."
        )
    return mark


def _numbers(grid: Grid, column: int, decimal: str, options: Options, notes: Notes) -> Array | None:
    """The column as numbers, or None if it holds categories."""
    cells = grid.columns[column]
    numbers = cells if grid.holds_numbers(column) else None
    if numbers is None and decimal == "." and not _NOT_PLAIN.search("\n".join(cells)):
        with suppress(ValueError):
            numbers = cells.astype(np.float64)
    if numbers is None:
        codes, texts = pd.factorize(cells)
        if not options.like and any(map(_CODE.fullmatch, texts)):
            return None
        parsed = [_number(text, decimal, options.thousands) for text in texts]
        numbers = np.array(parsed, dtype=np.float64)[codes]
        wrong = np.array([number is None for number in parsed])
        words = [t for t in texts[wrong] if fold(t) in _WORDS_FOR_BLANK]
        if len(words) == wrong.sum() and words and (options.like or not np.isnan(numbers).all()):
            notes.warn(
                f"In {grid.header.names[column]!r}, {quoted(words)} is read as a blank among the "
                "numbers. If it is a category, pass the column to --categorical."
            )
        elif wrong.any():
            rows = wrong[codes]
            if not options.like and not _meant_as_numbers(cells[rows], np.sum(~np.isnan(numbers))):
                return None
            row = next(r for r in np.flatnonzero(rows) if cells[r] not in words)
            raise ValueError(_not_a_number(grid, int(row), column, decimal, options))
    if (infinite := np.isinf(numbers)).any():
        raise ValueError(
            f"{grid.place(int(infinite.argmax()), column)} is infinite. Correct it or empty it."
        )
    return numbers


def _number(text: str, decimal: str, thousands: str | None) -> float | None:
    text = fold(text).replace("\u2212", "-")
    if text in _BLANKS or text in _BOOLEANS:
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


def _meant_as_numbers(others: Array, n_numbers: int) -> bool:
    """Whether a column is mostly numbers, counting those such as 1,234.5 or 45% or 3 kg."""
    texts: Counter[str] = Counter()
    units: Counter[str] = Counter()
    for text, count in Counter(others.tolist()).items():
        texts[text := tidy(text)] += count
        if (match := _WITH_UNIT.fullmatch(text)) and not IMAGE_NAME.search(text):
            units[match[1]] += count
    measured = max(units.values(), default=0) if len(texts) > len(units) + 2 else 0
    dressed = measured + sum(count for text, count in texts.items() if _DRESSED.fullmatch(text))
    return n_numbers + dressed > len(others) - dressed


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


def _categories(cells: Array, known: list[str], options: Options) -> Array:
    codes, distinct = pd.factorize(cells)
    texts = np.array([tidy(cell) for cell in distinct], dtype=object)
    spelt = {} if options.match_case else spellings(texts[codes].tolist(), known)
    return np.array([spelt.get(text, text) or None for text in texts], dtype=object)[codes]


def refuse_identifier(values: Array, name: str) -> None:
    filled = values[pd.notna(values)]
    distinct = len(set(filled))
    if distinct >= 5 and distinct >= 0.9 * len(filled):
        raise ValueError(
            f"Column {name!r} has {distinct} different texts in {len(filled)} rows, such as "
            f"{quoted(filled[:1])}, so it names rows and cannot be a feature. Pass it to --id or "
            "--ignore."
        )


def _refuse_vectors(values: Array, name: str) -> None:
    """Lists of numbers, such as embeddings. A few that repeat, such as [0, 5], are categories."""
    filled = values[pd.notna(values)]
    if all(map(_VECTOR.fullmatch, filled)) and len(set(filled)) >= max(5, 0.9 * len(filled)):
        raise ValueError(
            f"Column {name!r} holds lists of numbers, such as {quoted(filled[:1])}. Give each "
            "number a column of its own, or pass the column to --ignore."
        )
