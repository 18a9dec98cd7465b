"""Tables whose columns have types: a DataFrame, Parquet and JSON Lines."""

import io
import json
from collections.abc import Mapping, Sequence, Set
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..._labels.cells import COLLECTIONS
from ..._utils.extras import require
from ..._utils.types import Array
from .._files import parsing, read_bytes
from .._names import Header, tidy
from .cost import check_cost, table_cost
from .grid import INDEX, Grid

_NUMBERS = ("integer", "floating", "mixed-integer-float", "decimal", "boolean")


def frame_grid(frame: pd.DataFrame, numbers: Sequence[int] | None = None) -> Grid:
    """The index comes first, unless it is pandas' default. `numbers` are those of the rows."""
    if not frame.size:
        raise ValueError("It is empty.")
    names = [tidy(" ".join(map(str, n)) if isinstance(n, tuple) else str(n)) for n in frame.columns]
    series = [column for _, column in frame.items()]
    index, levels = frame.index, []
    if any(index.names) or not index.equals(pd.RangeIndex(len(frame))):
        levels = [n for n, name in enumerate(index.names) if name is None or str(name) not in names]
        series[:0] = [index.get_level_values(level).to_series() for level in levels]
        names[:0] = [INDEX if index.names[n] is None else str(index.names[n]) for n in levels]
    # pandas' own name for the row names of a CSV file that it has read back.
    unnamed = [place for place, name in enumerate(names) if name in ("", "Unnamed: 0")]
    kinds = [pd.api.types.infer_dtype(column) for column in series]
    return Grid(
        Header(names),
        [_numbers(c) if k in _NUMBERS else _texts(c) for c, k in zip(series, kinds, strict=True)],
        range(1, len(frame) + 1) if numbers is None else numbers,
        spell=lambda columns: [_texts(series[column]) for column in columns],
        strings=frozenset(place for place, kind in enumerate(kinds) if kind == "string"),
        categories=frozenset(place for place, kind in enumerate(kinds) if kind == "categorical"),
        index=[*unnamed, *range(len(levels))],
    )


def _numbers(column: "pd.Series[Any]") -> Array:
    with parsing(f"numbers in column {column.name!r}"):
        return column.to_numpy(dtype=np.float64, na_value=np.nan)


def _texts(column: "pd.Series[Any]") -> Array:
    return np.array([_text(cell) for cell in column.tolist()], dtype=object)


def _text(cell: Any) -> str:
    """A cell as a CSV file would hold it, so that both are read in one way."""
    if isinstance(cell, bytes):
        cell = cell.decode(errors="backslashreplace")
    if isinstance(cell, str):
        return cell.strip()
    if isinstance(cell, Mapping):
        return json.dumps(dict.fromkeys(map(str, cell), "..."), ensure_ascii=False)
    if isinstance(cell, COLLECTIONS):
        items = sorted(cell, key=str) if isinstance(cell, Set) else list(cell)
        return json.dumps(items, ensure_ascii=False, default=_plain)
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    return "" if pd.isna(cell) else str(cell)


def _plain(item: Any) -> Any:
    if isinstance(item, np.generic | np.ndarray):
        return item.tolist()
    return _text(item) or None


def read_json_lines(text: str) -> Grid:
    # Not pandas' reader, which turns "007" into 7, rounds long ids, and names no line.
    check_cost(table_cost(max(map(text.count, "\r\n")), text.count(",") + text.count("[")))
    records = {}
    for number, line in enumerate(io.StringIO(text, newline=""), 1):
        if not line.strip():
            continue
        try:
            records[number] = record = json.loads(line)
            if "\\u" in line:  # half of a surrogate pair cannot be written to any file
                json.dumps(record, ensure_ascii=False).encode()
        except (ValueError, RecursionError) as error:
            raise ValueError(
                f"Line {number} is not a whole JSON object ({getattr(error, 'msg', error)}). "
                "Write one object on each line, as to_json(orient='records', lines=True) does."
            ) from error
        if not isinstance(record, dict):
            raise ValueError(
                f'Line {number} is not a JSON object. Write each row on its own line, as {{"size": '
                '1.5, "labels": ["cat"]}.'
            )
    width = len({key for record in records.values() for key in record})
    check_cost(table_cost(len(records), len(records) * width, width))
    return frame_grid(pd.DataFrame(list(records.values()), dtype=object), list(records))


def read_parquet(path: Path) -> Grid:
    return frame_grid(parquet_frame(path))


def parquet_frame(path: Path) -> pd.DataFrame:
    parquet = require("pyarrow.parquet", extra="formats", purpose="Reading a Parquet file")
    content = io.BytesIO(read_bytes(path))
    with parsing("Parquet"):
        file = parquet.ParquetFile(content)
        groups = [file.metadata.row_group(n) for n in range(file.num_row_groups)]
        n_rows = max(file.metadata.num_rows, sum(group.num_rows for group in groups))
        leaves = [file.schema.column(n) for n in range(len(file.schema))]
        texts = [leaf.path for leaf in leaves if leaf.physical_type == "BYTE_ARRAY"]
        lists = [n for n, leaf in enumerate(leaves) if leaf.max_repetition_level]
        unpacked = sum(group.total_byte_size for group in groups)
    # A number takes half of what a cell of text does.
    n_cells = n_rows * (len(leaves) + len(texts)) // 2
    check_cost(cost := table_cost(n_rows, n_cells, len(leaves)) + unpacked)
    if lists:
        with parsing("Parquet"):
            # A scan raises an error for a damaged chunk, where `group.column` ends the process.
            file.reader.scan_contents(lists)
            n_items = sum(group.column(n).num_values for group in groups for n in lists)
        check_cost(cost := cost + table_cost(n_cells=n_items))
    with parsing("Parquet"):  # a text that is stored once may stand in every row
        shared = parquet.ParquetFile(content, read_dictionary=texts)
        columns = shared.read(texts, use_threads=False).columns
        characters = sum(_characters(chunk) for column in columns for chunk in column.chunks)
    check_cost(cost + 4 * characters)
    with parsing("Parquet"):
        table = file.read(use_threads=False)
        frame: pd.DataFrame = table.to_pandas(integer_object_nulls=True, use_threads=False)
    return frame


def _characters(array: Any) -> int:
    """The length of all texts in an Arrow array, once its dictionaries are expanded."""
    if hasattr(array, "dictionary"):
        lengths = np.array([len(text or "") for text in array.dictionary.to_pylist()], np.int64)
        return int(lengths[array.indices.drop_null().to_numpy()].sum())
    if hasattr(array, "values"):
        return _characters(array.values)
    return sum(_characters(array.field(n)) for n in range(array.type.num_fields))
