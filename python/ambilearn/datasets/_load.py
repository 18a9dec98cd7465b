"""One way in for every file format."""

import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import replace
from itertools import compress
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from .._labels.cells import label_keys
from .._utils.note import Note
from .._utils.types import MatrixLike, is_sparse
from ..base import Task
from ._dataset import Dataset, numbered
from ._encoder import TableEncoder
from ._files import limits_of, plain_name, read_text
from ._formats.arff import read_arff
from ._formats.arrays import read_arrays
from ._formats.libsvm import is_libsvm, read_libsvm
from ._lazy import DatasetInParts, read_lazily
from ._matrices import dense
from ._names import Header
from ._notes import Notes, counted, quoted
from ._options import Columns, Options, Table, Template
from ._parts import Folder
from ._rows import drop_unlabelled, group_repeated_ids
from ._schema import TableSchema
from ._settling import align_labels
from ._tables.roles import several_label_columns
from ._tables.sources import SUFFIXES
from ._tables.table import read_table
from ._template import template_of

_RELATION = re.compile(r"(?:\s++|%[^\r\n]*+)*+@relation\b", re.IGNORECASE)
_FOR_TABLES = (
    "bag_labels",
    "vote_columns",
    "votes",
    "truth_table",
    "taxonomy",
    "text",
    "image",
    "embedding",
)


