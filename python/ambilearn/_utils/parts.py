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
from types import ModuleType
from typing import Any, Protocol, Self, runtime_checkable

import numpy as np
import pandas as pd
from joblib import effective_n_jobs
from joblib.parallel import get_active_backend
from scipy import sparse

from .extras import require
from .frames import to_pandas
from .note import Note
from .parallel import cluster_errors, large_graphs
from .relay import Relay, recording
from .types import Array, MatrixLike, count_samples, is_dask, is_sparse, take
from .warn import warn_user

Function = Callable[..., Any]
_WAVE = 4
# Dask's tasks that deliver rows in the order of their arrival, on disk and between workers.
_SHUFFLES = ("zpartd-", "shuffle-transfer-", "hash-join-transfer-")
_SHUFFLED = (
    "Rows are matched by position, but these come from a shuffle (as in merge, set_index or "
    "drop_duplicates), which Dask may order differently each time. Labels and answers can then "
    "land on the wrong rows. Store the table first, with to_parquet or persist."
)


@runtime_checkable
class Joinable(Protocol):
    """Labels that have been read. They know how to join their pieces."""

    @classmethod
    def concatenate(cls, pieces: Sequence[Self]) -> Self: ...


@dataclass(frozen=True)
class Parts:
    """Each part's name, its arguments for a task (values or Dask's `Delayed`), and its rows.

    A function is not called for a part that has no row: its result there is None.
    """

    names: list[str]
    arguments: list[tuple[Any, ...]]
    sizes: list[int] | None = None

    @classmethod
    def of(cls, rows: Any) -> Self:
        """The partitions of a Dask DataFrame, or the runs of whole rows of a Dask array."""
        if isinstance(rows, cls):
            return rows
        if hasattr(rows, "chunks") and not hasattr(rows, "divisions") and rows.ndim:
            whole = rows.rechunk(dict.fromkeys(range(1, rows.ndim), -1)) if rows.ndim > 1 else rows
            # Fusing would read a part twice if its rows and its labels come from one task.
            blocks = whole.to_delayed(optimize_graph=False).ravel().tolist()
            sizes = None if np.isnan(rows.chunks[0]).any() else list(rows.chunks[0])
        elif hasattr(rows, "divisions"):
            blocks, sizes = rows.to_delayed(), None
            if _is_shuffled(blocks[0]):
                # Dask would shuffle the features and the labels apart, and in different orders.
                # In Dask 2024, `to_delayed(optimize_graph=False)` does so too.
                graph, delayed = rows.__dask_graph__(), dask("delayed").Delayed
                blocks = [delayed(key, graph) for key in rows.__dask_keys__()]
        else:
            raise ValueError(
                f"A Dask {type(rows).__name__} has no rows. Pass a Dask array or DataFrame."
            )
        if _is_shuffled(blocks[0]):
            warn_user(_SHUFFLED)
        names = [f"Part {number} (its rows count from 0)" for number in range(len(blocks))]
        return cls(names, [(block,) for block in blocks], sizes)

    def beside(self, labels: MatrixLike, name: str) -> Self:
        """Give each part its own rows of `labels`, which may be local or cut in another way."""
        if labels is None:
            raise ValueError("This estimator requires y to be passed, but the target y is None.")
        if not lies_in_parts(labels):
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
        unknown = self.sizes is None or other.sizes is None
        if len(other.names) == len(self.names) and (unknown or other.sizes == self.sizes):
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
        return replace(self, arguments=[(*own, value) for own, value in pairs])

    def counted(self) -> Self:
        """The same parts with their sizes, which may take a pass."""
        if self.sizes is not None:
            return self
        first = replace(self, arguments=[own[:1] for own in self.arguments])
        return replace(self, sizes=[size or 0 for size in compute(first.delayed(count_samples))])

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

    def gather(self, function: Function, relay: Relay, *, in_waves: bool = False) -> list[Any]:
        """Return each part's result, and raise its warnings here."""
        found = compute(self.delayed(partial(_hear, function)), in_waves=in_waves)
        outcomes: list[tuple[Any, list[Warning]]] = [one or (None, []) for one in found]
        pairs = zip(self.names, outcomes, strict=True)
        relay.repeat((source, warning) for source, (_, heard) in pairs for warning in heard)
        return [result for result, _ in outcomes]

    def total(self, function: Function) -> Any:
        """Return the sum of the parts' results: numbers, arrays, or lists of those."""
        return compute([merge(self.delayed(function), _add)])[0]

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


def dask(module: str = "") -> ModuleType:
    """Import Dask, or one of its modules."""
    return require(f"dask.{module}".rstrip("."), extra="large", purpose="Work on rows in parts")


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
        return pd.concat(pieces, ignore_index=True)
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


def _is_shuffled(block: Any) -> bool:
    names = {key[0] if isinstance(key, tuple) else key for key in block.__dask_graph__()}
    return any(shuffle in str(name) for name in names for shuffle in _SHUFFLES)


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


def _add(first: Any, second: Any) -> Any:
    return list(map(_add, first, second)) if isinstance(first, list) else first + second
