"""The options of `load`, as the readers see them."""

from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike
from typing import TypeAlias

from .._labels.cells import Notation

Columns: TypeAlias = str | Sequence[str]

ROLES = ("labels", "label_columns", "id", "truth", "group", "bag", "features", "ignore")


@dataclass(frozen=True)
class Template:
    """The columns of an earlier file or a fitted model, which a new file must supply."""

    feature_names: list[str]
    categories: dict[str, list[str]]
    label_names: list[str] | None  # None for a model: the new file need not have labels
    as_frame: bool


@dataclass(frozen=True)
class Options:
    """See `load`. None stands for an option that was not given."""

    task: str | None
    labels: str | None
    label_separator: str
    label_columns: Columns | None
    id: str | None
    truth: str | None
    group: str | None
    bag: str | None
    bag_labels: str | None
    features: Columns | None
    ignore: Columns | None
    categorical: Columns | None
    unlabelled: frozenset[str]  # as `label_keys` gives them
    match_case: bool
    sep: str | None
    decimal: str | None
    thousands: str | None
    encoding: str | None
    sheet: str | int | None
    header_row: int | None
    xml: str | PathLike[str] | None
    like: Template | None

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
    return "--" + option.replace("_", "-")
