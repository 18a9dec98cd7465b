"""What runs underneath, for bug reports and benchmark records."""

import platform
from importlib.metadata import version

from threadpoolctl import threadpool_info

from . import __version__
from .ops._runtime import core, thread_count


def show_versions() -> None:
    """Print the versions in use, the vector instructions chosen, the threads and the BLAS."""
    facts = [
        ("ambilearn", __version__),
        ("python", f"{platform.python_version()} on {platform.platform()}"),
        *((name, version(name)) for name in ("numpy", "scipy", "scikit-learn", "pandas")),
        ("compiler", core.compiler),
        ("SIMD", core.instruction_set),
        ("OpenMP", f"{thread_count()} thread(s)" if core.has_openmp else "not built in"),
    ]
    for pool in threadpool_info():
        if pool["user_api"] == "blas":
            facts.append(("BLAS", f"{pool['internal_api']} {pool['version']}, {pool['filepath']}"))
    for name, value in facts:
        print(f"{name:>12}: {value}")
