"""The record that `load` returns."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple, TypeVar, cast

import numpy as np
import pandas as pd

from .._labels.annotations import Annotations
from .._labels.order import check_order
from .._labels.reading import read_assignments
from .._labels.tag_votes import read_tag_votes
from .._labels.truth import are_numbered, one_label_each, read_truth, truth_columns
from .._labels.vote_cells import same_frame
from .._labels.votes import read_votes
from .._utils.frames import to_pandas, to_pandas_each
from .._utils.note import Note
from .._utils.types import Array, Indices, Mask, MatrixLike, is_sparse, take
from ..base import Task
from ._encoder import TableEncoder
from ._schema import TableSchema

Result = TypeVar("Result")


class _TaskField:
    """A field that is set by a task's name, and holds the `Task`."""

    def __get__(self, data: object, owner: type | None = None) -> Task:
        return Task.PARTIAL if data is None else Task(vars(data)["task"])

    def __set__(self, data: object, name: str) -> None:
        vars(data)["task"] = Task(name)


class UnframedVotes(NamedTuple):
    """Stands for `Dataset.votes` until somebody asks for that frame, which can be very large."""

    votes: Annotations
    ids: Array | None


class _VotesField:
    """A field that holds a frame, and makes it from `UnframedVotes` when it is first read."""

    def __get__(self, data: "Dataset | None", owner: type | None = None) -> pd.DataFrame | None:
        if data is None:
            return None
        if isinstance(held := vars(data)["votes"], UnframedVotes):
            frame = held.votes.to_frame(held.ids)
            vars(data).update(_votes=held.votes, _votes_as_read=frame.copy(), votes=frame)
        return cast(pd.DataFrame | None, vars(data)["votes"])

    def __set__(self, data: object, votes: "pd.DataFrame | UnframedVotes | None") -> None:
        vars(data)["votes"] = to_pandas(votes)


