"""One way in for every file format."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, cast

import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.pipeline import Pipeline

from .._labels.notes import DataWarning, Notes
from .._labels.people import public_name
from .._utils.frames import to_pandas
from .._utils.note import Note, errors_of, refusal
from .._utils.warn import warn_user
from ._dataset import Dataset, changed, numbered
from ._encoder import TableEncoder
from ._files import limits_of, plain_name, read_text
from ._finishing import finish
from ._formats.arff import read_arff
from ._formats.arrays import read_arrays
from ._formats.libsvm import is_libsvm, read_libsvm
from ._in_parts import DatasetInParts
from ._like import Like, schema_of_features, with_like
from ._names import Columns
from ._options import Options, Table, check_options
from ._reading_parts import FolderReader
from ._schema import TableSchema
from ._settling import drop_unlabelled
from ._tables.column import release_memory
from ._tables.exported import is_packed
from ._tables.folder import Folder
from ._tables.sources import SUFFIXES
from ._tables.table import read_table

_RELATION = re.compile(r"(?:\s++|%[^\r\n]*+)*+@relation\b", re.IGNORECASE)
MEDIA = ("text", "image", "embedding", "prompt")
_VOTES = (
    "vote_columns",
    "count_columns",
    "votes",
    "source",
    "without_source",
    "export",
    "question",
)
_FOR_TABLES = ("bag_labels", *_VOTES, "truth_table", "taxonomy", *MEDIA)


def load(
    path: Table | Sequence[Table],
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
    count_columns: Columns | None = None,
    votes: Table | Sequence[Table] | None = None,
    source: str | None = None,
    without_source: str | Sequence[str] | None = None,
    export: str | None = None,
    question: str | None = None,
    minus_one: str | None = None,
    taxonomy: Table | Mapping[Any, Any] | None = None,
    group: str | None = None,
    bag: str | None = None,
    bag_labels: str | None = None,
    features: Columns | None = None,
    ignore: Columns | None = None,
    categorical: Columns | None = None,
    text: Columns | None = None,
    image: str | None = None,
    image_folder: str | PathLike[str] | None = None,
    embedding: str | None = None,
    prompt: str | None = None,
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
    """Read a table (CSV, TSV, xlsx, Parquet, JSON, DataFrame), ARFF, LIBSVM, .mat or .npz.

    Published data sets and the exports of labelling tools need no options. Several columns are
    given as a list or a comma-joined string of names, patterns (``"tag_*"``) and ranges
    (``"first:last"``). A DataFrame may be of pandas, polars or Arrow.

    Parameters
    ----------
    path : str, path, DataFrame or a list of them
        The suffix gives the format, and may be followed by .gz, .bz2 or .xz. A folder holds
        the Parquet parts of one table, which are read by Dask's workers. A folder or a zip archive
        may also hold the files of an export. Each table of a list is also one of `votes`.
    task : str, optional
        The name of a `base.Task`. By default what the file states; for a table, "partial", or
        "votes" if it has those. Votes with "multilabel" get the task "tag-votes".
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
    count_columns : columns, optional
        One column for each class, with the number of its votes.
    votes : path, DataFrame or a list of them, optional
        A second table, or a folder of its parts, with the columns id, source and label. A table
        that has those columns itself needs none: unless `task` names another task, its rows are
        read as votes. Of several tables, each with no source column is one source.
    source : str, optional
        The column that says who voted, in `votes` or else in the table itself.
    without_source : str or list of str, optional
        Sources whose votes are left out.
    export : str, optional
        The tool that wrote the file, if it is not recognised: "label-studio", "mturk", "toloka",
        "appen", "sagemaker", "prodigy", "doccano", "argilla" or "zooniverse". With "none", an
        export is read as a plain table.
    question : str, optional
        The question to read, of an export that has several.
    minus_one : {"auto", "class", "blank"}, optional
        Whether the label -1 is a class, or stands for none. For votes, "auto" finds that out, and
        refuses those that do not show it.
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
    image_folder : str or path, optional
        The folder of those images, if it is another.
    embedding, prompt : str, optional
        The model that turns text or images into numbers, and the words before each text; see
        `TableEncoder`.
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
        Draws the rows of a folder that settle its columns' roles, kinds and medians.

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
    return _load(**locals())


