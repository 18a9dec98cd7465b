"""Gathering a table's rows into bags."""

from dataclasses import replace

import numpy as np
import pandas as pd

from ..._utils.types import Array, Indices
from .._dataset import Dataset
from .._matrices import bag_members, first_disagreement
from .._notes import quoted
from .._settling import evident_task
from .grid import Grid

_UNION = " If each instance has labels of its own, pass --bag-labels union."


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
    truthful = members if data.y_true is None else _rows_that_speak(members, data.y_true >= 0)
    for what, values, rows, remedy in (
        ("labels", data.Y, labelled, _UNION),
        ("true labels", data.y_true, truthful, ""),
        ("groups", data.groups, members, ""),
    ):
        if values is not None and values.size and (clash := first_disagreement(values, rows)):
            raise ValueError(
                f"Rows {grid.numbers[clash[0]]} and {grid.numbers[clash[1]]} are both in bag "
                f"{quoted([keys[clash[0]]])}, but their {what} differ. Give a bag's {what} in "
                f"full.{remedy}"
            )
    first = np.array([rows[0] for rows in labelled])
    X = data.X.iloc if isinstance(data.X, pd.DataFrame) else data.X
    return replace(
        data,
        X=[X[rows] for rows in members],
        Y=data.Y[first],
        y_true=None if data.y_true is None else data.y_true[[rows[0] for rows in truthful]],
        task=evident_task(data.Y[first], bags=True),
        ids=keys[first],
        groups=None if data.groups is None else data.groups[first],
    )


def _rows_that_speak(members: list[Indices], filled: Array) -> list[Indices]:
    """A bag's labels may stand on each of its rows, or on some with the others blank."""
    return [rows[filled[rows]] if filled[rows].any() else rows[:1] for rows in members]
