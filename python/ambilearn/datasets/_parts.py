"""A folder of Parquet files that together are one table."""

import os
import re
from collections.abc import Callable, Collection, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from .._utils.atomic import write_folder_atomically
from .._utils.extras import require
from .._utils.parts import Parts, dask
from .._utils.relay import Relay, named
from .._utils.types import Array, is_dask
from .._utils.warn import warn_user
from ._dataset import Dataset
from ._files import parsing
from ._notes import DataWarning, quoted
from ._tables.grid import INDEX
from ._tables.label_cells import LABELS_OF_WHOLE
from ._tables.sources import PARQUET

_DASK_INDEX = "__null_dask_index__"  # how Dask stores an index that has no name
_LOGS = ("_delta_log", ".hoodie")  # of Delta Lake and Hudi


class _Schema(NamedTuple):
    n_rows: int
    columns: list[str]
    counted: bool  # whether pandas' index, if it has one, only counts the part's rows
    named: bool  # whether the user has named that index


@dataclass(frozen=True)
class File:
    """One part, and the position of its `first` row among all rows."""

    path: Path
    first: int
    n_rows: int
    columns: list[str]
    numbered: bool  # whether pandas' index only counts the rows, in every part
    named_index: bool

    def ids(self, data: Dataset) -> Array:
        """The ids of the loaded part, or else its rows' numbers in the whole table, from 1."""
        unnamed = (f"Column {name!r} is read as --id." for name in (INDEX, _DASK_INDEX))
        if data.ids is not None and set(data.notes).isdisjoint(unnamed):
            return data.ids
        if self.numbered or self.named_index:
            return np.arange(self.n_rows) + self.first + 1
        return np.arange(self.n_rows) if data.ids is None else data.ids

    @contextmanager
    def among(self, labels: Collection[Any]) -> Iterator[None]:
        """Inside this, `load` reads a file as a part of a table that has these labels."""
        token = LABELS_OF_WHOLE.set(frozenset(map(str, labels)))
        try:
            yield
        finally:
            LABELS_OF_WHOLE.reset(token)


class Folder:
    """The files of a folder of parts."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        dask("dataframe")
        self.path = Path(path)
        found = {one.absolute(): _describe(one) for one in _list_parts(self.path)}
        numbered = all(schema.counted for schema in found.values() if schema.n_rows)
        self.files: list[File] = []
        self.n_rows = 0
        for one, (size, columns, _, named_index) in found.items():
            if size:
                self.files.append(File(one, self.n_rows, size, columns, numbered, named_index))
            self.n_rows += size
        if not self.files:
            raise ValueError(f"{path} holds no Parquet file that has a row.")
        self._relay = Relay()

    def map(self, function: Callable[..., Any], *columns: Any) -> list[Any]:
        """Return ``function(file, ...)`` for each of `files`, as computed by the workers.

        Each of `columns` is a list with an entry for each file, or a Dask collection that is cut as
        the files are. Errors and warnings get the file's name.
        """
        parts = self._parts()
        for column in columns:
            blocks = [own[0] for own in Parts.of(column).arguments] if is_dask(column) else column
            parts = parts.having(blocks)
        return parts.gather(function, self._relay, in_waves=bool(columns))

    @staticmethod
    def draft(path: str | os.PathLike[str]) -> AbstractContextManager[Path]:
        """Yield a hidden folder, which becomes the new folder `path` if no error is raised."""
        return write_folder_atomically(path)

    def _parts(self) -> Parts:
        names, sizes = [one.path.name for one in self.files], [one.n_rows for one in self.files]
        return Parts(names, [(one,) for one in self.files], sizes)


def _list_parts(folder: Path) -> list[Path]:
    entries = [one for one in folder.iterdir() if not one.name.startswith(("_", "."))]
    entries.sort(key=lambda one: (re.sub(r"\d+", lambda run: run[0].zfill(20), one.name), one.name))
    if inner := [one.name for one in entries if one.is_dir()]:
        raise ValueError(
            f"{folder} holds folders, such as {quoted(inner[:1])}, whose names may stand for a "
            "column. Write all parts into one folder, with every column in the files."
        )
    parts = [one for one in entries if one.suffix.lower() in PARQUET]
    if parts and (others := [one.name for one in entries if one.suffix.lower() not in PARQUET]):
        message = (
            f"{folder.name}: These do not end in .parquet, and are not read: {quoted(others)}."
        )
        warn_user(message, DataWarning)
    if logs := [name for name in _LOGS if (folder / name).is_dir()]:
        warn_user(
            f"{folder.name}: Its log {quoted(logs)} is not read, so rows that it has deleted or "
            "replaced are read too. If there are any, export the table to a new folder.",
            DataWarning,
        )
    return parts


def _describe(path: Path) -> _Schema:
    parquet = require("pyarrow.parquet", extra="formats", purpose="Reading a Parquet file")
    try:
        with parsing("Parquet"), parquet.ParquetFile(path) as file:
            index = (file.schema_arrow.pandas_metadata or {}).get("index_columns", [])
            names = {level["name"] if isinstance(level, dict) else level for level in index}
            own = [n for n in names - {None, _DASK_INDEX} if not str(n).startswith("__index_level")]
            counted = not own and all(
                isinstance(one, dict) or _restarts(file, one) for one in index
            )
            return _Schema(int(file.metadata.num_rows), file.schema_arrow.names, counted, bool(own))
    except ValueError as error:
        raise ValueError(named(path.name, error)) from error


def _restarts(file: Any, column: str) -> bool:
    """Whether this is Dask's index, and runs from 0 in this part, as it does after `read_csv`."""
    paths = [leaf.path for leaf in map(file.schema.column, range(len(file.schema)))]
    if column != _DASK_INDEX or column not in paths:
        return False
    groups = map(file.metadata.row_group, range(file.num_row_groups))
    facts = [group.column(paths.index(column)).statistics for group in groups]
    ends = [end for one in facts if one and one.has_min_max for end in (one.min, one.max)]
    return bool(ends) and (min(ends), max(ends)) == (0, file.metadata.num_rows - 1)
