"""Gathering a table's rows into bags."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import pandas as pd

from ..._labels.notes import quoted
from ..._utils.note import Note, refusal
from ..._utils.types import Array, Indices
from .._dataset import Dataset, with_truth
from .._matrices import bag_members, first_disagreement
from .._settling import evident_task
from .grid import Grid

_UNION = Note("union", " If each instance has labels of its own, pass {--bag-labels union}.")


def unite_labels(Y: Array, keys: Array) -> Array:
    """Give each row every label of its bag. A label stays unknown if no row has it for sure."""
    codes, distinct = pd.factorize(keys)
    labelled = ~np.isnan(Y).all(axis=1)
    # Ranked so that the maximum is the union: no labelled row, absent, unknown, present.
    ranks = np.full((len(distinct), Y.shape[1]), -1, dtype=np.float32)
    np.maximum.at(ranks, codes[labelled], np.nan_to_num(Y[labelled], nan=0.5))
    ranks[(ranks != 0) & (ranks != 1)] = np.nan
    return ranks[codes]


def gather_bags(data: Dataset, keys: Array, grid: Grid) -> Dataset:
    members = bag_members(keys)
    labelled = _rows_that_speak(members, ~np.isnan(data.Y).all(axis=1))
    truthful = members if data.y_true is None else _rows_that_speak(members, ~np.isnan(data.y_true))
    for what, values, rows, remedy in (
        ("labels", data.Y, labelled, _UNION),
        ("true labels", data.y_true, truthful, ""),
        ("groups", data.groups, members, ""),
    ):
        if values is not None and values.size and (clash := first_disagreement(values, rows)):
            raise refusal(
                "bag-differs",
                "Rows {one} and {other} are both in bag {bag}, but their {what} differ. Give a "
                "bag's {what} in full.{remedy}",
                one=grid.numbers[clash[0]],
                other=grid.numbers[clash[1]],
                bag=quoted([keys[clash[0]]]),
                what=what,
                remedy=remedy,
            )
    first = np.array([rows[0] for rows in labelled])
    # Slices of one sorted copy: pandas takes far longer to pick each bag's rows.
    order, edges = np.concatenate(members), np.cumsum([0, *map(len, members)]).tolist()
    X = data.X.iloc[order].iloc if isinstance(data.X, pd.DataFrame) else data.X[order]
    y_true = None if data.y_true is None else data.y_true[[rows[0] for rows in truthful]]
    gathered = replace(
        data,
        X=[X[start:stop] for start, stop in pairwise(edges)],
        Y=data.Y[first],
        y_true=None,
        task=evident_task(data.Y[first], bags=True),
        ids=keys[first],
        groups=None if data.groups is None else data.groups[first],
    )
    return gathered if y_true is None else with_truth(gathered, y_true)


def _rows_that_speak(members: list[Indices], filled: Array) -> list[Indices]:
    """A bag's labels may stand on each of its rows, or on some with the others blank."""
    return [rows[filled[rows]] if filled[rows].any() else rows[:1] for rows in members]
