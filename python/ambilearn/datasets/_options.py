"""The options of `load`, as the readers see them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from typing import Any, TypeAlias

import pandas as pd

from .._labels.cells import Notation

Columns: TypeAlias = str | Sequence[str]
Table: TypeAlias = str | PathLike[str] | pd.DataFrame

ROLES = (
    "labels",
    "label_columns",
    "id",
    "truth",
    "group",
    "bag",
    "features",
    "ignore",
    "vote_columns",
    "text",
    "image",
)


@dataclass(frozen=True)
class Template:
    """The columns of an earlier file or a fitted model, which a new file must supply."""

    feature_names: list[str]
    categories: dict[str, list[str]]
    label_names: list[str] | None  # None for a model: the new file need not have labels
    as_frame: bool
    task: str | None = None
    text: Sequence[str] = ()
    image: str | None = None
    embedding: str | None = None


@dataclass(frozen=True)
class Options:
    """See `load`. None stands for an option that was not given."""

    task: str | None = None
    labels: str | None = None
    label_separator: str = "|"
    label_columns: Columns | None = None
    id: str | None = None
    truth: str | None = None
    group: str | None = None
    bag: str | None = None
    bag_labels: str | None = None
    features: Columns | None = None
    ignore: Columns | None = None
    categorical: Columns | None = None
    unlabelled: frozenset[str] = frozenset()  # as `label_keys` gives them
    match_case: bool = False
    sep: str | None = None
    decimal: str | None = None
    thousands: str | None = None
    encoding: str | None = None
    sheet: str | int | None = None
    header_row: int | None = None
    xml: str | PathLike[str] | None = None
    like: Template | None = None
    vote_columns: Columns | None = None
    votes: Table | None = None
    votes_in_table: bool = False  # `votes` is the data's own table
    truth_table: Table | None = None
    taxonomy: Table | Mapping[Any, Any] | None = None
    text: Columns | None = None
    image: str | None = None
    embedding: str | None = None

    @property
    def has_votes(self) -> bool:
        return self.task == "votes" or self.votes is not None or self.vote_columns is not None

    @property
    def needs_labels(self) -> bool:
        return self.like is None or self.like.label_names is not None

    @property
    def notation(self) -> Notation:
        return Notation(self.label_separator, self.unlabelled, self.match_case)

    def refuse(self, kind: str, *names: str) -> None:
        """Stop at an option that a reader cannot honour: passing over `ignore` would leak."""
        for name in names:
            if getattr(self, name) is not None:
                raise ValueError(f"{flag(name)} does not apply to {kind}.")


def flag(option: str) -> str:
    return "--" + option.removesuffix("_table").replace("_", "-")
