"""A second table that goes with the data: votes, true labels or a taxonomy."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from pathlib import Path

import pandas as pd

from ..._labels.classes import match_ids
from ..._utils.note import Note
from ..._utils.types import Array, Indices
from .._files import limits_of
from .._names import column_key
from .._notes import Notes, quoted
from .._options import ROLES, Options, Table
from .grid import INDEX, Grid
from .roles import SOURCE_HEADERS
from .sources import read_grid

ID_HEADERS = ("item", "itemid", "task", "taskid", "example", "sample", "sampleid", "row", "id")


@contextmanager
def side_table(
    table: Table, option: str, options: Options, data: Collection[str], notes: Notes
) -> Iterator[Grid]:
    """Errors inside the block name this table. One whose first row holds `data` has no header."""
    source = table if isinstance(table, pd.DataFrame) else Path(table)
    name = f"{option} {source.name}" if isinstance(source, Path) else option
    unset: dict[str, None] = dict.fromkeys([*ROLES, "sep", "sheet", "header_row", "like"])
    plain, own = replace(options, **unset), Notes()  # type: ignore[arg-type]
    try:
        with limits_of(source) if isinstance(source, Path) else nullcontext():
            grid = read_grid(source, plain, own)
            if grid.sep and grid.has_header and grid.header.names[0] in data:
                grid = read_grid(source, replace(plain, header_row=0), own := Notes())
        for note in own.warnings:
            notes.warn(note.under(name))
        yield grid
    except ValueError as error:
        raise ValueError(Note.of(error).under(name)) from error


def content_columns(grid: Grid) -> list[int]:
    """All columns but the row numbers that pandas and R add."""
    return [column for column, name in enumerate(grid.header.names) if name != INDEX]


def named_column(grid: Grid, names: Sequence[str | None], among: Collection[int]) -> int | None:
    """The column that has the earliest of these names."""
    found = {column_key(grid.header.names[column]): column for column in among}
    return next((found[key] for n in names if n and (key := column_key(n)) in found), None)


def id_column(grid: Grid, id_name: str) -> int:
    """Beside a column such as `task`, one named `id` numbers the votes themselves."""
    own = None if column_key(id_name) == "id" else id_name
    columns = content_columns(grid)
    found = named_column(grid, [own, *ID_HEADERS], columns)
    if found is not None or len(columns) < 2:
        return found or 0
    return next((c for c in columns if column_key(grid.header.names[c]) not in SOURCE_HEADERS), 0)


def doubt_id_column(grid: Grid, column: int, ids: Array, notes: Notes) -> None:
    """Warn of a second column that could hold the ids, as happens when both count from 1."""
    keys, names = grid.text(column), grid.header.names
    numbering = len(set(keys)) == len(keys)
    for other in content_columns(grid):
        key = column_key(names[other])
        if other == column or key in SOURCE_HEADERS or not (key in ID_HEADERS or key[-2:] == "id"):
            continue
        count = len(set(cells := grid.text(other)))
        plausible = count > max(1, len(set(keys)) / 20) and (numbering or count < len(cells))
        if plausible and (cells != keys).any() and (rows_of(cells, ids) >= 0).all():
            notes.warn(
                f"--votes is joined by its column {names[column]!r}, but {names[other]!r} holds "
                f"the data's ids too. If that is the right one, delete {names[column]!r}, and name "
                "it as the data's column of ids."
            )


def rows_of(keys: Array, ids: Array) -> Indices:
    """Where each key stands among the distinct `ids`, or -1."""
    codes, distinct = pd.factorize(keys)
    return match_ids(distinct, ids)[codes]


def require_ids(grid: Grid, column: int | None, option: str) -> Array:
    """The ids by which another table names this one's rows."""
    if column is None:
        raise ValueError(f"{option} is joined by id: name this table's column of ids with --id.")
    ids = grid.text(column)
    if (twice := pd.Index(ids).duplicated() & (ids != "")).any():
        raise ValueError(
            f"{grid.place(int(twice.argmax()), column)} repeats the id "
            f"{quoted([ids[twice.argmax()]])}, so {option} cannot be joined. Give each row an id "
            "of its own."
        )
    return ids
