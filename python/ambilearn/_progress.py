"""Progress bars on standard error."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeAlias

Report: TypeAlias = Callable[[float], None]


@contextmanager
def progress_bar(description: str, *, show: bool | int) -> Iterator[Report]:
    """Yield a function that takes the finished share, from 0 to 1, and draws it if `show`."""
    if not show:
        yield lambda share: None
        return
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), redirect_stdout=False) as progress:
        task = progress.add_task(escape(description), total=1.0)
        yield lambda share: progress.update(task, completed=share)
        progress.update(task, completed=1.0)
