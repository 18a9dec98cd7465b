"""Opens untrusted files in a child process, under limits on its memory and its time."""

import multiprocessing
import os
import resource
import signal
import sys
import traceback
import warnings
from pathlib import Path

import numpy as np

from ambilearn import datasets, load_model
from tests.model_file.make_fixtures import FIXTURES, as_input

# The address sanitizer reserves terabytes, and makes everything slower and larger.
SANITIZED = "asan" in os.environ.get("LD_PRELOAD", "")
MOST_SECONDS = 5 * (1 + 3 * SANITIZED)  # of processor time, for each file
MOST_BYTES = 500 * 10**6 * (1 + 3 * SANITIZED)  # that the process may hold
_MOST_RESERVED = 3 * 10**9
_MOST_WAITED = 120  # seconds on the clock, for a child that is stuck without working


def open_file(path, options):
    """Read a file as a user would, and return a few words on what came of it."""
    if path.suffix == ".model":
        model = load_model(path)
        original = sorted(FIXTURES.glob(f"*/{path.name}"))[-1]
        with np.load(original.with_suffix(".npz")) as stored:
            rows = as_input(path.stem, load_model(original), stored["rows"])
        # A pipeline that has lost its last step is a sound encoder.
        answer = model.predict if hasattr(model, "predict") else model.transform
        return f"{np.shape(answer(rows))[0]} answers"
    data = datasets.load(path, **options)
    n_rows = len(data.X) if data.task.bags else data.X.shape[0]
    assert data.Y.shape == (n_rows, len(data.label_names))
    assert ((data.Y == 0) | (data.Y == 1) | np.isnan(data.Y)).all()
    assert data.y_true is None or len(data.y_true) == n_rows
    return repr(data)


class Child:
    """`run` gives ("read" | "refused" | "fault", details). A child that dies is replaced."""

    def __init__(self):
        self._process = None

    def __enter__(self):
        return self

    def __exit__(self, *_):
        if self._process:
            self._process.kill()
            self._process.join()
            self._pipe.close()
        self._process = None

    def start(self):
        if not self._process:
            context = multiprocessing.get_context("spawn")
            self._pipe, far_end = context.Pipe()
            self._process = context.Process(target=_serve, args=(far_end,))
            self._process.start()
            far_end.close()
            self._pipe.recv()

    def run(self, path, options, action=open_file):
        self.start()
        self._pipe.send((action, path, options))
        if not self._pipe.poll(_MOST_WAITED):
            self.__exit__()
            return "fault", "no answer"
        try:
            outcome, details, peak = self._pipe.recv()
        except (EOFError, ConnectionError):
            self._process.join()
            code = self._process.exitcode
            self.__exit__()
            return "fault", "too slow" if code == -signal.SIGPROF else f"died with status {code}"
        if peak > MOST_BYTES:
            self.__exit__()
            return "fault", f"too much memory\n{peak:,} bytes; {details}"
        return outcome, details


def _serve(pipe):
    warnings.simplefilter("ignore")
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    if not SANITIZED:
        resource.setrlimit(resource.RLIMIT_DATA, (_MOST_RESERVED, _MOST_RESERVED))
    pipe.send("ready")
    while True:
        action, *job = pipe.recv()
        signal.setitimer(signal.ITIMER_PROF, MOST_SECONDS)  # nothing handles it, so it kills
        try:
            answer = "read", action(*job)
        except ValueError as error:
            answer = "refused", str(error)
        except Exception as error:
            frames = traceback.extract_tb(error.__traceback__)
            own = [frame for frame in frames if f"ambilearn{os.sep}" in frame.filename] or frames
            place = f"{Path(own[-1].filename).name}:{own[-1].lineno}"
            answer = "fault", f"{type(error).__name__} at {place}\n{error!s:.300}"
        pipe.send((*answer, _peak_bytes()))


def _peak_bytes():
    if sys.platform != "linux":
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    # Linux's ru_maxrss starts at the size of the parent.
    return 1024 * int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0])
