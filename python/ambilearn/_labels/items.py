"""Taking each cell apart into its items, as they were written."""

from collections.abc import Callable, Mapping, Set
from dataclasses import replace
from numbers import Number
from typing import Any

import pandas as pd

from .._utils.note import Place, refusal
from .lists import find_lists, is_printed_mapping
from .notation import COLLECTIONS, Notation, as_typed
from .notes import quoted


def split_cells(
    entries: list[Any], notation: Notation, where: Callable[[int], Place]
) -> tuple[list[list[Any] | None], bool, Notation]:
    """Each entry's items, or None for a blank; whether all are in sequences; and the notation."""
    separator = as_typed(notation.separator)
    texts = (entry for entry in entries if isinstance(entry, str) and entry not in notation.known)
    lists, bare = find_lists(texts, notation.bare_lists)

    def parts(text: str) -> list[Any]:
        return [name for part in text.split(separator) if (name := part.strip())]

    rows: list[list[Any] | None] = []
    sequences = True
    for position, entry in enumerate(entries):
        items: list[Any] | None
        ordered = False
        if isinstance(entry, Mapping) or (isinstance(entry, str) and is_printed_mapping(entry)):
            raise refusal(
                "mapping-cell",
                "{place} has the mapping {cell}. Give only the labels that apply, as a list.",
                where(position),
                cell=quoted([entry]),
            )
        if isinstance(entry, COLLECTIONS):
            items = [None if _is_missing(item) else item for item in entry]
            ordered = not isinstance(entry, Set)
            if any(isinstance(item, (*COLLECTIONS, Mapping)) for item in items):
                template = "{place} has lists inside a list. Give one flat list."
                raise refusal("nested-lists", template, where(position))
        elif notation.is_blank(entry):
            items = None
        elif not isinstance(entry, str):
            items = None if pd.isna(entry) else [entry]
        elif entry in notation.known:
            items = [entry]
        elif printed := lists.get(entry):
            if (not printed.quoted and "..." in printed.items) or "' ... '" in entry:
                raise refusal(
                    "list-cut-short",
                    "{place} has a list that was cut short with '...' when it was printed. "
                    "Save the lists in full, as with tolist().",
                    where(position),
                )
            items, ordered = [(item or "").strip() or None for item in printed.items], True
            if not printed.quoted:
                items = [name for item in items for name in (parts(item) if item else [None])]
        else:
            items = parts(entry) or None
        rows.append(items)
        sequences &= ordered or not items
    return rows, sequences, replace(notation, bare_lists=bare)


def _is_missing(item: Any) -> bool:
    return item is None or item is pd.NA or (isinstance(item, Number) and item != item)
