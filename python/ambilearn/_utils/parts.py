"""Rows that lie in parts, and passes over them. Dask runs one task for each part.

No task keeps anything, so the scheduler can run any of them again when a worker is lost.
"""

import pickle
import sys
import uuid
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from typing import Any, NoReturn, Protocol, Self, runtime_checkable

import numpy as np
import pandas as pd
from joblib import effective_n_jobs
from joblib.parallel import get_active_backend
from scipy import sparse

from .frames import to_pandas
from .graphs import Blocks, blocks_of, dask, merged_blocks_of, shuffles
from .note import Note, refusal
from .parallel import cluster_errors, large_graphs
from .relay import Relay, recording
from .types import Array, MatrixLike, count_samples, is_dask, is_sparse, take

Function = Callable[..., Any]
_WAVE = 4


@runtime_checkable
class Joinable(Protocol):
    """Labels that have been read. They know how to join their pieces."""

    @classmethod
    def concatenate(cls, pieces: Sequence[Self]) -> Self: ...


@dataclass(frozen=True)
class Parts:
    """Each part's name, its arguments for a task (values or Dask's `Delayed`), and its rows.

    A function is not called for a part that has no row: its result there is None. The rows
    are `indexed` if Dask keeps them sorted by their index, and `mixing` is as in `Blocks`. If Dask
    has merged stored parts, `written` has them apart.
    """

    names: list[str]
    arguments: list[tuple[Any, ...]]
    sizes: list[int] | None = None
    mixing: frozenset[str] = frozenset()
    indexed: bool = False
    written: Self | None = None

    @classmethod
    def of(cls, rows: Any) -> Self:
        """The partitions of a Dask DataFrame, or the runs of whole rows of a Dask array."""
        if isinstance(rows, cls):
            return rows
        indexed = hasattr(rows, "divisions") and rows.known_divisions

        def parts(blocks: Blocks, written: Self | None = None) -> Self:
            own = list(zip(blocks.delayed))
            names = [f"Part {number} (its rows count from 0)" for number in range(len(own))]
            return cls(names, own, blocks.sizes, blocks.mixing, indexed, written)

        merged = merged_blocks_of(rows, blocks := blocks_of(rows))
        return parts(merged, parts(blocks)) if merged else parts(blocks)

    def has_order(self) -> bool:
        """Whether each row has a position of its own. After a shuffle, a pass may show that."""
        if not shuffles(self.mixing):
            return True
        return self.indexed and False not in self._of_rows(_has_rising_index)

    def require_order(self) -> None:
        if not self.has_order():
            _refuse_positions()

    def beside(self, labels: "MatrixLike | Parts", name: str) -> Self:
        """Give each part its own rows of `labels`, which may be local or cut in another way."""
        if labels is None:
            raise ValueError("This estimator requires y to be passed, but the target y is None.")
        if not lies_in_parts(labels):
            self.require_order()
            labels = to_pandas(labels)
            if isinstance(labels, Mapping):  # the columns of sources, or else a slip
                labels = pd.DataFrame(labels) if name == "y" else [labels]
            labels = labels.tocsr() if is_sparse(labels) else labels
            if isinstance(labels, list | tuple) and _is_ragged(labels):
                labels = np.fromiter(labels, object)  # or an even piece would pass for a matrix
            own, edges = self._edges(count_samples(labels), name)
            pieces = (take(labels, slice(*ends)) for ends in pairwise(edges))
            return own.having([_task("given", pickle.loads, _seal(piece)) for piece in pieces])
        other = Parts.of(labels)
        if self.mixing != other.mixing and (self.written or other.written):
            return (self.written or self).beside(other.written or other, name)
        if (shuffled := shuffles(self.mixing)) != shuffles(other.mixing):
            self.require_order()
            other.require_order()
        if self.sizes is None or other.sizes is None:
            alike = other.mixing == self.mixing or bool(shuffled and shuffled <= other.mixing)
        else:
            alike = other.sizes == self.sizes
        if alike and len(other.names) == len(self.names):
            return self.having([block for (block,) in other.arguments])
        starts = other.counted().edges
        own, edges = self._edges(starts[-1], name)
        blocks = []
        for first, stop in pairwise(edges):
            cuts = [
                _task("cut", take, block, slice(max(first - start, 0), stop - start))
                for (block,), (start, end) in zip(other.arguments, pairwise(starts), strict=True)
                if max(first, start) < min(stop, end)
            ]
            blocks.append(_task("join", join_rows, cuts) if cuts else None)
        return own.having(blocks)

    def having(self, values: Sequence[Any]) -> Self:
        """The same parts, each with one more argument."""
        pairs = zip(self.arguments, values, strict=True)
        return replace(self, arguments=[(*own, value) for own, value in pairs], written=None)

    def counted(self) -> Self:
        """The same parts with their sizes, which may take a pass."""
        if self.sizes is not None:
            return self
        return replace(self, sizes=[size or 0 for size in self._of_rows(count_samples)])

    def _of_rows(self, function: Function) -> list[Any]:
        """The results for each part's features, or for its votes if it has none."""
        rows = [own[1:2] if own[0] is None else own[:1] for own in self.arguments]
        return compute(replace(self, arguments=rows).delayed(function))

    @property
    def edges(self) -> list[int]:
        """The position of each part's first row, and then the number of all rows."""
        assert self.sizes is not None
        return [int(edge) for edge in np.cumsum([0, *self.sizes])]

    def delayed(self, function: Function, name: str = "part") -> list[Any]:
        """Return each part's result as a `Delayed`. The function travels once to each worker."""
        # Scattered data would die with its worker. And were it the result of a task, Dask's local
        # schedulers might read every part before they ran that task.
        shared = dask().delayed(_seal(function), name=f"constant-{uuid.uuid4().hex}")
        pairs = zip(self.names, self.arguments, strict=True)
        return [_task(name, _apply, shared, source, *own) for source, own in pairs]

    def mapped(self, function: Function, name: str = "part") -> Self:
        """The same parts, each with its delayed result as its one argument."""
        return replace(self, arguments=list(zip(self.delayed(function, name))), written=None)

    def gather(self, function: Function, relay: Relay, *, in_waves: bool = False) -> list[Any]:
        """Return each part's result, and raise its warnings here."""
        found = compute(self.delayed(partial(_hear, function)), in_waves=in_waves)
        outcomes: list[tuple[Any, list[Warning]]] = [one or (None, []) for one in found]
        pairs = zip(self.names, outcomes, strict=True)
        relay.repeat((source, warning) for source, (_, heard) in pairs for warning in heard)
        return [result for result, _ in outcomes]

    def total(self, function: Function) -> Any:
        """Return the sum of the parts' results: numbers, arrays, or lists of those."""
        return compute([merge(self.delayed(function), add)])[0]

    def array(self, results: list[Any], like: Array, field: int | None = None) -> Any:
        """Join delayed results, or one field of each, into a Dask array with rows like these."""
        arrays, empty = dask("array"), like[:0]
        sizes = [np.nan] * len(results) if self.sizes is None else self.sizes
        pick = partial(_pick, field, empty)
        blocks = [
            arrays.from_delayed(_task("pick", pick, result), (size, *like.shape[1:]), meta=empty)
            for result, size in zip(results, sizes, strict=True)
        ]
        return arrays.concatenate(blocks)

    def _edges(self, n_rows: int, name: str) -> tuple[Self, list[int]]:
        own = self.counted()
        if n_rows != own.edges[-1]:
            raise ValueError(
                f"{name} has {n_rows} rows, but X has {own.edges[-1]}. Give one row of {name} for "
                "each row of X."
            )
        return own, own.edges


