"""AutoPL on 5,000,000 x 64 generated rows, on two Dask workers of which one is killed.

AMBILEARN_BENCH_SHARE=0.1 takes a tenth of the rows on both sides, in as many parts.
"""

import logging
import os
import signal
import threading
from collections.abc import Iterator
from typing import Any, NamedTuple

from ambilearn._utils.types import Floats, Indices
from ambilearn.partial import AutoPL

from ..isolated import isolated, peak_memory, timed
from ..partial_scale import TEST_ROWS, fit_apart, generate
from ..timing import Result

SLOW = True
FEATURES, CLASSES, PARTS = 64, 20, 100


class Run(NamedTuple):
    seconds: float
    accuracy: float
    recovered: float
    workers_peak: float
    killed: int


def run() -> Iterator[Result]:
    share = float(os.environ.get("AMBILEARN_BENCH_SHARE", 1))
    rows, local_rows = round(5_000_000 * share), round(1_000_000 * share)
    test = isolated(_test_rows, local_rows)[0]
    found, peak = isolated(_fit_by_parts, rows, *test)
    subject = f"AutoPL, {rows:,} x {FEATURES}"
    detail = f"test accuracy {found.accuracy:.4f}; {found.recovered:.4f} of the training labels"
    yield Result(subject, "minutes", found.seconds / 60, detail=detail)
    yield Result(subject, "workers killed during the fit", found.killed, at_least=1)
    yield Result(subject, "GB, client and scheduler", peak, at_most=1.2)
    yield Result(subject, "GB, the largest worker", found.workers_peak, at_most=1.2)
    local = fit_apart("AutoPL", local_rows)[0]
    behind = 100 * (local.accuracy - found.accuracy)
    yield Result(subject, f"points behind {local_rows:,} local rows", behind, None, 1, str(local))


def _test_rows(local_rows: int) -> tuple[Floats, Indices]:
    """Those on which `fit_generated` scores its fit."""
    X, _, truth = generate(local_rows + TEST_ROWS, FEATURES, CLASSES)
    return X[local_rows:], truth[local_rows:]


def _fit_by_parts(rows: int, test_rows: Floats, test_truth: Indices) -> Run:
    """The scheduler runs in this process. With no memory limit, no worker spills to its disk."""
    from distributed import Client, LocalCluster

    X, candidates, truth = _generate_lazily(rows // PARTS)
    with (
        LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            memory_limit=0,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
            silence_logs=logging.CRITICAL,
        ) as cluster,
        Client(cluster) as client,
    ):
        peaks: list[float] = []
        done = threading.Event()
        killer = threading.Thread(target=_kill_one, args=(cluster.scheduler, peaks, done))
        killer.start()
        try:
            model, seconds = timed(lambda: AutoPL().fit(X, candidates))
        finally:
            done.set()
            killer.join()
        killed, recovered = len(peaks), (model.transduction_ == truth).mean().compute()
        peaks += map(peak_memory, client.run(os.getpid).values())
    return Run(seconds, model.score(test_rows, test_truth), recovered, max(peaks), killed)


def _generate_lazily(part_rows: int) -> list[Any]:
    import dask
    import dask.array as da

    parts = [dask.delayed(generate)(part_rows, FEATURES, CLASSES, part) for part in range(PARTS)]
    return [
        da.concatenate(
            [da.from_delayed(part[field], (part_rows, *one.shape[1:]), one.dtype) for part in parts]
        )
        for field, one in enumerate(generate(1, FEATURES, CLASSES))
    ]


def _kill_one(scheduler: Any, peaks: list[float], done: threading.Event) -> None:
    """Kill a worker while it holds sums, about a third of the way into the first pass of them."""
    seen = set()
    while not done.wait(0.05):
        for key, task in list(scheduler.tasks.items()):
            if str(key).startswith("merge") and (holders := list(task.who_has or ())):
                seen.add(key)
                if len(seen) > PARTS // 5:
                    peaks.append(peak_memory(holders[0].pid))
                    os.kill(holders[0].pid, signal.SIGKILL)
                    return
