"""The public handle on a folder of parts."""

import os
from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any, cast

from .._utils.atomic import write_folder_atomically
from .._utils.parts import Parts
from .._utils.types import is_dask
from ._in_parts import DatasetInParts
from ._load import load
from ._tables.folder import Folder


class ParquetFolder(Folder):
    """A table in Parquet files, which Dask's workers read one at a time.

    The files are taken in the order of their names, with 2 before 10. Those with no row, and those
    whose names start with ``_`` or ``.``, are passed over. Every worker must find the folder at the
    same path. This needs the extra ``large``.

    Parameters
    ----------
    path : path-like

    Attributes
    ----------
    files : list
        For each part its `path`, its `n_rows`, and the position of its `first` row.
    n_rows : int

    Examples
    --------
    >>> import pathlib, tempfile, pandas as pd
    >>> with tempfile.TemporaryDirectory() as path:
    ...     for name, birds in ("1", ["finch", "finch"]), ("2", ["wren", "finch|wren"]):
    ...         table = pd.DataFrame({"pitch": [2.5, 3.5], "bird": birds})
    ...         table.to_parquet(pathlib.Path(path, f"{name}.parquet"))
    ...     data = ParquetFolder(path).load(labels="bird")
    ...     data.X.shape, data.label_names, data.Y.sum().compute().tolist()
    ((4, 1), ['finch', 'wren'], [3.0, 2.0])
    """

    def load(self, *, seed: int = 0, **options: Any) -> DatasetInParts:
        """Return ``datasets.load(path, seed=seed, **options)``."""
        return cast(DatasetInParts, load(self, seed=seed, **options))

    def map(self, function: Callable[..., Any], *columns: Any) -> list[Any]:
        """Return ``function(file, ...)`` for each of `files`, as computed by the workers.

        Each of `columns` is a list with an entry for each file, or a Dask collection that is cut as
        the files are. Errors and warnings get the file's name.
        """
        parts = self.parts
        for column in columns:
            blocks = [own[0] for own in Parts.of(column).arguments] if is_dask(column) else column
            parts = parts.having(blocks)
        return parts.gather(function, self.relay, in_waves=bool(columns))

    @staticmethod
    def draft(path: str | os.PathLike[str]) -> AbstractContextManager[Path]:
        """Yield a hidden folder, which becomes the new folder `path` if no error is raised."""
        return write_folder_atomically(path)
