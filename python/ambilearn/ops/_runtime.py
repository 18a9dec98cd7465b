"""Loads the extension, and sets up each call into it: threads, BLAS, progress and Ctrl-C."""

import os
import sys
import threading
from collections.abc import Callable
from contextlib import ContextDecorator
from functools import cache
from importlib import import_module
from typing import Any, Concatenate, ParamSpec, TypeVar

import joblib
from threadpoolctl import ThreadpoolController

from .._utils.progress import Report
from .._utils.threads import current_job

if sys.platform == "darwin":
    # scikit-learn's wheel has its own libomp, and by default a second copy ends the process.
    os.environ.setdefault("KMP_DUPLICATE_LIB_OK", "True")

try:
    # First and by itself: from inside the core, a failure would lose its cause.
    import_module("._blas", __package__)
except TypeError as error:
    raise ImportError(
        "This SciPy's BLAS has other signatures than the one ambilearn was built with (is it a "
        f"64-bit-integer build?). Install SciPy's standard wheel. The mismatch: {error}"
    ) from error

from . import _core

core = _core
Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


class _SerialBlas(ContextDecorator):
    """Holds BLAS to one thread while any Python thread is in the core, which has its own threads.

    The limit is process-wide, so the first caller sets it and the last one lifts it.
    """

    def __init__(self) -> None:
        self._libraries = ThreadpoolController().select(user_api="blas")
        self._lock = threading.Lock()
        self._callers = 0
        self._limit: Any = None
        if sys.platform != "win32":
            os.register_at_fork(after_in_child=self._renew_lock)

    def _renew_lock(self) -> None:
        self._lock = threading.Lock()

    def __enter__(self) -> None:
        with self._lock:
            if self._callers == 0:
                self._limit = self._libraries.limit(limits=1)
                self._give_up_control()
            self._callers += 1

    def __exit__(self, *exception: object) -> None:
        with self._lock:
            self._callers -= 1
            if self._callers == 0:
                self._limit.restore_original_limits()
                self._give_up_control()

    def _give_up_control(self) -> None:
        # Recent threadpoolctl ignores all threads but the one that last set a limit, until that one
        # leaves a `with` block. Our limit may be lifted by another thread than the one that set it.
        with self._libraries.limit():
            pass


serial_blas = _SerialBlas()
_usable_cores = cache(joblib.cpu_count)


def thread_count() -> int:
    """OpenMP's allowance, capped by the container's CPU quota unless the user set it."""
    if job := current_job.get():
        return job.threads
    threads = core.available_threads()
    return threads if os.environ.get("OMP_NUM_THREADS") else min(threads, int(_usable_cores()))


def native(
    kernel: Callable[Concatenate[_core.Context, Arguments], Result],
    report: Report | None = None,
    *,
    brief: bool = False,
) -> Callable[Arguments, Result]:
    """Return the kernel with its first argument, the context, filled in, and BLAS held serial.

    A `brief` call gets one thread: it would be over before another has woken.
    """
    job = current_job.get()

    def poll(share: float) -> None:
        if job:
            job.check()
        if report:
            report(share)

    def call(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> Result:
        context = core.Context(1 if brief else thread_count(), poll)
        with serial_blas:
            return kernel(context, *arguments, **keywords)

    return call
