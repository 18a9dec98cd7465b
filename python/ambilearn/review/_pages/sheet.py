"""The review sheet as a page."""

import hashlib
import json
import uuid
from collections.abc import Hashable, Mapping

import pandas as pd

from ..._templates import render
from ..._utils.spreadsheet import to_csv
from ..._utils.types import Indices
from .._reading import PAGE_MARK
from .._rows import ShownRows
from .content import contents

_KEYS = 9


def sheet_page(
    name: str, table: pd.DataFrame, shown: ShownRows, rows: Indices, random: bool
) -> str:
    """`table` is the CSV that the page saves."""
    labels, gap = list(map(str, shown.classes)), uuid.uuid4().hex
    pieces = to_csv(table.assign(verified=gap)).split(gap)
    cells = [to_csv(pd.DataFrame({"x": [label]})).partition("\n")[2][:-1] for label in labels]
    fingerprint = hashlib.sha256(json.dumps([pieces, labels]).encode()).hexdigest()
    state = {"name": name, "key": fingerprint, "classes": labels, "pieces": pieces, "cells": cells}
    entries = [entry.to_dict() for _, entry in table.iterrows()]
    offered = [_offered(shown, row, entry) for row, entry in zip(rows, entries, strict=True)]
    return render(
        "sheet.html",
        mark=PAGE_MARK,
        name=name,
        random=random,
        state=json.dumps(state),
        heading=shown.heading,
        classes=shown.classes,
        cards=zip(entries, contents(shown, rows), offered, shown.given[rows], strict=True),
    )


def _offered(shown: ShownRows, row: int, entry: Mapping[Hashable, object]) -> list[int]:
    """The classes that get a key. With few classes, each has the same key in every row."""
    if len(shown.classes) <= _KEYS:
        return list(range(len(shown.classes)))
    likely = [str(entry[name]) for name in ("label", "suggestion") if name in entry]
    more = [place for place, label in enumerate(shown.classes) if str(label) in likely]
    return list(dict.fromkeys([*shown.offered(row)[: _KEYS - 2].tolist(), *more]))
