"""From any source of a table to its grid."""

from pathlib import Path

import pandas as pd

from .._files import plain_name, read_text
from .._notes import Notes
from .._options import ROLES, Options
from .cells import read_delimited
from .cost import check_cost, table_cost
from .frames import frame_grid, read_json_lines, read_parquet
from .grid import Grid
from .layout import find_grid, wanted_columns
from .long_text import read_long_text
from .roles import USUAL_HEADERS
from .workbook import read_workbook

_WORKBOOKS = (".xlsx", ".xlsm")
PARQUET = (".parquet", ".pq")
_JSON_LINES = (".jsonl", ".ndjson", ".json")
SUFFIXES = (".csv", ".tsv", *_WORKBOOKS, *PARQUET, *_JSON_LINES)


def read_grid(source: Path | pd.DataFrame, options: Options, notes: Notes) -> Grid:
    suffix = plain_name(source).suffix.lower() if isinstance(source, Path) else ""
    if isinstance(source, pd.DataFrame) or suffix in (*PARQUET, *_JSON_LINES):
        options.refuse("a table whose columns have names and types", "header_row", "sheet")
    if isinstance(source, pd.DataFrame):
        return frame_grid(source)
    if suffix in PARQUET:
        return read_parquet(source)
    if suffix in _WORKBOOKS:
        cells = read_workbook(source, options, wanted_columns(options), notes)
    elif suffix in _JSON_LINES:
        return read_json_lines(read_text(source, options.encoding))
    else:
        text = read_text(source, options.encoding)
        if source != plain_name(source):
            n_cells = max(map(text.count, {",", ";", "\t", options.sep or ","}))
            check_cost(table_cost(max(map(text.count, "\r\n")), n_cells))
        roles = tuple(role for role in ROLES if role != "features")
        as_text = wanted_columns(options, (*roles, "categorical")) | USUAL_HEADERS
        if grid := read_long_text(text, options, as_text, notes):
            return grid
        cells = read_delimited(text, options, notes)
    return find_grid(cells, options, notes)
