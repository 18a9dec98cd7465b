"""How a table was read."""

from dataclasses import dataclass
from typing import Any

from .._utils.state import State


@dataclass(frozen=True)
class TableSchema(State):
    """How a table was read. A model file can hold it, for `load_for_model`."""

    feature_names: list[str]
    label_separator: str
    options: dict[str, Any]
