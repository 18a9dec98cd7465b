"""The one reader of votes: a table of rows x sources becomes `Annotations`."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from .._utils.note import Place
from .._utils.types import Array, Indices, Mask, MatrixLike
from .annotations import Annotations, number_choices
from .cells import Cells, read_cells
from .forms import class_array, has_named_columns
from .notation import Notation
from .notes import Notes, quoted
from .spelling import NUMBER
from .vote_tables import FilledCells, as_frame, filled_cells, refuse_other_tables

# The key in `DataFrame.attrs` by which a reader of files says that it has given the warnings.
WARNED = "ambilearn.warned"


def read_votes(
    votes: MatrixLike,
    *,
    known: Array | None = None,
    notation: Notation | None = None,
    notes: Notes | None = None,
    name: str = "votes",
    tallied: Callable[[Array, bool], Mask] | None = None,
) -> Annotations:
    """Read a DataFrame or an array of rows x sources, or a vector, which is one source.

    A cell is a label, a set of labels in any form of `read_cells`, or missing. A source that
    repeats a label in some cell holds tallies: each label in its cells is a vote of its own.

    `known` are a fitted model's classes, which are taken as they stand. Without them, a table with
    no vote, or one that seems to hold something else, is refused. Warnings go to `notes`, if given.
    `tallied` says instead which sources hold tallies, given their names and whether those are real.
    """
    own_notes = Notes() if notes is None else notes
    frame = as_frame(votes, name)
    if known is None:
        refuse_other_tables(frame, name, own_notes)
    cells = filled_cells(frame, known, own_notes)

    def place(cell: int) -> Place:
        column = ", column {column}," if frame.shape[1] > 1 else ""
        source = quoted([frame.columns[cells.sources[cell]]])
        return Place(cells.rows[cell], source, f"Row {{row}}{column} of {name}")

    notation = replace(notation or Notation(caller="votes"), indicators=False)
    if known is not None:
        notation = replace(notation, known=frozenset(known.tolist()))
    labels = _labels_of(read_cells(cells.entries, notation, own_notes, place, cells.codes), place)
    classes = np.unique(class_array(list({label for entry in labels for label in entry}), name))
    if known is None and not len(classes):
        raise ValueError(
            f"{name} has no vote in any row. Give some rows a label; None, NaN and a blank mean "
            "that a source did not vote, and so does -1 among whole numbers."
        )
    if classes.dtype.kind == "f":  # as pandas makes them of whole numbers with blanks
        classes = classes.astype(np.int64)
    sources, named = frame.columns.to_flat_index().to_numpy(), has_named_columns(frame)
    repeats = np.array([len(set(entry)) < len(entry) for entry in labels], bool)[cells.codes]
    holds_tallies = np.isin(np.arange(len(sources)), cells.sources[repeats])
    if tallied:
        holds_tallies = tallied(sources, named)
    found = Annotations(
        *_list_votes(cells, labels, classes, holds_tallies[cells.sources] | repeats),
        classes,
        sources,
        named,
        holds_tallies,
        verified=np.full(len(frame), -1),
        at_random=np.zeros(len(frame), bool),
    )
    if known is None:
        _refuse_names_of_rows(found, name)
    if notes is None and not frame.attrs.get(WARNED):
        own_notes.raise_warnings(name)
    return found


def _labels_of(cells: Cells, place: Callable[[int], Place]) -> list[list[Any]]:
    """The labels of each distinct cell, repeats included."""

    def where(entry: int) -> Place:
        return place(int(np.argmax(cells.codes == entry)))

    labels = [names or [] for names in cells.members]
    numbers = [entry for entry, names in enumerate(labels) if _any_number(names)]
    for entry, names in enumerate(labels) if numbers else ():
        # Beside numbers, "1|2" is the numbers 1 and 2.
        for text in (n for n in names if isinstance(n, str) and not NUMBER.fullmatch(n)):
            number_at = where(numbers[0])
            number_at = replace(number_at, form=number_at.form.lower())
            raise ValueError(
                f"Unknown label type: {where(entry)} has the text {quoted([text])}, but "
                f"{number_at} has a number. Write all labels as "
                "text or all as numbers, and a missing vote as None."
            )
        labels[entry] = names = [float(n) if isinstance(n, str) else n for n in names]
        for number in (n for n in names if isinstance(n, float | np.floating) and n % 1 != 0):
            raise ValueError(
                f"Unknown label type: continuous. {where(entry)} has {number}, but labels must be "
                "names or whole numbers. Turn scores into classes first."
            )
    return labels


def _any_number(labels: list[Any]) -> bool:
    return any(isinstance(label, int | float | np.number | np.bool_) for label in labels)


def _list_votes(
    cells: FilledCells, labels: list[list[Any]], classes: Array, tallied: Mask
) -> tuple[Indices, Indices, Indices, Mask]:
    """The rows, sources and choices of the votes, and the members of the choices."""
    places = {label: place for place, label in enumerate(classes.tolist())}
    columns = [[places[label] for label in names] for names in labels]
    whole = np.bincount(cells.codes[~tallied], minlength=len(columns)) > 0
    members, choices = number_choices(
        [entry if used else [] for entry, used in zip(columns, whole, strict=True)], len(classes)
    )
    # Each distinct cell has two readings: as one choice, and as a tally.
    readings = [[choice] if choice >= 0 else [] for choice in choices.tolist()] + columns
    sizes = np.array([len(reading) for reading in readings], np.intp)
    flat = np.array([choice for reading in readings for choice in reading], np.intp)
    reading = cells.codes + tallied * len(columns)
    cell = np.repeat(np.arange(len(reading)), sizes[reading])
    within = np.arange(len(cell)) - (sizes[reading].cumsum() - sizes[reading])[cell]
    found = flat[(sizes.cumsum() - sizes)[reading[cell]] + within]
    return cells.rows[cell], cells.sources[cell], found, members


def _refuse_names_of_rows(votes: Annotations, name: str) -> None:
    """An id column among the sources would make a class of every row."""
    if len(votes.source_names) < 2 or len(votes.classes) < max(20, votes.n_rows / 2):
        return
    sayers = pd.DataFrame({"choice": votes.choices, "source": votes.sources})
    once = sayers.drop_duplicates("choice", keep=False)["source"]
    own = np.bincount(once, minlength=len(votes.source_names))
    if own.max() > 0.8 * votes.n_rows:
        raise ValueError(
            f"Column {quoted([votes.source_names[own.argmax()]])} of {name} has another value in "
            "nearly every row, so it is not a source of votes. Drop it or, if the table has one "
            "vote in each row, pass it through votes.from_long."
        )