def lies_in_parts(values: object) -> bool:
    return isinstance(values, Parts) or is_dask(values)


def gathered(values: Any) -> Any:
    """A Dask collection in memory. All else stays as it is."""
    if not is_dask(values):
        return values
    Parts.of(values).require_order()
    return compute([values])[0]


def without_positions(answers: Any) -> Any:
    """A Dask array of this shape, which says why its rows cannot be computed."""
    refused = _task("refuse", _refuse_positions)
    return dask("array").from_delayed(refused, answers.shape, answers.dtype)


def frame(results: list[Any], like: pd.DataFrame, field: int | None = None) -> Any:
    """Join delayed results, or one field of each, into a Dask DataFrame with columns like these."""
    empty = like.iloc[:0]
    blocks = [_task("pick", partial(_pick, field, empty), result) for result in results]
    with dask().config.set({"dataframe.convert-string": False}):  # a cell may be a set
        return dask("dataframe").from_delayed(blocks, meta=empty, verify_meta=False)


def merge(results: list[Any], combine: Callable[[Any, Any], Any]) -> Any:
    """Combine delayed results in pairs. The order is fixed, so the workers cannot change a bit."""
    if len(results) == 1:
        return results[0]
    halves = results[: len(results) // 2], results[len(results) // 2 :]
    return _task("merge", partial(_combine, combine), *(merge(half, combine) for half in halves))


def compute(results: list[Any], *, in_waves: bool = False) -> list[Any]:
    """Run on the client of joblib's Dask back end if there is one, and else where Dask would.

    Where several chains of tasks join, Dask may read most parts before it uses any. `in_waves`
    prevents that: it asks for a few results for each thread at a time.
    """
    client = getattr(get_active_backend()[0], "client", None)
    scheduler = client
    if client is None and "distributed" in sys.modules:
        with suppress(ValueError):  # there is none
            client = sys.modules["distributed"].get_client()

    def run(threads: int) -> list[Any]:
        size = _WAVE * max(threads, 1) if in_waves else len(results)
        waves = (results[first : first + size] for first in range(0, len(results), size))
        return [one for wave in waves for one in dask().compute(*wave, scheduler=scheduler)]

    if client is None:
        return run(1)
    with cluster_errors(client), large_graphs():
        if scheduler:
            effective_n_jobs(-1)  # raises if no worker turns up
        return run(sum(client.nthreads().values()))


def join_rows(pieces: Sequence[Any]) -> Any:
    """One piece below the other, in the form that they have."""
    if pieces[0] is None:
        return None
    if isinstance(pieces[0], pd.DataFrame | pd.Series):
        return pd.concat(pieces, ignore_index=not any(pieces[0].index.names))
    if isinstance(pieces[0], list | tuple):
        return [row for piece in pieces for row in piece]
    if isinstance(pieces[0], Joinable):
        return pieces[0].concatenate(pieces)
    if is_sparse(pieces[0]):
        return sparse.vstack(pieces, "csr")
    arrays: Any = np.ma if any(map(np.ma.isMaskedArray, pieces)) else np
    return arrays.concatenate(pieces)


def _is_ragged(rows: Sequence[Any]) -> bool:
    return len({len(row) if isinstance(row, list | tuple) else None for row in rows}) > 1


def _has_rising_index(rows: pd.DataFrame) -> bool:
    return bool(rows.index.is_unique and rows.index.is_monotonic_increasing)


def _refuse_positions() -> NoReturn:
    raise refusal(
        "shuffled-rows",
        "Rows are matched by position, but these come from a shuffle (as in merge, sort_values or "
        "drop_duplicates), which Dask may order differently each time. Fix their order first, "
        "with table = table.persist() or by storing the table. Then take every argument from it. "
        "Or predict within table.map_partitions, which keeps each answer in its row.",
    )


def _task(name: str, function: Function, *arguments: Any) -> Any:
    # Dask holds back the tasks that read data only if it sees that they are many of one name.
    key = f"{name}-{uuid.uuid4().hex}"
    return dask().delayed(function, name=key)(*arguments, dask_key_name=key)


def _seal(value: Any) -> bytes:
    """Dask does not search bytes for tasks, and later changes to the value do not reach them."""
    import cloudpickle

    return bytes(cloudpickle.dumps(value))


def _apply(function: bytes, source: str, *arguments: Any) -> Any:
    tables = [one for one in arguments[:2] if np.ndim(getattr(one, "shape", 0))]
    if tables and not any(map(count_samples, tables)):
        return None
    try:
        return pickle.loads(function)(*arguments)
    except ValueError as error:
        raise ValueError(Note.of(error).under(source)) from error


def _hear(function: Function, *arguments: Any) -> tuple[Any, list[Warning]]:
    with recording() as heard:
        return function(*arguments), heard


def _pick(field: int | None, empty: Any, result: Any) -> Any:
    return empty if result is None else result if field is None else result[field]


def _combine(combine: Callable[[Any, Any], Any], first: Any, second: Any) -> Any:
    return second if first is None else first if second is None else combine(first, second)


def add(first: Any, second: Any) -> Any:
    """The sum of two numbers or arrays, or of two lists of those."""
    return list(map(add, first, second)) if isinstance(first, list) else first + second
