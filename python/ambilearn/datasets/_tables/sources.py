"""From any source of a table to its grid."""

from math import inf
from pathlib import Path

import pandas as pd

from .._files import plain_name, read_text
from .._notes import Notes
from .._options import ROLES, Options
from .budget import Budget, table_cost
from .cells import read_delimited
from .frames import frame_grid, read_json_lines, read_parquet
from .grid import Grid
from .layout import find_grid, wanted_columns
from .long_text import read_long_text
from .roles import USUAL_HEADERS
from .workbook import read_workbook

_WORKBOOKS = (".xlsx", ".xlsm")
_PARQUET = (".parquet", ".pq")
_JSON_LINES = (".jsonl", ".ndjson", ".json")
SUFFIXES = (".csv", ".tsv", *_WORKBOOKS, *_PARQUET, *_JSON_LINES)


def budget_of(source: Path | pd.DataFrame) -> Budget:
    return Budget(source.stat().st_size if isinstance(source, Path) else inf)


def read_grid(source: Path | pd.DataFrame, options: Options, notes: Notes) -> Grid:
    suffix = plain_name(source).suffix.lower() if isinstance(source, Path) else ""
    budget, wanted = budget_of(source), wanted_columns(options)
    if isinstance(source, pd.DataFrame) or suffix in (*_PARQUET, *_JSON_LINES):
        options.refuse("a table whose columns have names and types", "header_row", "sheet")
    if isinstance(source, pd.DataFrame):
        return frame_grid(source)
    if suffix in _PARQUET:
        return read_parquet(source, budget)
    if suffix in _WORKBOOKS:
        cells = read_workbook(source, options, wanted, budget, notes)
    elif suffix in _JSON_LINES:
        return read_json_lines(read_text(source, options.encoding), budget)
    else:
        text = read_text(source, options.encoding)
        if source != plain_name(source):
            n_cells = max(map(text.count, {",", ";", "\t", options.sep or ","}))
            budget.check(table_cost(max(map(text.count, "\r\n")), n_cells, 0))
        roles = tuple(role for role in ROLES if role != "features")
        as_text = wanted_columns(options, (*roles, "categorical")) | USUAL_HEADERS
        if grid := read_long_text(text, options, as_text, budget, notes):
            return grid
        cells = read_delimited(text, options, notes)
    return find_grid(cells, options, budget_of(source), notes)
