"""A file's column of label names, through the reader that Python objects go through too."""

import re
from collections.abc import Callable, Iterable
from contextvars import ContextVar
from typing import Any

import numpy as np

from ..._labels.cells import read_cells
from ..._utils.note import Place
from ..._utils.types import Array
from .._files import MEMORY, check_cells
from .._notes import Notes, quoted
from .._options import Options

_MANY_LABELS = 2000
_COPIES = 10  # bytes for each entry of the label matrix, with its temporary copies
# Set while one part of a table is read. It may have no label, vote or truth, or too few labels to
# tell what -1 is.
LABELS_OF_WHOLE: ContextVar[frozenset[str]] = ContextVar("labels", default=frozenset())


def read_label_names(
    cells: Iterable[str],
    options: Options,
    notes: Notes,
    place: Callable[[int], Place] = lambda row: Place(row + 1, form="Data row {row}"),
) -> tuple[Array, list[str]]:
    """Return the label matrix, with a row of NaN for a blank cell, and the sorted names."""
    found = read_cells(cells, options.notation, notes, place)
    if found.indicators is not None:
        notes.say("Each label cell is a list of 0/1 marks, so the labels are named 0, 1, ...")
        return found.indicators, [str(number) for number in range(found.indicators.shape[1])]
    names = sorted_names(found.names, len(found.codes))
    if not names and not found.unlabelled.all():
        names = sorted(LABELS_OF_WHOLE.get())[:1]  # without a column, [] would look like a blank
    if not names and options.needs_labels:
        raise ValueError("Its labels are all blank.")
    Y = found.mask(names).astype(np.float32)
    Y[found.unlabelled] = np.nan
    return Y, names


def sorted_names(labels: Iterable[Any], n_rows: int) -> list[Any]:
    """The columns of a label matrix, once it is known to fit. Numbers are sorted by value."""
    names = sorted(labels)
    if all(re.fullmatch(r"[+-]?[0-9]{1,18}", str(name)) for name in names):
        names.sort(key=int)
    if len(names) > _MANY_LABELS and _COPIES * n_rows * len(names) > MEMORY.value():
        raise ValueError(
            f"It has {len(names):,} different labels in {n_rows:,} rows, such as "
            f"{quoted(names[:2])}, and their matrix would be out of proportion to the file. Check "
            "--labels and --label-separator, or leave out the rarest labels."
        )
    check_cells((n_rows, len(names)), "The label matrix")
    check_cells(
        (len(names), max(map(len, map(str, names)), default=0)),
        "The labels, padded to the longest,",
    )
    return names