@dataclass(eq=False, repr=False)
class Dataset:
    """Features, labels and what else a file says about its rows.

    Attributes
    ----------
    X : array, CSR array, DataFrame, or a list of bags
        From `load`, a DataFrame (or a list of them) means that there are categories or blank
        cells, so that a `TableEncoder` must come before the estimator.
    Y : array of shape (n_rows, n_labels)
        From `load`, float32: 1 for a candidate or an assigned label, NaN for unknown.
    task : str
        Held as a `base.Task`, which is equal to its name.
    label_names, feature_names : list
        By default a DataFrame's columns, or else "0", "1", ... and "x1", "x2", ...
    y_true : array of shape (n_rows,) or (n_rows, n_labels), or None
        Each row's true label, as a column index of `Y`, or NaN where it is not known; a 0/1 matrix
        like `Y` if a row may have several. Label names are turned into those. Integers that could
        be either names or column indices are refused if the two readings differ. For a file with
        one label in each row and no truth, `load` copies the labels here, to score new rows by.
    ids, groups : arrays of shape (n_rows,) or None
        Each row's identifier, and the group that cross-validation must keep together.
    folds : list of (train, test) index arrays, or None
    test : Dataset or None
        The test part of a file that holds two.
    notes : list of Note
        What was read and assumed, warnings included. Each is a string.
    unlabelled : boolean array of shape (n_rows,), or None
        The rows that have every label as a candidate only because their labels were blank, or that
        have no vote.
    votes : DataFrame of shape (n_rows, n_sources), or None
        What each source said, as `votes.AutoVote` takes it. `Y` then marks the labels that got a
        vote; for the task "tag-votes", those that most of the row's sources gave. After `load`, the
        frame is made when it is first used. `annotations` needs none, and far less memory.
    text : list of str
    image, embedding, prompt : str or None
        The columns of `X` that hold text, the one that holds paths of images, and the model that
        turns them into numbers, with the words that it reads before each text.
    schema : TableSchema or None
        From `load`, how the file was read.
    name : str
        The name of the file that was read.
    inputs : tuple of Path
        That file, and any of votes, truth or a taxonomy. `Workflow` never writes over them.
    first_row : int
        Of a part of a folder, how many rows the parts before it have. Otherwise 0.
    """

    # Any `MatrixLike` may be given, and keeps its own type.
    X: Any
    Y: Any
    task: _TaskField = _TaskField()
    label_names: list[Any] = field(default_factory=list)
    y_true: Array | None = None
    feature_names: list[str] = field(default_factory=list)
    ids: Array | None = None
    groups: Array | None = None
    folds: list[tuple[Indices, Indices]] | None = None
    test: "Dataset | None" = None
    notes: list[Note] = field(default_factory=list)
    unlabelled: Mask | None = None
    votes: _VotesField = _VotesField()
    text: list[str] = field(default_factory=list)
    image: str | None = None
    embedding: str | None = None
    prompt: str | None = field(default=None, kw_only=True)
    schema: TableSchema | None = field(default=None, kw_only=True)
    name: str = field(default="", kw_only=True)
    inputs: tuple[Path, ...] = field(default=(), kw_only=True)
    first_row: int = field(default=0, kw_only=True)
    # `dataclasses.replace` hands this on, so that columns are not read as names a second time.
    _truth_as_read: Array | None = field(default=None, kw_only=True)
    # `load` has filled in `y_true` from the given labels; see `separate_truth`.
    _truth_copied: bool = field(default=False, kw_only=True)
    # The votes as `load` read them, and a copy of their frame, which shows if `votes` has changed.
    _votes: Annotations | None = field(default=None, kw_only=True)
    _votes_as_read: pd.DataFrame | None = field(default=None, kw_only=True)
    # Of an export, fields that are no features, but tell a person what each row is.
    _shown: pd.DataFrame | None = field(default=None, kw_only=True)
    _parents: frozenset[str] = field(default=frozenset(), kw_only=True)  # of a taxonomy, as keys

    def __post_init__(self) -> None:
        self.X, self.Y = to_pandas_each(self.X), to_pandas(self.Y)
        self.ids, self.groups = to_pandas(self.ids), to_pandas(self.groups)
        by_row = "Y", "votes", "y_true", "ids", "groups"
        check_order(self.X, **{name: vars(self)[name] for name in by_row})
        if np.ndim(self.Y) != 2:
            raise ValueError("Y must be a rows x labels matrix: see datasets.encode_labels.")
        if len(self.label_names) == 0:
            named = isinstance(self.Y, pd.DataFrame)
            self.label_names = list(self.Y if named else map(str, range(np.shape(self.Y)[1])))
        if self.y_true is not None and self.y_true is not self._truth_as_read:
            self.y_true = _by_column(self.y_true, self)
        self._truth_as_read = self.y_true
        if len(self.feature_names) == 0:
            rows = self.X[0] if self.task.bags else self.X
            named = isinstance(rows, pd.DataFrame)
            self.feature_names = list(map(str, rows)) if named else numbered(np.shape(rows)[1])

    @property
    def label_frame(self) -> pd.DataFrame:
        """`Y` with `label_names` as its columns: a model fitted on it predicts names."""
        matrix = self.Y.toarray() if is_sparse(self.Y) else np.asarray(self.Y)
        return pd.DataFrame(matrix, columns=self.label_names)

    @property
    def feature_frame(self) -> Any:
        """`X`, or each bag, with `feature_names` as its columns. Sparse `X` stays as it is."""
        columns = pd.Index(self.feature_names)

        def named(rows: Any) -> Any:
            if is_sparse(rows) or isinstance(rows, pd.DataFrame):
                return rows
            return pd.DataFrame(rows, columns=columns)

        return [named(bag) for bag in self.X] if self.task.bags else named(self.X)

    @property
    def annotations(self) -> Annotations:
        """What an estimator is fitted to, as `y`: `votes` for that task, and otherwise `Y`.

        It follows any change to those, and no cell of a file is parsed again.
        """
        if self.task.voted and isinstance(held := vars(self)["votes"], UnframedVotes):
            return held.votes
        if self.task.voted and self.votes is not None:
            read, frame = self._votes, self._votes_as_read
            unchanged = frame is not None and same_frame(frame, self.votes)
            reader = read_tag_votes if self.task.label_sets else read_votes
            return read if read is not None and unchanged else reader(self.votes)
        Y, _ = read_assignments(
            self.Y if is_sparse(self.Y) else np.asarray(self.Y), None, allow_unknown=True
        )
        if self.task.label_sets:
            return Annotations.of_tags(Y, self.label_names)
        if self.task.one_label and (Y.sum(axis=1) == 1).all():
            return Annotations.of_labels(Y.argmax(axis=1), self.label_names)
        return Annotations.of_candidates(
            Y == 1 if self.task is Task.VOTES else Y != 0, self.label_names
        )

    @property
    def n_rows(self) -> int:
        """The number of rows, or of bags."""
        return int(np.shape(self.Y)[0])

    @property
    def row_ids(self) -> Array:
        """`ids`, or else the rows' numbers from 1."""
        return np.arange(1, self.n_rows + 1) if self.ids is None else np.asarray(self.ids)

    @property
    def sample(self) -> "Dataset":
        """The data set itself. `DatasetInParts.sample` holds only some of the rows."""
        return self

    def map(self, function: Callable[..., Result], *columns: MatrixLike) -> list[Result]:
        """Return ``[function(self, *columns)]``, as `DatasetInParts.map` does for each part."""
        return [function(self, *columns)]

    def make_encoder(self) -> TableEncoder:
        """Return an unfitted `TableEncoder` that knows the text and image columns of `X`."""
        return TableEncoder(
            text=list(self.text) or None,
            image=self.image or None,
            embedding=self.embedding or None,
            prompt=self.prompt,
            match_case=bool(self.schema and self.schema.match_case),
        )

    def __repr__(self) -> str:
        return (
            f"<Dataset: {self.task}, {np.shape(self.Y)[0]} "
            f"{'bags' if self.task.bags else 'rows'}, "
            f"{len(self.feature_names)} features, {len(self.label_names)} labels>"
        )


