"""The latest figures of each suite, kept in `bench/results` with the machine that gave them."""

import json
import platform
from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from ambilearn.ops._runtime import core, thread_count

from .timing import Result

FOLDER = Path(__file__).with_name("results")


@dataclass(frozen=True)
class Record:
    machine: str
    repeats: int
    results: list[Result]


def machine() -> str:
    """The processor, its vector instructions and the threads in use."""
    name, listing = platform.processor() or platform.machine(), Path("/proc/cpuinfo")
    if listing.exists():
        lines = (line.partition(":") for line in listing.read_text().splitlines())
        facts = {key.strip(): value.strip() for key, _, value in lines}
        name = facts.get("model name", name)
        if "cpu family" in facts:  # a virtual machine often hides the rest of the name
            name += f" (family {facts['cpu family']}, model {facts['model']})"
    threads = "1 thread" if thread_count() == 1 else f"{thread_count()} threads"
    return f"{name}, {core.instruction_set}, {threads}"


def save(suite: str, results: Iterable[Result], repeats: int) -> None:
    rows = [asdict(_rounded(result)) for result in results]
    record = {"machine": machine(), "repeats": repeats, "results": rows}
    FOLDER.mkdir(exist_ok=True)
    text = json.dumps(record, indent=1, default=float, ensure_ascii=False)
    (FOLDER / f"{suite}.json").write_text(text + "\n", encoding="utf-8")


def load(suite: str) -> Record | None:
    path = FOLDER / f"{suite}.json"
    if not path.exists():
        return None
    kept = json.loads(path.read_text(encoding="utf-8"))
    return Record(kept["machine"], kept["repeats"], [Result(**row) for row in kept["results"]])


def _rounded(result: Result) -> Result:
    """To four digits, unless that would turn a miss into a pass, or the reverse."""
    short = replace(result, value=float(f"{result.value:.4g}"))
    return short if short.met == result.met else result
