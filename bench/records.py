"""The latest figures of each suite, kept in `bench/results` with the machine that gave them."""

import json
import platform
from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path

from ambilearn.ops._runtime import core, thread_count

from .timing import Result

FOLDER = Path(__file__).with_name("results")


def machine() -> str:
    """The processor, its vector instructions and the threads in use."""
    name, listing = platform.processor() or platform.machine(), Path("/proc/cpuinfo")
    if listing.exists():
        lines = (line.partition(":") for line in listing.read_text().splitlines())
        facts = {key.strip(): value.strip() for key, _, value in lines}
        name = facts.get("model name", name)
        if "cpu family" in facts:  # a virtual machine often hides the rest of the name
            name += f" (family {facts['cpu family']}, model {facts['model']})"
    return f"{name}, {core.instruction_set}, {thread_count()} threads"


def save(suite: str, results: Iterable[Result], repeats: int) -> None:
    """Replace the suite's record."""
    rows = [asdict(result) | {"value": float(f"{result.value:.4g}")} for result in results]
    record = {"machine": machine(), "repeats": repeats, "results": rows}
    FOLDER.mkdir(exist_ok=True)
    text = json.dumps(record, indent=1, default=float, ensure_ascii=False)
    (FOLDER / f"{suite}.json").write_text(text + "\n", encoding="utf-8")