def load(
    path: str | PathLike[str] | pd.DataFrame,
    *,
    task: str | None = None,
    default_task: str | None = None,
    labels: str | None = None,
    label_separator: str | None = None,
    label_columns: Columns | None = None,
    unlabelled: str | float | Sequence[str | float] | None = None,
    id: str | None = None,
    truth: Table | None = None,
    vote_columns: Columns | None = None,
    votes: Table | None = None,
    taxonomy: Table | Mapping[Any, Any] | None = None,
    group: str | None = None,
    bag: str | None = None,
    bag_labels: str | None = None,
    features: Columns | None = None,
    ignore: Columns | None = None,
    categorical: Columns | None = None,
    text: Columns | None = None,
    image: str | None = None,
    embedding: str | None = None,
    match_case: bool = False,
    sep: str | None = None,
    decimal: str | None = None,
    thousands: str | None = None,
    encoding: str | None = None,
    sheet: str | int | None = None,
    header_row: int | None = None,
    xml: str | PathLike[str] | None = None,
    like: Dataset | TableEncoder | Sequence[str] | None = None,
    seed: int = 0,
) -> Any:
    """Read a table (CSV, TSV, xlsx, Parquet, JSON Lines, DataFrame), ARFF, LIBSVM, .mat or .npz.

    Published data sets need no options. Messages name an option as the command line does, so
    ``--label-separator`` is `label_separator`. Several columns are given as a list or a
    comma-joined string of names, patterns (``"tag_*"``) and ranges (``"first:last"``).

    Parameters
    ----------
    path : str, path or DataFrame
        The suffix gives the format, and may be followed by .gz, .bz2 or .xz. A folder holds
        the Parquet parts of one table, which are read by Dask's workers.
    task : str, optional
        The name of a `base.Task`. By default what the file states; for a table, "partial", or
        "votes" if it has those.
    default_task : str, optional
        Stands for `task` where that is not given. But votes are read as votes: those that an option
        names, and, if this is "partial", those that a table holds in its rows.
    labels : str, optional
        The column that holds names such as ``cat|dog`` or lists of them, or the variable that
        holds the labels.
    label_separator : str, default="|"
    label_columns : columns, optional
        One 0/1 column for each label, in place of `labels`.
    unlabelled : label or list of labels, optional
        What stands for "not known" in `labels` or `label_columns`, such as -1.
    id, truth, group, bag : str, optional
        The column or variable with each row's identifier, its true label, the group that a fold
        must keep whole, and the bag that it is an instance of. Rows with one identifier are
        kept in one group. For a table, `truth` may have blanks, and may also be a path or a
        DataFrame with the columns id and truth.
    vote_columns : columns, optional
        One column for each source of votes.
    votes : path or DataFrame, optional
        A second table, with the columns id, source and label. A table that has those columns
        itself needs none: unless `task` names another task, its rows are read as votes.
    taxonomy : path, DataFrame or mapping, optional
        Turns each coarse label into its leaves, as `expand_labels` does.
    bag_labels : {"union"}, optional
        Each instance has labels of its own, and a bag has them all.
    features, ignore : columns, optional
        The only columns to use as features, and columns to leave out.
    categorical : columns, optional
        Features that are categories even where they look like numbers.
    text : columns, optional
    image : str, optional
        Features that are text, and one that holds paths of images, from the table's folder.
    embedding : str, optional
        The model that turns text or images into numbers; see `TableEncoder`.
    match_case : bool, default=False
        Whether ``Cat`` and ``cat`` are different labels or categories.
    sep, decimal, thousands : str, optional
        The marks between cells, before a fraction and between thousands. The first two are found
        from the table where it leaves no doubt.
    encoding : str, default="utf-8"
    sheet : str or int, optional
        A workbook's sheet, by name or counted from 1.
    header_row : int, optional
        The row with the column names, counted from 1, or 0 for none.
    xml : str or path, optional
        Mulan's list of an ARFF file's labels, if it is not beside the file under a like name.
    like : Dataset, fitted TableEncoder or list of feature names, optional
        Read the same features as these have, by name and with the same kinds. A Dataset also gives
        the order of the labels. With the other two the file needs no labels, and without any `Y`
        has no columns.
    seed : int, default=0
        Draws the rows of a folder that settle its columns' roles, categories and medians.

    Returns
    -------
    Dataset, or DatasetInParts for a folder

    Warns
    -----
    DataWarning
        For what was changed or assumed, and for columns that may leak the label.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "birds.csv")
    ...     _ = path.write_text("pitch,bird\\n2.5,sparrow|finch\\n3.5,finch\\n")
    ...     data = load(path, labels="bird")
    >>> data.task, data.label_names, data.Y.tolist()
    ('partial', ['finch', 'sparrow'], [[1.0, 1.0], [1.0, 0.0]])
    """
    given = dict(locals())
    if task is None and default_task is not None:
        is_table = isinstance(path, pd.DataFrame) or Path(path).is_dir()
        is_table = is_table or plain_name(Path(path)).suffix.lower() in SUFFIXES  # type: ignore[arg-type]
        if votes is not None or vote_columns is not None:
            task = Task.VOTES
        elif default_task != Task.PARTIAL or bag or not is_table:
            task = default_task
    if not isinstance(path, pd.DataFrame) and Path(path).is_dir():
        del given["path"], given["default_task"]
        return ParquetFolder(path).load(**given | {"task": task})
    if task is not None and task not in list(Task):
        raise ValueError(f"--task must be one of {', '.join(Task)}, not {task!r}.")
    if isinstance(labels, list | tuple):
        raise several_label_columns(list(labels))
    if bag_labels not in (None, "union"):
        raise ValueError(f"--bag-labels must be 'union', not {bag_labels!r}.")
    if labels is not None and label_columns is not None:
        raise ValueError("Give --labels or --label-columns, not both.")
    if vote_columns is not None and (labels is not None or votes is not None):
        raise ValueError("--vote-columns holds all the votes: leave out --labels and --votes.")
    is_table = isinstance(truth, PathLike | pd.DataFrame)
    options = Options(
        task=task,
        labels=labels,
        label_separator=label_separator or "|",
        label_columns=label_columns,
        unlabelled=label_keys(unlabelled),
        id=id,
        truth=None if is_table or truth is None else str(truth),
        truth_table=truth if is_table else None,
        vote_columns=vote_columns,
        votes=votes,
        votes_in_table=votes is not None and _are_one_table(path, votes),
        taxonomy=taxonomy,
        text=text,
        image=image,
        embedding=embedding,
        group=group,
        bag=bag,
        bag_labels=bag_labels,
        features=features,
        ignore=ignore,
        categorical=categorical,
        match_case=match_case,
        sep=sep,
        decimal=decimal,
        thousands=thousands,
        encoding=encoding,
        sheet=sheet,
        header_row=header_row,
        xml=xml,
        like=None if like is None else template_of(like),
    )
    source, notes = path if isinstance(path, pd.DataFrame) else Path(path), Notes()
    name = source.name if isinstance(source, Path) else "DataFrame"
    try:
        with limits_of(source) if isinstance(source, Path) else nullcontext():
            data = _finish(_read(source, options, notes), options.like, notes)
    except ValueError as error:
        raise ValueError(Note.of(error).under(name)) from error
    notes.raise_warnings(name)
    kept = ("id", "bag", "label_separator", "match_case", "unlabelled", "bag_labels")
    own = {key: given[key] for key in (*kept, "decimal", "thousands", "group")}
    schema = TableSchema(data.feature_names, options.label_separator, own)
    return replace(data, notes=list(notes.lines), name=name, schema=schema)


def _are_one_table(first: Table, second: Table) -> bool:
    if isinstance(first, pd.DataFrame) or isinstance(second, pd.DataFrame):
        return first is second
    return Path(first).samefile(second)


def _read(source: Path | pd.DataFrame, options: Options, notes: Notes) -> Dataset:
    if isinstance(source, pd.DataFrame) or (reader := _reader(source, options)) is read_table:
        return read_table(source, options, notes)
    options.refuse("this format, but only to tables", *_FOR_TABLES)
    if options.task == Task.VOTES:
        raise ValueError("Votes are read from tables. Save the data as .csv or .parquet.")
    return drop_unlabelled(reader(source, options, notes), options, notes)


