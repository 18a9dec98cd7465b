"""Embedded vectors on disk. SQLite keeps them whole when runs overlap or are interrupted."""

import os
import sqlite3
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import cache
from pathlib import Path

import numpy as np
from filelock import FileLock, Timeout

from ..._utils.extras import require
from ..._utils.types import Floats

_PATIENCE = 60  # seconds, for another process's write


def cache_folder() -> Path:
    if chosen := os.environ.get("AMBILEARN_CACHE"):
        return Path(chosen).expanduser()
    folders = require("platformdirs", extra="embeddings", purpose="An embedding")
    return Path(folders.user_cache_dir("ambilearn", appauthor=False))


@cache
def say_once(line: str) -> None:
    if sys.stderr is not None:
        with suppress(OSError):  # a closed pipe must not end the work
            print(line, file=sys.stderr, flush=True)


class VectorCache:
    """The vectors of one model, by a hash of their content. A failure costs only time."""

    def __init__(self, name: str) -> None:
        self._path = cache_folder() / f"{name}.sqlite"
        self._writable = True

    def read(self, keys: Iterable[bytes]) -> dict[bytes, Floats]:
        found = {}
        query = "SELECT vector FROM vectors WHERE key = ?"
        with suppress(sqlite3.Error, ValueError), self._connect() as database:
            database.execute("BEGIN")  # one lock for all the queries
            for key in keys:
                if row := database.execute(query, (key,)).fetchone():
                    found[key] = np.frombuffer(row[0], "<f4")
        return found

    def write(self, vectors: dict[bytes, Floats]) -> None:
        if not self._writable:
            return
        rows = [(key, vector.astype("<f4").tobytes()) for key, vector in vectors.items()]
        try:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            with self._connect() as database, database:
                database.execute("CREATE TABLE IF NOT EXISTS vectors (key PRIMARY KEY, vector)")
                database.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?)", rows)
        except (sqlite3.Error, OSError) as error:
            self._writable = False
            say_once(
                f"The vectors cannot be kept in {self._path} ({error}), so they will be made "
                "again. Set AMBILEARN_CACHE to another folder, or delete a damaged file."
            )

    @contextmanager
    def turn(self) -> Iterator[None]:
        """Wait for other processes with long jobs, since folds need mostly the same vectors."""
        lock = FileLock(self._path.with_suffix(".lock"))
        with ExitStack() as held:
            with suppress(OSError, NotImplementedError):  # a read-only folder, or one with no locks
                self._path.parent.mkdir(parents=True, exist_ok=True)
                try:
                    held.enter_context(lock.acquire(timeout=1))
                except Timeout:
                    say_once("Waiting for another process that uses the same embedding.")
                    held.enter_context(lock.acquire())
            yield

    def _connect(self) -> "closing[sqlite3.Connection]":
        return closing(sqlite3.connect(self._path, timeout=_PATIENCE))
