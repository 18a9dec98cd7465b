"""Independent jobs in Python, on as many threads as the core may use."""

from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import copy_context
from typing import TypeVar

from .._utils.memory import available_memory
from .._utils.progress import Report
from .._utils.threads import Job, current_job
from ._runtime import serial_blas, thread_count

Item = TypeVar("Item")
Result = TypeVar("Result")


def _quiet(share: float) -> None:
    pass


def side_by_side(
    function: Callable[[Item], Result],
    items: Sequence[Item],
    *,
    job_bytes: float,
    report: Report = _quiet,
) -> list[Result]:
    """Return ``[function(item) for item in items]``, for work that mostly releases the GIL.

    The jobs divide the core's threads among them, and BLAS stays on one. No more run at once than
    fit in half of the free memory, at `job_bytes` each. After Ctrl-C or a failure, a job stops in
    its next long kernel or `interruptible` call.
    """
    threads = thread_count()
    workers = min(threads, len(items))
    if workers > 1:
        workers = min(workers, int(available_memory() / max(2 * job_bytes, 1)))
    workers = max(workers, 1)
    job, waiting = Job(threads // workers, Future()), deque(enumerate(items))
    results: dict[int, Result] = {}

    def work(report: Report) -> None:
        current_job.set(job)
        try:
            while True:
                try:
                    place, item = waiting.popleft()
                except IndexError:
                    return
                results[place] = function(item)
                report(len(results) / len(items))
        finally:
            waiting.clear()

    # This thread works too. If it slept, two new threads would often start on one core.
    with serial_blas, ThreadPoolExecutor(workers) as pool:
        try:
            others = [pool.submit(copy_context().run, work, _quiet) for _ in range(workers - 1)]
            copy_context().run(work, report)
            for other in others:
                other.result()
        finally:
            waiting.clear()
            job.stop.set_result(None)
    return [results[place] for place in range(len(items))]
