"""The one place where a name is matched to a class, and an id to a row."""

import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable
from difflib import get_close_matches
from itertools import repeat
from typing import Any

import numpy as np
import pandas as pd

from .._utils.types import Array, Indices
from .spelling import label_key, spellings, whole


class ClassIndex:
    """Finds labels among distinct classes. A label that is no class gets the position -1."""

    def __init__(self, classes: Iterable[Any]) -> None:
        self.classes = _listed(classes)
        self._places = {label: place for place, label in enumerate(self.classes)}

    def positions(self, labels: Iterable[Any]) -> Indices:
        """The class that is equal to each label."""
        return np.fromiter(map(self._places.get, _listed(labels), repeat(-1)), np.intp)

    def find(self, labels: Iterable[Any], *, retyped: bool = False) -> Indices:
        """The class that is equal to each label, or else the only one that it can mean.

        Spaces, letter case and "1.0" for 1 do not count, unless they tell two classes apart. If the
        labels are `retyped`, by a person or a spreadsheet, nor do the zeros before a number.
        """
        labels = _listed(labels)
        keys = [str, label_key, as_retyped] if retyped else [label_key]
        return _fill_in(self.positions(labels), labels, self.classes, keys)

    def extended(self, labels: Iterable[Any], *, exact: bool = False) -> tuple[list[Any], Indices]:
        """The classes followed by those of the distinct `labels` that are new, and their places.

        Labels are matched as by `find`, but only exactly if two of them would then be one class.
        """
        labels = _listed(labels)
        found = self.positions(labels) if exact else self.find(labels)
        if np.bincount(found[found >= 0]).max(initial=0) > 1:
            found = self.positions(labels)
        new = np.flatnonzero(found < 0)
        found[new] = len(self.classes) + np.arange(len(new))
        return [*self.classes, *(labels[place] for place in new)], found

    def spellings(self, labels: Iterable[str]) -> dict[str, str]:
        """Map each label to its class, and one that is no class to its commonest spelling."""
        counts = Counter(labels)
        pairs = zip(counts, self.find(counts), strict=True)
        known = {label: self.classes[place] for label, place in pairs if place >= 0}
        return known | spellings({label: n for label, n in counts.items() if label not in known})

    def closest(self, label: Any) -> Any:
        """The class of which `label` may be a misspelling, or None."""
        keys = list(map(label_key, self.classes))
        close = get_close_matches(label_key(label), keys, n=1)
        return self.classes[keys.index(close[0])] if close else None

    def columns_in(self, labels: Array, name: str) -> Indices:
        """Where each of a model's classes stands among `labels`. Text never meets numbers."""
        if (
            len(labels)
            and self.classes
            and isinstance(labels[0], str) != isinstance(self.classes[0], str)
        ):
            raise ValueError(
                f"{name} has labels such as {labels.tolist()[0]!r}, but the model's classes "
                f"are such as {self.classes[0]!r}. Name the labels as they were named in fit."
            )
        return ClassIndex(labels).positions(self.classes)


def refuse_repeats(classes: Array, name: str) -> None:
    repeated = classes[pd.Index(classes).duplicated()].tolist()
    if repeated:
        raise ValueError(f"{name} names the label {repeated[0]!r} twice. Merge or rename the two.")


def take_columns(matrix: Array, positions: Indices, fill: float = 0) -> Array:
    """The columns at `positions`; -1 gives a column of `fill`."""
    return np.pad(matrix, ((0, 0), (0, 1)), constant_values=fill).take(positions, axis=1)


def match_ids(keys: Any, ids: Any, *, retyped: bool = False) -> Indices:
    """The row of `ids` that each key names, or -1. A blank or repeated id names no row.

    The text "7.0" is "7", since pandas writes it so beside a blank. `retyped` keys are texts, and
    are matched as by `ClassIndex.find`.
    """
    keys, ids = (pd.Index(values, tupleize_cols=False) for values in (keys, ids))
    rows = np.flatnonzero(~(ids.duplicated(keep=False) | ids.isin([""])))
    found = np.append(rows, -1)[ids[rows].get_indexer(keys)]
    rules = [str, label_key, as_retyped] if retyped else [_as_whole]
    return found if (found >= 0).all() else _fill_in(found, keys.tolist(), ids.tolist(), rules)


def _fill_in(
    found: Indices, wanted: list[Any], known: list[Any], keys: Iterable[Callable[[Any], Any]]
) -> Indices:
    """Place what is not yet found by each key in turn, if just one known value has that key."""
    for key in keys:
        if len(missing := np.flatnonzero(found < 0)):
            counts = Counter(own := list(map(key, known)))
            lone = {one: place for place, one in enumerate(own) if counts[one] == 1 and one != ""}
            found[missing] = [lone.get(key(wanted[place]), -1) for place in missing.tolist()]
    return found


def _as_whole(value: Any) -> Any:
    return whole(value) if isinstance(value, str) else value


def as_retyped(value: Any) -> str:
    """Without what a spreadsheet changes: a quote that keeps text as text, and leading zeros."""
    text = label_key(unicodedata.normalize("NFKC", str(value)).strip().removeprefix("'"))
    return text.lstrip("0") or "0" if text.isdecimal() else text


def _listed(values: Iterable[Any]) -> list[Any]:
    return list(values.tolist() if isinstance(values, np.ndarray | pd.Series) else values)
