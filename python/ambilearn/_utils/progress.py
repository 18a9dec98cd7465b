"""Progress bars on standard error."""

import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import TypeAlias, TypeVar

Report: TypeAlias = Callable[[float], None]
Result = TypeVar("Result")


@contextmanager
def progress_bar(description: str, *, show: bool | int) -> Iterator[Report]:
    """Yield a function that takes the finished share, from 0 to 1, and draws it if `show`."""
    if not show or sys.stderr is None:
        yield lambda share: None
        return
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    console = Console(stderr=True)
    if not console.is_interactive:
        report = _line_by_line(description)
        report(0.0)
        yield report
        report(1.0)
        return
    with Progress(console=console, redirect_stdout=False) as progress:
        task = progress.add_task(escape(description), total=1.0)
        yield lambda share: progress.update(task, completed=share)
        progress.update(task, completed=1.0)


def _line_by_line(description: str) -> Report:
    """A log or a pipe cannot be redrawn, so it gets a line for each tenth."""
    start, drawn = time.monotonic(), -1

    def report(share: float) -> None:
        nonlocal drawn
        if (tenths := min(int(10 * share), 10)) > drawn:
            drawn, seconds = tenths, time.monotonic() - start
            line = f"{description} [{'##' * tenths:-<20}] {share:4.0%} {seconds:.0f} s"
            with suppress(OSError):  # a closed pipe or a full log must not end the work
                print(line, file=sys.stderr, flush=True)

    return report


def collect(results: Iterable[Result], count: int, report: Report) -> list[Result]:
    """List `count` results as they come, and report each."""
    found = []
    for result in results:
        found.append(result)
        report(len(found) / count)
    return found


def stage(report: Report, start: float, end: float) -> Report:
    """Map a stage's own progress onto its part of the whole."""
    return lambda share: report(start + (end - start) * share)


def stages(report: Report, count: int) -> list[Report]:
    """Split the whole into this many equal stages."""
    return [stage(report, index / count, (index + 1) / count) for index in range(count)]
