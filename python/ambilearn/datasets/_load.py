"""One way in for every file format."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd

from .._labels.notation import label_keys
from .._labels.notes import Notes
from .._utils.frames import to_pandas
from .._utils.note import errors_of, refusal
from ..base import Task
from ._dataset import Dataset
from ._encoder import TableEncoder
from ._files import limits_of, plain_name, read_text
from ._finishing import finish
from ._formats.arff import read_arff
from ._formats.arrays import read_arrays
from ._formats.libsvm import is_libsvm, read_libsvm
from ._in_parts import DatasetInParts
from ._like import schema_of_data, schema_of_features
from ._names import Columns
from ._options import Options, Table
from ._reading_parts import read_folder
from ._rows import drop_unlabelled
from ._schema import TableSchema
from ._tables.folder import Folder
from ._tables.roles import several_label_columns
from ._tables.sources import SUFFIXES
from ._tables.table import read_table

Like: TypeAlias = Dataset | DatasetInParts | TableSchema | TableEncoder | Sequence[str]

_RELATION = re.compile(r"(?:\s++|%[^\r\n]*+)*+@relation\b", re.IGNORECASE)
_MEDIA = ("text", "image", "embedding")
_FOR_TABLES = ("bag_labels", "vote_columns", "votes", "truth_table", "taxonomy", *_MEDIA)


def load(
    path: Table,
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
    like: Like | None = None,
    seed: int = 0,
) -> Dataset | Any:  # only a folder gives another type, which callers need not rule out
    """Read a table (CSV, TSV, xlsx, Parquet, JSON Lines, DataFrame), ARFF, LIBSVM, .mat or .npz.

    Published data sets need no options. Several columns are given as a list or a comma-joined
    string of names, patterns (``"tag_*"``) and ranges (``"first:last"``). A DataFrame may be of
    pandas, polars or Arrow.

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
        A second table, or a folder of its parts, with the columns id, source and label. A table
        that has those columns itself needs none: unless `task` names another task, its rows are
        read as votes.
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
    like : data set, TableSchema, fitted TableEncoder or list of feature names, optional
        Read the same features as these have, by name and with the same kinds. A data set or its
        schema also gives the order of the labels, and the options that it was read with, where
        this file has those columns. With the other two the file needs no labels, and without any
        `Y` has no columns.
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
    return read_source(**locals())


def read_source(
    path: Table,
    *,
    default_task: str | None = None,
    seed: int = 0,
    like: Like | None = None,
    **given: Any,
) -> Dataset | DatasetInParts:
    """`load`, which may also be given `needs_labels`."""
    options = _with_like(_checked(path, given), like)
    source = frame if isinstance(frame := to_pandas(path), pd.DataFrame) else Path(frame)
    if isinstance(source, Path) and source.is_dir():
        folder = path if isinstance(path, Folder) else Folder(source)
        data = read_folder(folder, _with_task(options, default_task, is_table=True), seed)
        encoder = like.encoder if isinstance(like, DatasetInParts) else like
        return replace(data, _encoder=encoder) if isinstance(encoder, TableEncoder) else data
    name, notes = source.name if isinstance(source, Path) else "DataFrame", Notes()
    with errors_of(name), limits_of(source):
        found = finish(_read(source, options, default_task, notes), options, notes)
    notes.raise_warnings(name)
    return replace(found, notes=notes.lines, name=name)


def _checked(path: Table, given: dict[str, Any]) -> Options:
    truth, votes = to_pandas(given.pop("truth", None)), given.get("votes")
    is_table = isinstance(truth, PathLike | pd.DataFrame)
    options = replace(
        Options(**given),
        unlabelled=label_keys(given.get("unlabelled")),
        truth=None if is_table or truth is None else str(truth),
        truth_table=truth if is_table else None,
        votes=to_pandas(votes),
        votes_in_table=votes is not None and _are_one_table(path, votes),
        taxonomy=to_pandas(given.get("taxonomy")),
    )
    if options.task is not None and options.task not in list(Task):
        template = "{--task} must be one of {tasks}, not {given!r}."
        raise refusal("bad-task", template, tasks=", ".join(Task), given=options.task)
    if isinstance(labels := given.get("labels"), list | tuple):
        raise several_label_columns(list(labels))
    if options.bag_labels not in (None, "union"):
        template = "{--bag-labels} must be 'union', not {given!r}."
        raise refusal("bad-bag-labels", template, given=options.bag_labels)
    if labels is not None and options.label_columns is not None:
        raise refusal("labels-twice", "Give {--labels} or {--label-columns}, not both.")
    if options.vote_columns is not None and (labels is not None or votes is not None):
        template = "{--vote-columns} holds all the votes: leave out {--labels} and {--votes}."
        raise refusal("votes-twice", template)
    return options


def _are_one_table(first: Table, second: Table) -> bool:
    if isinstance(first, str | PathLike) and isinstance(second, str | PathLike):
        return Path(first).samefile(second)
    return first is second


def _with_like(options: Options, like: Like | None) -> Options:
    if isinstance(like, Dataset | DatasetInParts):
        like = schema_of_data(like) if isinstance(like, Dataset) else like.schema
    if like is None or isinstance(like, TableSchema):
        # To the new table, all of its classes are alike.
        return replace(options, like=like and replace(like, truth_only=[]))
    return replace(options, like=schema_of_features(like, TableSchema()), needs_labels=False)


def _with_task(options: Options, default: str | None, *, is_table: bool) -> Options:
    if options.task is not None or default is None:
        return options
    # A table is of candidates by default too, unless its rows turn out to be votes.
    if options.has_votes or (default == Task.PARTIAL and is_table and not options.bag):
        return options
    return replace(options, task=default)


def _read(
    source: Path | pd.DataFrame, options: Options, default_task: str | None, notes: Notes
) -> Dataset:
    if isinstance(source, pd.DataFrame) or (reader := _reader(source, options)) is read_table:
        return read_table(source, _with_task(options, default_task, is_table=True), notes)
    options = _with_task(options, default_task, is_table=False)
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
