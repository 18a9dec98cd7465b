"""Joining a review sheet to the data: its ids to rows, and its answers to classes."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from .._labels.classes import ClassIndex, as_retyped, match_ids
from .._utils.note import Note, Place, refusal
from .._utils.warn import warn_user
from ..base import Task
from ..datasets import Dataset
from ..review import Sheet
from ._rows import Data

# Fewer rows than this may have changed towards their answers by chance.
_FEWEST_CORRECTED = 3
_LISTED_CLASSES = 10


class Answer(NamedTuple):
    row: int  # in the data
    id: str
    label: Hashable
    place: Place  # in the sheet


class JoinedSheet(NamedTuple):
    name: str
    sheet: Sheet
    rows: set[int]  # all that the sheet names, with an answer or without
    answers: list[Answer]
    corrected: bool  # the answers seem to have been copied into the data's own labels


def join(name: str, sheet: Sheet, data: Data) -> JoinedSheet:
    """Refuse an id that names no row, and an answer that names no class."""
    found = _find_rows(sheet.ids, data)
    classes, columns = _classes(data), ClassIndex(data.label_names)
    positions = classes.find([text or "" for text in sheet.answers], retyped=True)
    answers, strange, towards_answer = [], [], []
    entries = zip(sheet.ids, sheet.answers, positions, sheet.lines, sheet.given, found, strict=True)
    for id, text, position, line, names, match in entries:
        place = Place.in_argument(name, line)
        if match is None:
            template = (
                "{place} has the id {id!r}, which is not the id of one row of the data. Give the "
                "file and the {--id} that the sheet was made with, or correct the id."
            )
            raise refusal("sheet-id", template, place, id=id)
        if text is None:
            continue
        if position < 0:
            raise _no_class(text, classes, place)
        (row, now), label = match, classes.classes[position]
        answers.append(Answer(row, id, label, place))
        shown, true = set(columns.find(names, retyped=True)), set(columns.positions([label]))
        if shown and -1 not in shown and shown != now:
            towards_answer.append(true <= now <= shown | true)
            if now != true and not shown <= now:
                strange.append((line, names))
    if strange:
        line, names = min(strange)
        _doubt_the_rows(data, Place.in_argument(name, line), names, len(strange))
    corrected = len(towards_answer) >= _FEWEST_CORRECTED and all(towards_answer)
    return JoinedSheet(name, sheet, {match[0] for match in found if match}, answers, corrected)


def join_mapping(
    pairs: Iterable[tuple[object, Any]], earlier: JoinedSheet | None, data: Data
) -> JoinedSheet:
    """Pairs of an id and a label or None. They replace the `earlier` answers for their rows."""
    ids, answers = [], []
    for id, label in pairs:
        ids.append(str(id))
        answers.append(None if pd.isna(label) is True else str(label).strip() or None)
    lines = list(range(1, len(ids) + 1))
    new = join("the mapping", Sheet(ids, answers, lines, False, 0, None, [[]] * len(ids)), data)
    kept = [one for one in earlier.answers if one.row not in new.rows] if earlier else []
    return new._replace(answers=kept + new.answers)


def refuse_positions(labels: "pd.Series[Any]", data: Data) -> None:
    """Rows without ids count from 1, but the index of a user's own table counts from 0."""
    labels = labels.dropna()
    if data.sample.ids is not None or labels.index.dtype.kind != "i" or labels.index.name == "id":
        return
    columns = ClassIndex(data.label_names).find(list(map(str, labels)), retyped=True)

    def n_given(shift: int) -> int:
        found = _find_rows([str(number + shift) for number in labels.index], data)
        return sum(bool(row and own in row[1]) for own, row in zip(columns, found, strict=True))

    # The user of a DataFrame has that index at hand, so there the ids must fit better.
    if len(labels) and n_given(1) + (not data.inputs) > n_given(0):
        raise ValueError(
            "The index of this Series may count rows from 0, but their ids count from 1. If it "
            'holds ids, pass labels.rename_axis("id"). If not, add 1 to it first.'
        )


def refuse_repeated_ids(data: Data) -> None:
    hashes = data.map(lambda part: pd.util.hash_array(part.row_ids.astype(str).astype(object)))
    if (repeated := pd.Index(np.concatenate(hashes)).duplicated()).any():
        template = (
            "{place} repeats an id, so an answer could not find its row. Name a column of distinct "
            "values with {--id}."
        )
        place = Place(int(repeated.argmax()) + 1, form="Data row {row}")
        raise refusal("review-repeated-id", template, place)


def _classes(data: Data) -> ClassIndex:
    """In data with votes, a label that only the truth has is no class."""
    if data.task is not Task.VOTES:
        return ClassIndex(data.label_names)
    voted = np.any(data.map(lambda part: (part.label_frame == 1).any().to_numpy()), axis=0)
    return ClassIndex(data.label_names[column] for column in np.flatnonzero(voted))


def _no_class(text: str, classes: ClassIndex, place: Place) -> ValueError:
    names, close = list(map(str, classes.classes)), classes.closest(text)
    if len(names) > _LISTED_CLASSES:
        names = [*names[: _LISTED_CLASSES - 2], "...", names[-1]]
    hint = f"Those are {', '.join(names)}." if close is None else f"Did you mean {str(close)!r}?"
    template = (
        "{place} has the label {label!r}, which is none of the classes. {hint} Write one class or "
        "nothing, or add a new one to that row's labels or votes in the data."
    )
    return refusal("sheet-label", template, place, label=text, hint=hint)


def _doubt_the_rows(data: Data, place: Place, names: list[str], count: int) -> None:
    """A row's number is no proof that it is the same row, as an id is."""
    start = "{place} shows {shown!r}, but that row of the data has other labels ({count} in all)."
    details = {"shown": " | ".join(names), "count": count}
    if data.sample.ids is None:
        remedy = (
            " With no {--id}, rows are matched by number: give the file in the order that the "
            "sheet was made with. If only labels changed, delete that column of the sheet."
        )
        raise refusal("sheet-other-rows", start + remedy, place, **details)
    remedy = (
        " Unless you changed the labels, the answers belong to other rows: give the file and the "
        "{--id} that the sheet was made with."
    )
    warn_user(Note("sheet-other-rows", start + remedy, place, **details))


def _find_rows(ids: Sequence[str], data: Data) -> list[tuple[int, set[int]] | None]:
    """For each id, the one row that it can mean, and the columns of that row's labels."""

    def rows_like(key: Callable[[str], str]) -> list[tuple[str, int, set[int]]]:
        wanted = set(map(key, ids))

        def search(part: Dataset) -> list[tuple[str, int, set[int]]]:
            given = part.label_frame.to_numpy() == 1
            return [
                (id, part.first_row + row, set(np.flatnonzero(given[row])))
                for row, id in enumerate(map(str, part.row_ids))
                if key(id) in wanted
            ]

        return list(chain.from_iterable(data.map(search)))

    rows = rows_like(str)
    if {row[0] for row in rows} != set(ids):  # this is slow, and most sheets never need it
        rows = rows_like(as_retyped)
    places = match_ids(ids, [row[0] for row in rows], retyped=True)
    return [None if place < 0 else rows[place][1:] for place in places]
