"""How speed is measured: the sides take turns in one process, and the medians are compared."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from statistics import median

from threadpoolctl import ThreadpoolController

REPEATS = 5
# Idle BLAS and OpenMP threads spin for a while, which would slow whichever side runs next.
_SETTLE_SECONDS = 0.15


@dataclass(frozen=True)
class Result:
    """One line of the benchmark table: a measured figure, and the bound it should keep."""

    subject: str
    measure: str
    value: float
    at_least: float | None = None
    at_most: float | None = None
    detail: str = ""

    @property
    def target(self) -> str:
        bounds = [("≥", self.at_least), ("≤", self.at_most)]
        return " ".join(f"{sign} {bound:g}" for sign, bound in bounds if bound is not None)

    @property
    def met(self) -> bool:
        return (self.at_least is None or self.value >= self.at_least) and (
            self.at_most is None or self.value <= self.at_most
        )


def race(**sides: Callable[[], object]) -> dict[str, float]:
    """Run the sides in turn, `REPEATS` times, and return each one's median in seconds."""
    return _medians(sides, REPEATS)


def _medians(sides: dict[str, Callable[[], object]], most_turns: int) -> dict[str, float]:
    """After `REPEATS` turns, go on only while some side has run for less than a second in all."""
    seconds: dict[str, list[float]] = {name: [] for name in sides}
    for turn in range(most_turns):
        if turn >= REPEATS and min(map(sum, seconds.values())) >= 1:
            break
        for name, side in sides.items():
            time.sleep(_SETTLE_SECONDS)
            start = time.perf_counter()
            side()
            seconds[name].append(time.perf_counter() - start)
    return {name: median(values) for name, values in seconds.items()}


def speedup(
    subject: str, seconds: dict[str, float], rival: str, at_least: float | None = None
) -> Result:
    """How many times faster the side called "ours" is than `rival`."""
    ratio = seconds[rival] / seconds["ours"]
    return Result(subject, f"x faster than {rival}", ratio, at_least, None, _both(seconds, rival))


def over_floor(subject: str, seconds: dict[str, float], at_most: float | None = None) -> Result:
    """Our time as a multiple of the side called "floor": the BLAS work that cannot be avoided."""
    ratio = seconds["ours"] / seconds["floor"]
    return Result(subject, "x its floor", ratio, None, at_most, _both(seconds, "floor"))


def _both(seconds: dict[str, float], rival: str) -> str:
    return f"{1e3 * seconds['ours']:,.1f} ms against {1e3 * seconds[rival]:,.1f} ms"


def on_threads(count: int, side: Callable[[], object]) -> Callable[[], object]:
    """The same work, with OpenMP and BLAS held to `count` threads."""
    controller = ThreadpoolController()

    def limited() -> object:
        with controller.limit(limits=count):
            return side()

    return limited


def thread_gain(subject: str, side: Callable[[], object], at_least: float | None = 1.7) -> Result:
    """How many times faster two threads are than one. A short job gets up to thrice the turns."""
    sides = {"ours": on_threads(2, side), "one thread": on_threads(1, side)}
    return speedup(subject, _medians(sides, 3 * REPEATS), "one thread", at_least)


def thread_gain_beside(
    subject: str,
    ours: Callable[[], object],
    peer: str,
    theirs: Callable[[], object],
    floor: Callable[[], object],
) -> Iterator[Result]:
    """The gain from a second thread, for a job in which not even BLAS gains 1.7 times.

    The floor's gain shows what the machine gives. Ours must be well above the peer's.
    """
    sides = {"ours": ours, peer: theirs, "its floor": floor}
    seconds = race(
        **{f"{name} {count}": on_threads(count, sides[name]) for name in sides for count in (2, 1)}
    )
    gains = {name: seconds[f"{name} 1"] / seconds[f"{name} 2"] for name in sides}
    yield speedup(
        subject, {"ours": seconds["ours 2"], "one thread": seconds["ours 1"]}, "one thread"
    )
    for name, at_least in (peer, 1.2), ("its floor", None):
        measure = f"x the thread gain of {name}"
        detail = f"{gains['ours']:.2f} against {gains[name]:.2f}"
        yield Result(subject, measure, gains["ours"] / gains[name], at_least, None, detail)