def _reader(path: Path, options: Options) -> Callable[[Path, Options, Notes], Dataset]:
    suffix = plain_name(path).suffix.lower()
    if suffix in (".mat", ".npz"):
        return read_arrays
    if suffix == ".arff":
        return read_arff
    if suffix in SUFFIXES:
        return read_table
    if suffix in (".svm", ".libsvm"):
        return read_libsvm
    if suffix in (".xls", ".xlsb", ".ods", ".numbers", ".feather", ".xml", ".zip", ".npy"):
        raise ValueError(
            f"{suffix} files are not read. Save the data as .csv, .tsv, .xlsx, .parquet, .jsonl, "
            ".arff, .mat or .npz."
        )
    text = read_text(path, options.encoding)
    if _RELATION.match(text):  # KEEL's .dat files
        return read_arff
    return read_libsvm if is_libsvm(text) else read_table


def _finish(data: Dataset, like: Template | None, notes: Notes) -> Dataset:
    if like:
        data = _align_features(data, like)
        if like.label_names is not None:
            data = align_labels(data, like.label_names, notes)
    for kind, names in (("label", data.label_names), ("feature", data.feature_names)):
        if len(set(names)) < len(names):  # a set is far smaller than an index of a million names
            repeated = names[pd.Index(names).duplicated().argmax()]
            raise ValueError(f"Two {kind}s are named {repeated!r}. Rename one.")
    data = group_repeated_ids(data, notes)
    blanks = sum(_blanks(rows, data) for rows in (data.X if data.task.bags else [data.X]))
    if isinstance(blanks, np.ndarray) and blanks.any():
        notes.warn(
            Note(
                "blank-features",
                "{cells} in {columns}: TableEncoder fills in the training rows' median, or no "
                "category.",
                cells=counted(np.sum(blanks), "blank feature cell"),
                columns=quoted(compress(data.feature_names, blanks.tolist())),
            )
        )
    if np.any(blanks) or (like and like.as_frame):
        X = dense(data.X, "The features") if is_sparse(data.X) else data.X
        data = replace(data, X=replace(data, X=X).feature_frame)
    return replace(data, test=data.test and _finish(data.test, like, notes))


def _align_features(data: Dataset, like: Template) -> Dataset:
    own, wanted = data.feature_names, like.feature_names
    if own == wanted:
        return data
    unnamed = own == numbered(len(own)) or wanted == numbered(len(wanted))
    if unnamed and set(own) != set(wanted):  # one has positions only
        if len(own) != len(wanted):
            raise ValueError(f"It has {len(own)} features, but the training data {len(wanted)}.")
        return replace(data, feature_names=wanted)
    columns = Header(own).required(wanted)
    X = [bag[:, columns] for bag in data.X] if data.task.bags else data.X[:, columns]
    return replace(data, X=X, feature_names=wanted)


def _blanks(rows: MatrixLike, data: Dataset) -> MatrixLike:
    """How many cells of each feature are blank. Infinity is refused."""
    if isinstance(rows, pd.DataFrame):  # from a table, which has named any infinite cell
        return rows.isna().to_numpy().sum(axis=0)
    if np.isfinite(rows.data if is_sparse(rows) else rows).all():
        return 0
    if np.isinf(matrix := dense(rows, "The features")).any():
        row, column = np.argwhere(np.isinf(matrix))[0]
        where = "a bag" if data.task.bags else f"data row {row + 1}"
        raise ValueError(f"The feature {data.feature_names[column]!r} is infinite in {where}.")
    return np.isnan(matrix).sum(axis=0)


class ParquetFolder(Folder):
    """A table in Parquet files, which Dask's workers read one at a time.

    The files are taken in the order of their names, with 2 before 10. Those with no row, and those
    whose names start with ``_`` or ``.``, are passed over. Every worker must find the folder at the
    same path. This needs the extras ``large`` and ``formats``.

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
        """Read the table as `load` reads one file, but lazily. This takes two passes.

        Parameters
        ----------
        seed : int, default=0
            Draws the rows that settle the columns' roles, their categories and their medians.
        **options
            Those of `load`. One that joins rows or tables, or reads text or images, is refused.

        Returns
        -------
        record
            `X` is a Dask array of encoded rows, or None with no feature. `Y` and `votes` (or None)
            are Dask DataFrames, `label_names` names the columns of `Y`, and `encoder` is the fitted
            `TableEncoder`. `sample` is a `Dataset`, and `parts` a lazy one for each file.
        """
        return read_lazily(
            load, self.path.name, self.files, self._parts(), self._relay, seed, options
        )
