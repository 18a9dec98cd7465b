"""A Dask cluster on loopback, and what the tests send to its workers."""

import logging
import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import pytest
from distributed import Client, LocalCluster, WorkerPlugin

_WORKER = "--nthreads 1 --no-nanny --no-dashboard --host 127.0.0.1 --dashboard-address 127.0.0.1:0"


class Cluster:
    """Workers are plain processes that nothing restarts, so a killed one stays dead."""

    def __init__(self, client):
        self.client, self.workers = client, []

    def fill(self, count=2):
        """Start workers until `count` are alive, and the scheduler knows exactly those."""
        scheduler = self.client.cluster.scheduler
        command = [sys.executable, "-m", "distributed.cli.dask_worker", scheduler.address]
        environment = os.environ | {
            "PYTHONPATH": os.pathsep.join(sys.path),
            "OMP_NUM_THREADS": "1",
            "OPENBLAS_NUM_THREADS": "1",
            # How long a worker keeps asking a dead peer for data; by default 30 s.
            "DASK_DISTRIBUTED__COMM__TIMEOUTS__CONNECT": "5s",
        }
        self.workers = [worker for worker in self.workers if worker.poll() is None]
        while len(self.workers) < count:
            self.workers.append(subprocess.Popen(command + _WORKER.split(), env=environment))
        alive = {worker.pid for worker in self.workers}
        while {state.pid for state in list(scheduler.workers.values())} != alive:
            assert all(worker.poll() is None for worker in self.workers), "a worker did not start"
            time.sleep(0.05)


@contextmanager
def running_cluster():
    if sys.platform == "win32":
        pytest.skip("the tests of a cluster need SIGKILL and SIGALRM")
    settings = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with (
        LocalCluster(
            n_workers=0,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs=settings,
            silence_logs=logging.CRITICAL,
        ) as scheduler,
        Client(scheduler, set_as_default=False) as client,
    ):
        cluster = Cluster(client)
        try:
            yield cluster
        finally:
            for worker in cluster.workers:
                worker.kill()
                worker.wait()


class KillOnce(WorkerPlugin):
    """The first worker to begin its `nth` task of some name kills itself, and leaves `marker`."""

    name = "kill-once"

    def __init__(self, marker, nth, task="run_task"):
        self.marker, self.remaining, self.task = marker, nth, task

    def transition(self, key, start, finish, **_):
        if finish == "executing" and self.task in str(key):
            self.remaining -= 1
            if self.remaining == 0:
                try:
                    Path(self.marker).touch(exist_ok=False)
                except FileExistsError:
                    return
                os.kill(os.getpid(), signal.SIGKILL)


class Parcel:
    """Data that logs the process in which each copy of it arrives."""

    def __init__(self, log):
        self.log = log

    def __setstate__(self, state):
        vars(self).update(state)
        with open(self.log, "a") as file:
            file.write(f"{os.getpid()}\n")


def process_of(parcel):
    assert isinstance(parcel, Parcel)
    return str(os.getpid())