def load_for_model(
    path: Table, model: BaseEstimator, metadata: Mapping[str, Any] | None = None, **options: Any
) -> Dataset | DatasetInParts:
    """Read new rows as a model's training rows were read. They need no labels.

    Parameters
    ----------
    path : str, path or DataFrame
        A file or a folder, as for `load`.
    model : fitted estimator or Pipeline
    metadata : dict, optional
        What ``load_model(..., return_metadata=True)`` gives with the model, for a file of any
        version. To have a model file remember how its table was read, save it with
        ``metadata={"schema": data.schema}``.
    **options
        Those of `load`. They go before what the model remembers; None is no option.

    Returns
    -------
    Dataset, or DatasetInParts for a folder
        Its `X`, or that of each part in `map`, is what ``model.predict`` takes. Labels are read
        only if an option names them. Its ``schema.label_separator`` is the separator in use.
        A folder without labels is not read in advance, so its errors and warnings come when its
        parts are used, and its `sample` is from the first part.
    """
    schema = (metadata or {}).get("schema")
    schema = schema if isinstance(schema, TableSchema) else TableSchema()
    first, last = (model[0], model[-1]) if isinstance(model, Pipeline) else (model, model)
    names, in_order = vars(first).get("feature_names_in_"), numbered(first.n_features_in_)
    if names is None:
        schema = schema_of_features(schema.feature_names or in_order, schema)
    elif isinstance(first, TableEncoder):
        schema = schema_of_features(first, schema)
    elif first is not last and list(names) == schema.feature_names:
        schema = replace(schema, as_frame=True)  # a pipeline's own steps read the categories
    else:
        schema = replace(schema_of_features(names, schema), as_frame=True)
    # They tell whether a vote of -1 is a class.
    classes = schema.label_names or list(map(str, vars(last).get("classes_", ())))
    given = {name: value for name, value in options.items() if value is not None}
    if may_be_table(path):
        if names is None and schema.feature_names == in_order:
            template = "The model has no column names: columns are taken in order."
            warn_user(Note("unnamed-features", template), DataWarning)
        elif given.keys() & {"features", "ignore"}:
            template = (
                "The model names its own columns, so {--features} and {--ignore} change nothing."
            )
            warn_user(Note("named-features", template), DataWarning)
    like = replace(schema, label_names=classes)
    data = _load(path, like=like, needs_labels=False, for_model=True, **given)
    return replace(data, _like=first) if isinstance(data, DatasetInParts) else data


def may_be_table(path: Table) -> bool:
    """The last suffix may be that of a compression."""
    suffixes = Path(str(path).lower()).suffixes[-2:] if isinstance(path, str | PathLike) else []
    return {".mat", ".npz", ".arff"}.isdisjoint(suffixes)


def _load(
    path: Table | Sequence[Table], *, like: Like | None, seed: int = 0, **given: Any
) -> Dataset | DatasetInParts:
    if isinstance(path, list | tuple):
        if not path or given.get("votes") is not None:
            raise refusal("several-paths", "Give a list of tables, or one table and {--votes}.")
        given["votes"], path = path if len(path) > 1 else None, path[0]
    path = cast(Table, path)
    options = with_like(check_options(path, given), like)
    source = frame if isinstance(frame := to_pandas(path), pd.DataFrame) else Path(frame)
    named = path, *(options.votes or ()), given.get("truth"), given.get("taxonomy")
    inputs = tuple(Path(one).absolute() for one in named if isinstance(one, str | PathLike))
    if isinstance(source, Path) and source.is_dir() and not is_packed(source):
        parts = FolderReader(Folder(source), options, seed).read()
        return replace(parts, inputs=inputs, _like=like)
    name, notes = source.absolute().name if isinstance(source, Path) else "DataFrame", Notes()
    with errors_of(name), limits_of(source):
        found = finish(_read(source, options, notes), options, notes)
    release_memory(found.n_rows)
    name = public_name(Path(name).stem) + Path(name).suffix  # a report shows it
    notes.raise_warnings(name)
    return changed(found, notes=notes.lines, name=name, inputs=inputs)


def _read(source: Path | pd.DataFrame, options: Options, notes: Notes) -> Dataset:
    if isinstance(source, pd.DataFrame) or (reader := _reader(source, options)) is read_table:
        return read_table(source, options, notes)
    options = options.with_default_task(is_table=False)
    options.refuse("this format, but only to tables", *_FOR_TABLES)
    options.warn_idle("this format", notes, "sep", "decimal", "thousands", "sheet", "header_row")
    if options.has_votes:
        raise ValueError("Votes are read from tables. Save the data as .csv or .parquet.")
    return drop_unlabelled(reader(source, options, notes), options, notes)


def _reader(path: Path, options: Options) -> Callable[[Path, Options, Notes], Dataset]:
    suffix = plain_name(path).suffix.lower()
    if suffix in (".mat", ".npz"):
        return read_arrays
    if suffix == ".arff":
        return read_arff
    if suffix in SUFFIXES or is_packed(path):
        return read_table
    if suffix in (".svm", ".libsvm"):
        return read_libsvm
    if suffix in (".xls", ".xlsb", ".ods", ".numbers", ".feather", ".xml", ".npy"):
        raise ValueError(
            f"{suffix} files are not read. Save the data as .csv, .tsv, .xlsx, .parquet, .jsonl, "
            ".arff, .mat or .npz."
        )
    text = read_text(path, options.encoding)
    if _RELATION.match(text):  # KEEL's .dat files
        return read_arff
    return read_libsvm if is_libsvm(text) else read_table
