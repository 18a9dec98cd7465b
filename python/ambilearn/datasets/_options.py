"""The options of `load`, as the readers see them."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from os import PathLike
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from .._labels.notation import Notation
from .._utils.note import Option, refusal
from ._names import Columns, column_key
from ._schema import TableSchema

Table: TypeAlias = str | PathLike[str] | pd.DataFrame

LABEL_ROLES = ("labels", "label_columns", "vote_columns")
ROLES = (*LABEL_ROLES, "id", "truth", "group", "bag", "features", "ignore", "text", "image")


@dataclass(frozen=True)
class Options:
    """See `load`. None stands for an option that was not given."""

    task: str | None = None
    labels: str | None = None
    label_separator: str | None = None
    label_columns: Columns | None = None
    unlabelled: frozenset[str] = frozenset()  # as `label_keys` gives them
    id: str | None = None
    truth: str | None = None
    truth_table: Table | None = None
    vote_columns: Columns | None = None
    votes: Table | None = None
    taxonomy: Table | Mapping[Any, Any] | None = None
    group: str | None = None
    bag: str | None = None
    bag_labels: str | None = None
    features: Columns | None = None
    ignore: Columns | None = None
    categorical: Columns | None = None
    text: Columns | None = None
    image: str | None = None
    embedding: str | None = None
    match_case: bool = False
    sep: str | None = None
    decimal: str | None = None
    thousands: str | None = None
    encoding: str | None = None
    sheet: str | int | None = None
    header_row: int | None = None
    xml: str | PathLike[str] | None = None
    like: TableSchema | None = None
    needs_labels: bool = True  # False for new rows that a model is to label
    votes_in_table: bool = False  # each row of the table is a vote
    is_part: bool = False  # the rows are some of a folder's, and may have no label, vote or truth

    @property
    def has_votes(self) -> bool:
        return self.task == "votes" or self.votes is not None or self.vote_columns is not None

    @property
    def notation(self) -> Notation:
        like = self.like or TableSchema()
        known = frozenset(like.label_names if self.is_part else ())
        separator = self.label_separator or "|"
        return Notation(
            separator, self.unlabelled, self.match_case, known, like.indicators, like.bare_lists
        )

    def named_columns(self) -> set[str]:
        """The keys of the columns that the options name, by which a header can be told."""
        names = list(self.like.feature_names) if self.like else []
        for role in ROLES:
            if (given := vars(self)[role]) is not None:
                for name in map(str, np.ravel(given).tolist()):
                    names += [*re.split("[,:]", name), name]
        # A number may be a position in a table with no header, and would then match its data.
        return {column_key(name) for name in names if not name.isdigit()}

    def refuse(self, kind: str, *names: str) -> None:
        """Stop at an option that a reader cannot honour: passing over `ignore` would leak."""
        for name in names:
            if vars(self)[name] is not None:
                template = "{option} does not apply to {kind}."
                option = Option.named(name.removesuffix("_table"))
                raise refusal("wrong-option", template, option=option, kind=kind)
