"""A table's feature columns: numbers, categories, texts and images."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from ..._labels.notes import Notes, quoted
from ..._utils.note import Note, Option, refusal
from ..._utils.types import Floats, Indices
from ...ops._jobs import in_blocks
from .._files import check_cost, table_cost
from .._matrices import warn_of_blanks
from .._options import Options
from .._schema import TableSchema
from .categories import read_categories
from .column import Column
from .grid import Grid
from .image_paths import image_paths
from .numbers import find_decimal, plain_columns, written_numbers
from .roles import Roles

_TOO_VARIED = ("names-rows", "unmarked-media", "vectors")  # the refusals of `read_categories`


def read_features(
    grid: Grid, roles: Roles, schema: TableSchema, options: Options, notes: Notes
) -> tuple[Floats | pd.DataFrame, TableSchema]:
    """Return a matrix, or a DataFrame if some are no numbers; and `schema` with the features."""
    like, columns = options.like, roles.features
    values = {column: grid.column(column).texts for column in roles.text}
    if roles.image is not None:
        values[roles.image] = image_paths(grid, roles.image, options.image_folder, notes)
    if not values and not like:
        kind = Note("no-media", "a table without {--text} or {--image}")
        options.refuse(kind, "embedding", "prompt")
    if not columns:
        return pd.DataFrame(index=range(len(grid))), schema
    names = like.feature_names if like else [grid.header.names[column] for column in columns]
    name_of, known = dict(zip(columns, names, strict=True)), like.categories if like else {}
    plain = [column for column in columns if column not in values]
    declared = set(grid.header.many(options.categorical, "categorical"))
    declared |= {c for c in plain if (name_of[c] in known if like else _are_codes(grid.column(c)))}
    others = [column for column in plain if column not in declared]
    decimal, found = _decimal_mark(grid, others, options, notes)
    cells = {column: grid.column(column) for column in others}
    matrix, numbers = plain_columns(cells, decimal, may_hold_codes=not like)
    categories, blanks, unusable = {}, {}, {}
    for column, name in ((column, name_of[column]) for column in plain):
        is_open = column not in numbers and column not in declared
        if is_open and (own := written_numbers(grid, column, decimal, options, notes)) is not None:
            matrix, numbers[column] = None, own
        if column not in numbers:
            try:
                values[column], categories[name], blanks[column] = read_categories(
                    grid.column(column), name, options, notes, guessed=column not in declared
                )
            except ValueError as error:
                unusable[name] = error
            check_cost(table_cost(n_columns=10 * len(categories)))  # they are slower than numbers
        elif grid.column(column).declared == "string" and not like:
            template = "{name!r} holds text, which is read as numbers; see {--categorical}."
            notes.warn("text-as-numbers", template, name=name)
    _refuse_together(unusable)
    numeric = [column for column in columns if column in numbers]
    if matrix is None:
        matrix = np.column_stack([np.zeros((len(grid), 0)), *map(numbers.__getitem__, numeric)])
    blanks.update(zip(numeric, _count_blanks(matrix, grid, numeric), strict=True))
    if categories and not like:
        template = (
            "Features that are categories: {names}. TableEncoder gives each category a 0/1 column."
        )
        notes.warn("categories", template, names=quoted(categories))
    schema = replace(
        schema,
        feature_names=names,
        text=[name_of[column] for column in roles.text],
        categories=categories | {name: own for name, own in known.items() if own},
        image=None if roles.image is None else name_of[roles.image],
        embedding=like.embedding if like else options.embedding,
        prompt=like.prompt if like else options.prompt,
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


def names_rows(grid: Grid, column: int, roles: Roles, options: Options) -> bool:
    """Whether this feature would be refused, since it has another text in nearly every row."""
    if options.like or column not in roles.features or column in (*roles.text, roles.image):
        return False
    alone = replace(roles, features=[column], text=[], image=None)
    try:
        plain = replace(options, embedding=None, prompt=None)
        read_features(grid, alone, TableSchema(), plain, Notes())
    except ValueError as error:
        return Note.of(error).code in _TOO_VARIED
    return False


def _refuse_together(errors: dict[str, ValueError]) -> None:
    """A table may have many columns of bookkeeping, and one run should name them all."""
    if len(errors) > 1:
        raise refusal(
            "names-rows",
            "The columns {names} have another value in nearly every row, so they cannot be "
            "categories. Leave them out with {ignore}, but pass any sentences to {--text}, paths "
            "of images to {--image}, and the rows' names to {--id}.",
            names=quoted(errors, len(errors)),
            ignore=Option.named("ignore", ",".join(errors)),
        )
    for error in errors.values():
        raise error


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
