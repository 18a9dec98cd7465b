"""Very many rows in memory, treated as rows in parts: a sample makes every choice."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any, Generic, Self

import numpy as np
from sklearn.utils import gen_even_slices

from ..._blocks.landmarks import rare_rows
from ..._utils.parts import add
from ..._utils.types import Array, Mask
from .folds import FOLDS, RowFolds
from .groups import group_folds
from .part import Labelled, Part

# Each block adds its own matrices of sums, so it is worth making them long.
_BLOCK_ROWS = 100_000


@dataclass(frozen=True)
class Sampled(Generic[Labelled]):
    """The `Rows` that are runs of one part, all of whose rows are useful."""

    blocks: list[Part[Labelled]]
    sample: Part[Labelled]

    @classmethod
    def of(cls, part: Part[Labelled], labels: Mask, size: int, seed: int) -> Self:
        """The sample has `size` typical rows, and a few more for each of the rare `labels`."""
        if part.groups is None:
            part = replace(part, folds=RowFolds.of_rows(part.keys).of(part.keys))
        else:
            part = replace(part, folds=group_folds(part.groups, FOLDS))
        order = np.random.default_rng(seed).permutation(len(labels))
        # A label that is rare among a tenth of the sample may be missing from all of it.
        rows = np.union1d(order[:size], rare_rows(labels, order, size // 10))
        sample = replace(part.take(rows), typical=np.isin(rows, order[:size]))
        runs = gen_even_slices(len(labels), len(labels) // _BLOCK_ROWS + 1)
        return cls([part.take(run) for run in runs], sample)

    @property
    def n_rows(self) -> int:
        return sum(len(block.useful) for block in self.blocks)

    def sum(self, function: Callable[[Part[Labelled]], Any]) -> Any:
        return reduce(add, map(function, self.blocks))

    def map(self, function: Callable[[Part[Labelled]], dict[str, Array]]) -> dict[str, Any]:
        found = list(map(function, self.blocks))
        return {name: np.concatenate([own[name] for own in found]) for name in found[0]}

    def through(
        self,
        change: Callable[[Part[Labelled]], Part[Labelled]],
        sample: Part[Labelled] | None = None,
    ) -> Self:
        return type(self)(list(map(change, self.blocks)), sample or change(self.sample))
