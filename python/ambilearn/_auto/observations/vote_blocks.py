"""Passes over votes in blocks of rows, so that no step holds a matrix of all rows x classes."""

from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any

import numpy as np

from ..._labels.annotations import Annotations
from ..._utils.parts import add
from ..._utils.types import Array
from ...ops._jobs import in_blocks
from ..rows.part import Rows

# Every block reads and sums tables that have a row for each source or choice. It has at least this
# many times as many rows, so that those cost little.
_ROWS_PER_TABLE_ROW = 4


def sum_blocks(function: Callable[..., Any], votes: Annotations, *columns: Array) -> Any:
    """The sum of ``function(votes, *columns)`` over blocks, as `Rows.sum` takes it over parts."""
    return reduce(add, _each(lambda _, *block: function(*block), votes, columns))


def sum_blocks_of(rows: Rows[Annotations], function: Callable[[Annotations], Any]) -> Any:
    """The same over all parts, for a function of the votes alone."""
    return rows.sum(lambda part: sum_blocks(function, part.labels))


def map_blocks(
    function: Callable[..., Sequence[Array]], votes: Annotations, *columns: Array
) -> list[Array]:
    """``function(votes, *columns)``, whose results have an entry for each row."""
    first = slice(1)
    likes = function(votes.take(first), *(column[first] for column in columns))
    results = [np.empty((votes.n_rows, *like.shape[1:]), like.dtype) for like in likes]

    def fill(rows: slice, *block: Any) -> None:
        for result, values in zip(results, function(*block), strict=True):
            result[rows] = values

    _each(fill, votes, columns)
    return results


def _each(function: Callable[..., Any], votes: Annotations, columns: Sequence[Array]) -> list[Any]:
    def one(rows: slice) -> Any:
        return function(rows, votes.take(rows), *(column[rows] for column in columns))

    fewest = _ROWS_PER_TABLE_ROW * (len(votes.source_names) + len(votes.members))
    return in_blocks(one, max(votes.n_rows, 1), len(votes.classes), fewest)  # a part may be empty
