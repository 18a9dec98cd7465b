"""A table's feature columns: numbers, categories, texts and images."""

import re
from collections import Counter
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from ..._labels.notes import Notes, quoted
from ..._labels.spelling import spellings, tidy
from ..._utils.note import Note, refusal
from ..._utils.types import Array, Floats, Indices
from .._files import check_cost, table_cost
from .._matrices import in_blocks, warn_of_blanks
from .._options import Options
from .._schema import TableSchema
from .column import Column
from .grid import Grid
from .media import image_paths, notice_media
from .numbers import find_decimal, plain_numbers, seems_plain, written_numbers
from .roles import Roles

_VECTOR = re.compile(r"\[[-+0-9.eE, ]++\]")


def read_features(
    grid: Grid, roles: Roles, schema: TableSchema, options: Options, notes: Notes
) -> tuple[Floats | pd.DataFrame, TableSchema]:
    """Return a matrix, or a DataFrame if some are no numbers; and `schema` with the features."""
    like, columns = options.like, roles.features
    values = {column: grid.column(column).texts for column in roles.text}
    if roles.image is not None:
        values[roles.image] = image_paths(grid, roles.image)
    if not values and not like:
        kind = Note("no-media", "a table without {--text} or {--image}")
        options.refuse(kind, "embedding")
    if not columns:
        return pd.DataFrame(index=range(len(grid))), schema
    names = like.feature_names if like else [grid.header.names[column] for column in columns]
    name_of, known = dict(zip(columns, names, strict=True)), like.categories if like else {}
    plain = [column for column in columns if column not in values]
    declared = set(grid.header.many(options.categorical, "categorical"))
    declared |= {c for c in plain if (name_of[c] in known if like else _are_codes(grid.column(c)))}
    others = [column for column in plain if column not in declared]
    decimal, found = _decimal_mark(grid, others, options, notes)
    matrix, numbers = _plain_columns(grid, others, decimal, may_hold_codes=not like)
    categories = {}
    for column, name in ((column, name_of[column]) for column in plain):
        is_open = column not in numbers and column not in declared
        if is_open and (own := written_numbers(grid, column, decimal, options, notes)) is not None:
            matrix, numbers[column] = None, own
        if column not in numbers:
            values[column], categories[name] = _read_categories(
                grid.column(column), name, options, notes, guessed=column not in declared
            )
            check_cost(table_cost(n_columns=10 * len(categories)))  # they are slower than numbers
        elif grid.column(column).declared == "string" and not like:
            template = "{name!r} holds text, which is read as numbers; see {--categorical}."
            notes.warn("text-as-numbers", template, name=name)
    numeric = [column for column in columns if column in numbers]
    if matrix is None:
        matrix = np.column_stack([np.zeros((len(grid), 0)), *map(numbers.__getitem__, numeric)])
    blanks = dict(zip(numeric, _count_blanks(matrix, grid, numeric), strict=True))
    blanks |= {c: grid.column(c).blank.sum() for c in plain if c not in numbers}
    if categories and not like:
        template = (
            "Features that are categories: {names}. TableEncoder gives each category a 0/1 column."
        )
        notes.warn("categories", template, names=quoted(categories))
    schema = replace(
        schema,
        feature_names=names,
        text=[name_of[column] for column in roles.text],
        categories=categories | known,
        image=None if roles.image is None else name_of[roles.image],
        embedding=like.embedding if like else options.embedding,
        found_decimal=found,
    )
    has_blanks = warn_of_blanks(np.array([blanks.get(c, 0) for c in columns]), names, notes)
    if not values and not has_blanks:
        return matrix, schema
    # One block for each type: pandas is slow to build a wide frame column by column.
    objects = np.array(list(values.values()), object).reshape(-1, len(grid)).T
    blocks = [
        pd.DataFrame(matrix, columns=numeric, copy=False),
        pd.DataFrame(objects, columns=list(values), dtype=object, copy=False),
    ]
    frame = pd.concat([block for block in blocks if block.size], axis=1)
    return frame[columns].set_axis(names, axis=1), schema


