"""A seeded sample of rows in parts, in which every label is present."""

from collections.abc import Callable, Hashable
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from ..._utils.parts import Parts, join_rows
from ..._utils.relay import Relay, recording
from ..._utils.types import Array, Indices, Mask, MatrixLike, take

# Sets of a part's rows by name, such as those with some label. They may overlap.
Strata: TypeAlias = dict[Hashable, Indices]
# The names of all rows, and of those whose labels say something.
ALL, USEFUL = ("all",), ("useful",)
# The rows that were verified at random. The sample takes as many of them as it has rows.
AT_RANDOM = ("verified at random",)
# A rare label gets about this many rows, if the labels are not too many for that.
_RARE_ROWS = 20


class Drawn(NamedTuple):
    """X, y and further `columns`. The `typical` rows were not added for their labels.

    `n_labels` is the number of each row's labels, as its own part reads them. `places` has
    each row's part, and its position there.
    """

    columns: list[MatrixLike]
    typical: Mask
    n_labels: Indices
    places: Indices


class Survey:
    """How many rows of each stratum each part has. It takes one pass."""

    def __init__(self, parts: Parts, strata: Callable[..., Strata], relay: Relay) -> None:
        self._parts, self._strata, self._relay = parts, strata, relay
        found = parts.gather(
            lambda *columns: {name: len(rows) for name, rows in strata(*columns).items()}, relay
        )
        self.counts: dict[Any, Indices] = {}
        for part, counts in enumerate(found):
            for name, count in (counts or {}).items():
                if count:
                    self.counts.setdefault(name, np.zeros(len(found), np.int64))[part] = count
        if ALL not in self.counts:
            raise ValueError("X has no row in any of its parts.")

    def draw(self, pool: Hashable, size: int, seed: int) -> Drawn:
        """Draw `size` rows from one stratum, and a few from each that would have too few."""
        random, strata = np.random.default_rng(seed), self._strata
        share = min(size / self.counts[pool].sum(), 1)
        quota = int(np.clip(size // len(self.counts), 1, _RARE_ROWS))
        rare = [name for name, counts in self.counts.items() if share * counts.sum() < quota]
        rare += [AT_RANDOM] if AT_RANDOM in self.counts else []
        wanted: list[Strata] = [{} for _ in self._parts.names]
        for name in dict.fromkeys([pool, *sorted(rare, key=str)]):
            edges = np.append(0, self.counts[name].cumsum())
            count = min(size if name in (pool, AT_RANDOM) else quota, edges[-1])
            ranks = np.sort(random.choice(edges[-1], count, replace=False))
            for part, own in enumerate(np.split(ranks, ranks.searchsorted(edges[1:-1]))):
                if len(own):
                    wanted[part][name] = own - edges[part]

        def choose(*arguments: Any) -> list[Any] | None:
            *columns, ranks = arguments
            if not ranks.by_name:
                return None
            with recording():  # the survey has raised them
                own = strata(*columns)
            chosen = {name: own[name][places] for name, places in ranks.by_name.items()}
            rows = np.unique(np.concatenate(list(chosen.values())))
            typical = np.isin(own[ALL], chosen.get(pool, []))
            facts = typical, count_labels(own), np.c_[np.full(len(typical), ranks.part), own[ALL]]
            return [take(column, rows) for column in (*columns, *facts)]

        pieces = self._parts.having([_Ranks(*own) for own in enumerate(wanted)]).gather(
            choose, self._relay
        )
        *columns, typical, n_labels, places = map(
            join_rows, zip(*filter(None, pieces), strict=True)
        )
        return Drawn(columns, typical, n_labels, places)


def label_strata(present: Mask, classes: Array, *kind: Hashable) -> Strata:
    """The rows that have each class. Their names are ``(label, *kind)``."""
    pairs = zip(classes.tolist(), present.T, strict=True)
    return {(label, *kind): np.flatnonzero(column) for label, column in pairs}


def count_labels(strata: Strata) -> Indices:
    """For each row, the number of strata ``(label, 1)`` that it is in."""
    counts = np.zeros(len(strata[ALL]), np.intp)
    for name, rows in strata.items():
        if isinstance(name, tuple) and name[1:] == (1,):
            counts[rows] += 1
    return counts


class _Ranks:
    """Dask does not look inside this, as it would inside the dictionary."""

    def __init__(self, part: int, by_name: Strata) -> None:
        self.part, self.by_name = part, by_name
