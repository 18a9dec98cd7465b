"""Runs a large case in a process of its own, so that its peak memory is its own."""

import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any, TypeVar

T = TypeVar("T")


def isolated(case: Callable[..., T], *arguments: Any) -> tuple[T, float]:
    """Return the case's result, and its process's peak resident memory in GB. Linux only."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(_with_peak, case, *arguments).result()


def timed(work: Callable[[], T]) -> tuple[T, float]:
    """Return the result of one run, and its seconds."""
    start = time.perf_counter()
    return work(), time.perf_counter() - start


def peak_memory(process: int | str = "self") -> float:
    """The most resident memory, in GB, that a running process has had."""
    # Not getrusage, whose peak a new process inherits from its parent.
    lines = Path(f"/proc/{process}/status").read_text().splitlines()
    return int(dict(line.split(":", 1) for line in lines)["VmHWM"].split()[0]) * 1024 / 1e9


def _with_peak(case: Callable[..., T], *arguments: Any) -> tuple[T, float]:
    return case(*arguments), peak_memory()