def _plain_columns(
    grid: Grid, columns: list[int], decimal: str, *, may_hold_codes: bool
) -> tuple[Floats | None, dict[int, Floats]]:
    """The columns that need no look at single cells; and their matrix, if one pass made it."""
    cells = {column: grid.column(column) for column in columns}
    likely = [column for column in columns if seems_plain(cells[column], decimal)]
    convert = partial(plain_numbers, decimal=decimal, may_hold_codes=may_hold_codes)
    of_one_kind = len({cells[column].holds_numbers for column in likely}) == 1
    if of_one_kind and (matrix := convert([cells[column] for column in likely])) is not None:
        return matrix, dict(zip(likely, matrix.T, strict=True))
    found = {column: convert([cells[column]]) for column in likely}
    return None, {column: own[:, 0] for column, own in found.items() if own is not None}


def _are_codes(column: Column) -> bool:
    """Digits that a typed source stores as text, such as postal codes, are meant as text."""
    if column.declared != "string":
        return column.declared == "categorical"
    return bool(pc.all(pc.utf8_is_decimal(column.text.filter(~column.blank))).as_py())


def _decimal_mark(
    grid: Grid, columns: list[int], options: Options, notes: Notes
) -> tuple[str, str | None]:
    """The mark to use, and the one that was found from the cells."""
    given, found = options.decimal or {".": ",", ",": "."}.get(options.thousands or ""), None
    if grid.sep and not given:
        found = find_decimal(list(map(grid.column, columns)), grid.sep, options, notes)
    decimal = given or found or "."
    if decimal not in (".", ",") or decimal == options.thousands:
        template = "{--decimal} must be '.' or ',', and differ from {--thousands}."
        raise refusal("bad-decimal", template)
    if decimal == ",":
        notes.say("decimal-comma", "Numbers have a decimal comma.")
    return decimal, found


def _count_blanks(matrix: Floats, grid: Grid, columns: list[int]) -> Indices:
    """Infinity is refused."""

    def count(rows: slice) -> Indices:
        cells = np.flatnonzero(~np.isfinite(matrix[rows]))
        if np.isinf(matrix[rows].take(cells)).any():
            column, row = np.argwhere(np.isinf(matrix.T))[0].tolist()
            template = "{place} is infinite. Correct it or empty it."
            raise refusal("infinite", template, grid.place(row, columns[column]))
        return np.bincount(cells % max(len(columns), 1), minlength=len(columns))

    return np.asarray(np.sum(in_blocks(count, *matrix.shape), axis=0))


def _read_categories(
    column: Column, name: str, options: Options, notes: Notes, *, guessed: bool
) -> tuple[Array, list[str]]:
    """Each row's category or None, and the sorted categories."""
    known = options.like.categories.get(name) if options.like else None
    texts, counts = list(map(tidy, column.distinct.texts)), Counter[str]()
    for text, count in zip(texts, column.distinct.counts.tolist(), strict=True):
        counts[text] += count
    spelt = {} if options.match_case else spellings(counts, known or [])
    categories = [spelt.get(text, text) or None for text in texts]
    distinct, n_filled = list(dict.fromkeys(filter(None, categories))), len(column) - counts[""]
    if guessed and not options.like:
        _refuse_vectors(distinct, n_filled, name)
        notice_media(distinct, n_filled, name, notes)
        refuse_identifier(distinct, n_filled, name)
    if known is not None and (new := set(distinct).difference(known)):
        template = "{name!r} has new categories, which count as none: {new}."
        notes.warn("new-categories", template, name=name, new=quoted(sorted(new)))
    return np.array(categories, dtype=object)[column.distinct.codes], sorted(distinct)


def refuse_identifier(distinct: list[str], n_filled: int, name: str) -> None:
    if len(distinct) >= max(5, 0.9 * n_filled):
        raise refusal(
            "names-rows",
            "Column {name!r} has {count} different texts in {n_rows} rows, such as {first}, so "
            "it names rows and cannot be a feature. Pass it to {--id} or {--ignore}.",
            name=name,
            count=len(distinct),
            n_rows=n_filled,
            first=quoted(distinct[:1]),
        )


def _refuse_vectors(distinct: list[str], n_filled: int, name: str) -> None:
    """Lists of numbers, such as embeddings. A few that repeat, such as [0, 5], are categories."""
    if len(distinct) >= max(5, 0.9 * n_filled) and all(map(_VECTOR.fullmatch, distinct)):
        raise refusal(
            "vectors",
            "Column {name!r} holds lists of numbers, such as {first}. Give each number a "
            "column of its own, or pass the column to {--ignore}.",
            name=name,
            first=quoted(distinct[:1]),
        )
