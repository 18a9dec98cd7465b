"""A seeded sample of rows in parts, in which every label is present."""

from collections.abc import Callable, Hashable
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from ..._utils.parts import Parts, join_rows
from ..._utils.relay import Relay, recording
from ..._utils.types import Indices, Mask, MatrixLike, take

# Sets of a part's rows by name, such as those with some label. They may overlap.
Strata: TypeAlias = dict[Hashable, Indices]
# The names of all rows, and of those whose labels say something.
ALL, USEFUL = ("all",), ("useful",)
# A rare label gets about this many rows, if the labels are not too many for that.
_RARE_ROWS = 20


class Sample(NamedTuple):
    """`random` marks the rows that were not added for their labels.

    `n_labels` is the number of each row's labels, as its own part reads them.
    """

    X: MatrixLike
    y: MatrixLike
    random: Mask
    n_labels: Indices


class Survey:
    """How many rows of each stratum each part has. It takes one pass."""

    def __init__(self, parts: Parts, strata: Callable[[Any, Any], Strata], relay: Relay) -> None:
        self._parts, self._strata, self._relay = parts, strata, relay
        found = parts.gather(
            lambda X, y: {name: len(rows) for name, rows in strata(X, y).items()}, relay
        )
        self.counts: dict[Hashable, Indices] = {}
        for part, counts in enumerate(found):
            for name, count in (counts or {}).items():
                if count:
                    self.counts.setdefault(name, np.zeros(len(found), np.int64))[part] = count
        if ALL not in self.counts:
            raise ValueError("X has no row in any of its parts.")

    def draw(self, pool: Hashable, size: int, seed: int) -> Sample:
        """Draw `size` rows from one stratum, and a few from each that would have too few."""
        random, strata = np.random.default_rng(seed), self._strata
        share = min(size / self.counts[pool].sum(), 1)
        quota = int(np.clip(size // len(self.counts), 1, _RARE_ROWS))
        rare = [name for name, counts in self.counts.items() if share * counts.sum() < quota]
        wanted: list[Strata] = [{} for _ in self._parts.names]
        for name in dict.fromkeys([pool, *sorted(rare, key=str)]):
            edges = np.append(0, self.counts[name].cumsum())
            count = min(size if name == pool else quota, edges[-1])
            ranks = np.sort(random.choice(edges[-1], count, replace=False))
            for part, own in enumerate(np.split(ranks, ranks.searchsorted(edges[1:-1]))):
                if len(own):
                    wanted[part][name] = own - edges[part]

        def choose(X: MatrixLike, y: MatrixLike, ranks: "_Ranks") -> Sample | None:
            if not ranks.by_name:
                return None
            with recording():  # the survey has raised them
                own = strata(X, y)
            chosen = {name: own[name][places] for name, places in ranks.by_name.items()}
            rows = np.unique(np.concatenate(list(chosen.values())))
            at_random = np.isin(rows, chosen.get(pool, []))
            n_labels = count_labels(own, len(own[ALL]))[rows]
            return Sample(take(X, rows), take(y, rows), at_random, n_labels)

        pieces = self._parts.having(list(map(_Ranks, wanted))).gather(choose, self._relay)
        return Sample(*map(join_rows, zip(*filter(None, pieces), strict=True)))


def count_labels(strata: Strata, n_rows: int) -> Indices:
    """For each row, the number of strata ``(label, 1)`` that it is in."""
    counts = np.zeros(n_rows, np.intp)
    for name, rows in strata.items():
        if isinstance(name, tuple) and name[1:] == (1,):
            counts[rows] += 1
    return counts


class _Ranks:
    """Dask does not look inside this, as it would inside the dictionary."""

    def __init__(self, by_name: Strata) -> None:
        self.by_name = by_name
