"""Refuses a job that cannot fit in memory, before it allocates and the system kills the process."""

import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

# Smaller requests are not worth the reading of several files.
ALWAYS_FITS = 32 * 2**20

# Mount point, limit, usage and the page cache, which can be reclaimed, by the controller's name.
_CGROUP_FILES = {
    "": ("sys/fs/cgroup", "memory.max", "memory.current", "{}active_file"),
    "memory": (
        "sys/fs/cgroup/memory",
        "memory.limit_in_bytes",
        "memory.usage_in_bytes",
        "total_{}active_file",
    ),
}


def require_memory(n_bytes: float, job: str, remedy: str) -> None:
    """Raise MemoryError, with the size needed and the `remedy`, if `n_bytes` are not free."""
    if n_bytes > ALWAYS_FITS and n_bytes > (free := available_memory()):
        raise MemoryError(
            f"{job} needs {n_bytes / 1e9:,.2f} GB of memory, but only {free / 1e9:,.2f} GB is "
            f"available. {remedy}"
        )


def available_memory(root: Path = Path("/")) -> int:
    """Bytes that this process can still take, under the system's, its own and container limits."""
    return max(0, min(*_system_room(root), *_process_room(root), *_container_room(root)))


def _system_room(root: Path) -> Iterator[int]:
    if sys.platform == "win32":
        import psutil

        yield psutil.virtual_memory().available
    else:
        yield os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    yield 1024 * _read_field(root / "proc/meminfo", "MemAvailable:", default=2**50)


def _process_room(root: Path) -> Iterator[int]:
    if sys.platform == "win32":
        return
    import resource

    for kind, field in [(resource.RLIMIT_AS, "VmSize:"), (resource.RLIMIT_DATA, "VmData:")]:
        limit = resource.getrlimit(kind)[0]
        if limit != resource.RLIM_INFINITY:
            yield limit - 1024 * _read_field(root / "proc/self/status", field, default=0)


def _container_room(root: Path) -> Iterator[int]:
    for line in _read_lines(root / "proc/self/cgroup"):
        _, controller, group = line.split(":", 2)
        if controller not in _CGROUP_FILES:
            continue
        mount, limit, usage, reclaimable = _CGROUP_FILES[controller]
        own = Path(group.lstrip("/"))
        # Any enclosing group may hold the limit; inside a container only the outermost is mounted.
        for folder in (root / mount / level for level in (own, *own.parents)):
            with suppress(OSError, ValueError):  # not mounted, or the limit is "max"
                room = int((folder / limit).read_text()) - int((folder / usage).read_text())
                caches = (reclaimable.format(prefix) for prefix in ("", "in"))
                yield room + sum(_read_field(folder / "memory.stat", c, default=0) for c in caches)


def _read_field(path: Path, name: str, *, default: int) -> int:
    records = (line.split() for line in _read_lines(path))
    return next((int(words[1]) for words in records if words[:1] == [name]), default)


def _read_lines(path: Path) -> list[str]:
    try:
        return os.fsdecode(path.read_bytes()).splitlines()
    except OSError:  # not Linux
        return []
