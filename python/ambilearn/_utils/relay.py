"""Warnings that a task raises on a worker, brought to the user once for all tasks."""

import re
import threading
import warnings
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from typing import Any

from .warn import warn_user

# Two warnings are of one kind if they begin with this much of the same text, but for their numbers.
_KIND_LENGTH = 40
_heard: ContextVar[list[Warning] | None] = ContextVar("heard", default=None)


class _Listener:
    """`catch_warnings` is process-wide, so the first thread enters it and the last one leaves."""

    def __init__(self) -> None:
        self._lock, self._threads, self._stack = threading.Lock(), 0, ExitStack()

    def __enter__(self) -> None:
        with self._lock:
            if self._threads == 0:
                self._stack.enter_context(warnings.catch_warnings())
                warnings.simplefilter("always", UserWarning)
                self._usual, warnings.showwarning = warnings.showwarning, self._show
            self._threads += 1

    def __exit__(self, *exception: object) -> None:
        with self._lock:
            self._threads -= 1
            if self._threads == 0:
                self._stack.close()

    def _show(self, message: Warning | str, *details: Any, **more: Any) -> None:
        if (heard := _heard.get()) is not None and isinstance(message, UserWarning):
            heard.append(message)
        else:
            self._usual(message, *details, **more)


_listener = _Listener()


@contextmanager
def recording() -> Iterator[list[Warning]]:
    """Yield a list that gets this thread's warnings for users, which are then not shown."""
    heard: list[Warning] = []
    token = _heard.set(heard)
    try:
        with _listener:
            yield heard
    finally:
        _heard.reset(token)


def named(source: str, text: object) -> str:
    """Return a message that begins with the name of what it is about."""
    return f"{source}: {str(text).removeprefix(f'{source}: ')}"


class Relay:
    """Raises the warnings of each kind from the first part that has any."""

    def __init__(self) -> None:
        self._raised: set[str] = set()

    def repeat(self, heard: Iterable[tuple[str, Warning]]) -> None:
        """`heard` has each warning with the name of the part that it came from."""
        kinds: dict[str, dict[str, dict[str, Warning]]] = {}
        for source, warning in heard:
            text = str(warning).removeprefix(f"{source}: ")
            kind = re.sub(r"\(.*?\)|\b\d+\b|s\b", "", text)[:_KIND_LENGTH]
            kinds.setdefault(kind, {}).setdefault(source, {})[text] = warning
        for kind, sources in kinds.items():
            if kind not in self._raised:
                self._raised.add(kind)
                (source, own), *others = sources.items()
                rest = f" Other parts with such a warning: {len(others)}." if others else ""
                for warning in own.values():
                    warn_user(named(source, warning) + rest, type(warning))