def changed(data: Dataset, **changes: Any) -> Dataset:
    """As `dataclasses.replace`, which reads every field, and so would make the frame of votes."""
    return replace(data, **{"votes": vars(data)["votes"]} | changes)


def with_truth(data: Dataset, columns: Array) -> Dataset:
    """`columns` are never taken for names. They are integers, unless NaN marks an unknown truth."""
    columns = columns if np.isnan(columns).any() else columns.astype(np.intp)
    return replace(data, y_true=columns, _truth_as_read=columns)


def separate_truth(data: Dataset) -> Array | None:
    """`y_true`, unless it is only a copy of the given labels, and so cannot judge them."""
    if data._truth_copied and data.y_true is not None:
        copy = np.arange(len(data.label_names)) == np.reshape(data.y_true, (data.n_rows, -1))
        if np.array_equal(copy, data.label_frame):  # a caller may have replaced either since
            return None
    return data.y_true


def take_labels(data: Dataset, rows: Indices) -> Dataset:
    """Some rows of a table's data set, before it has its features and its frame of votes."""
    names = "X", "Y", "y_true", "ids", "groups", "unlabelled", "_votes"
    taken = {name: take(vars(data)[name], rows) for name in names}
    return replace(data, **taken, _truth_as_read=taken["y_true"])


def current_schema(data: Dataset) -> TableSchema:
    """`data.schema`, with all that the data set itself says."""
    return replace(
        data.schema or TableSchema(),
        feature_names=list(map(str, data.feature_names)),
        text=list(data.text),
        image=data.image,
        embedding=data.embedding,
        prompt=data.prompt,
        as_frame=isinstance(data.X[0] if data.task.bags else data.X, pd.DataFrame),
        task=str(data.task),
        label_names=list(map(str, data.label_names)),
    )


def _by_column(y_true: MatrixLike, data: Dataset) -> Array:
    """Column numbers where each row has one of the labels, or none is known; else a matrix."""
    n_rows, classes = np.shape(data.Y)[0], np.array(data.label_names, dtype=object)
    values = one_label_each(y_true, len(classes))
    if values is not None and len(values) == n_rows:
        columns, blank = truth_columns(values, classes), pd.isna(values)
        if (blank | (columns >= 0)).all():
            return np.where(blank, np.nan, columns) if blank.any() else columns
    if are_numbered(classes):  # "0" and 0 are then one label
        named = isinstance(y_true, pd.DataFrame) and isinstance(y_true.columns[0], str)
        classes = classes.astype(str) if named else np.arange(len(classes))
    truth = read_truth(y_true, n_rows, classes)
    single = not data.task.label_sets and (truth.sum(axis=1) == 1).all()
    return truth.argmax(axis=1) if single else truth


def numbered(n_features: int) -> list[str]:
    """Names for the features of a file that has none."""
    return [f"x{number}" for number in range(1, n_features + 1)]
