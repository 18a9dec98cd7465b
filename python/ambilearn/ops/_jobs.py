"""Independent jobs in Python, on as many threads as the core may use."""

import os
import sys
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from contextvars import copy_context
from threading import Event
from typing import TypeVar

import numpy as np

from .._utils.memory import ALWAYS_FITS, available_memory
from .._utils.progress import Report, collect
from .._utils.threads import JobContext, current_job, wait_for
from ._runtime import serial_blas, thread_count

Item = TypeVar("Item")
Result = TypeVar("Result")
_BLOCK_CELLS, _FEWEST_ROWS = 2**18, 1024
_LARGE_PIECE = 30 * 2**20


def side_by_side(
    function: Callable[[Item], Result],
    items: Sequence[Item],
    *,
    job_bytes: float,
    report: Report = lambda share: None,
) -> list[Result]:
    """Return ``[function(item) for item in items]``, for work that mostly releases the GIL.

    The jobs divide the core's threads among them, and BLAS stays on one. No more run at once than
    fit in half of the free memory, at `job_bytes` each. After Ctrl-C or a failure, a job stops in
    its next long kernel or `interruptible` call.
    """
    threads = thread_count()
    workers = min(threads, len(items))
    if workers > 1 and workers * job_bytes > ALWAYS_FITS:
        workers = min(workers, int(available_memory() / max(2 * job_bytes, 1)))
    if workers <= 1:
        with serial_blas:
            return collect(map(function, items), len(items), report)

    job, seats = JobContext(threads // workers, Event()), list(range(workers))

    def run(item: Item) -> Result:
        current_job.set(job)
        return function(item)

    pool = ThreadPoolExecutor(workers, initializer=lambda: _keep_apart(seats.pop(), workers))
    with serial_blas:
        try:
            futures = [pool.submit(copy_context().run, run, item) for item in items]
            return collect(map(wait_for, futures), len(items), report)
        finally:
            job.stop.set()
            pool.shutdown(cancel_futures=True)


def in_blocks(
    function: Callable[[slice], Result], n_rows: int, width: int, fewest_rows: int = 0
) -> list[Result]:
    """Call a function on runs of rows that stay in the cache, side by side if there are several."""
    size = max(_BLOCK_CELLS // max(width, 1), _FEWEST_ROWS, fewest_rows)
    blocks = [slice(first, first + size) for first in range(0, n_rows, size)]
    if len(blocks) < 2:
        return list(map(function, blocks))
    # glibc gives free memory back beyond twice the largest piece that it has freed, up to 32 MB.
    # After this one, each block reuses the pages of the last, and does not wait for new ones.
    np.empty(_LARGE_PIECE, np.uint8)
    return side_by_side(function, blocks, job_bytes=40 * size * width)


def _keep_apart(seat: int, workers: int) -> None:
    """Give the calling thread, which must be short-lived, its own share of the allowed cores.

    Threads wake each other as they pass the GIL, so Linux tends to put them on one core, and in a
    virtual machine it can leave them there for a tenth of a second.
    """
    if sys.platform == "linux":
        cores = sorted(os.sched_getaffinity(0))
        if len(cores) >= workers:
            with suppress(OSError):  # a sandbox may forbid it
                os.sched_setaffinity(0, cores[seat::workers])
