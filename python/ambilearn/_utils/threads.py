"""Calls into other libraries that must answer Ctrl-C, or stay on one thread."""

import atexit
import ctypes
import sys
import threading
from collections.abc import Callable
from concurrent.futures import CancelledError, Future, wait
from contextlib import AbstractContextManager
from contextvars import ContextVar, copy_context
from functools import cache
from typing import Any, NamedTuple, TypeVar

from threadpoolctl import ThreadpoolController

Result = TypeVar("Result")
_CALL = "ambilearn-call"


class JobContext(NamedTuple):
    """What `side_by_side` gives a job: its share of the threads, and Ctrl-C at second hand."""

    threads: int
    stop: threading.Event

    def check(self) -> None:
        if self.stop.is_set():
            raise CancelledError


current_job: ContextVar[JobContext | None] = ContextVar("current_job", default=None)


def interruptible(function: Callable[..., Result], *arguments: Any) -> Result:
    """Make a long native call, which must release the GIL, while this thread listens for Ctrl-C.

    An interrupted call goes on unseen until it ends, so it must change nothing that others use.
    """
    if current_job.get() is None and threading.current_thread() is not threading.main_thread():
        return function(*arguments)
    outcome: Future[Result] = Future()

    def call() -> None:
        try:
            outcome.set_result(function(*arguments))
        except BaseException as error:
            outcome.set_exception(error)

    threading.Thread(target=copy_context().run, args=(call,), name=_CALL, daemon=True).start()
    return wait_for(outcome)


def wait_for(outcome: Future[Result]) -> Result:
    """Return the result, unless Ctrl-C comes first or the job that waits is stopped."""
    while not wait([outcome], timeout=0.1).done:  # on Windows, Ctrl-C does not end a wait
        if job := current_job.get():
            job.check()
    return outcome.result()


@atexit.register
def _skip_destructors_under_a_call() -> None:
    """As the process ends, OpenBLAS frees its buffers, which crashes a call that still runs."""
    if sys.platform == "linux" and any(thread.name == _CALL for thread in threading.enumerate()):
        libc = ctypes.CDLL(None)
        if hasattr(libc, "on_exit"):  # glibc hands the exit status to the function
            libc.on_exit(libc._exit, None)


def one_openmp_thread() -> AbstractContextManager[Any]:
    """Hold every OpenMP library to one thread, for the calling thread only."""
    limit: AbstractContextManager[Any] = _openmp().limit(limits=1)
    return limit


@cache
def _openmp() -> Any:
    return ThreadpoolController().select(user_api="openmp")
