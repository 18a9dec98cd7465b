"""What the cluster tests send to their workers."""

import os
import signal
from pathlib import Path

from distributed import WorkerPlugin


class KillOnce(WorkerPlugin):
    """The first worker to begin its `nth` joblib task kills itself, and leaves `marker`."""

    name = "kill-once"

    def __init__(self, marker, nth):
        self.marker, self.remaining = marker, nth

    def transition(self, key, start, finish, **_):
        if finish == "executing" and "batch_of" in str(key):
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
