"""Where the benchmarks find the public data sets."""

import os
from pathlib import Path


def data_path(relative: str) -> Path:
    """The path of a file in the folder that AMBILEARN_DATA names."""
    folder = os.environ.get("AMBILEARN_DATA")
    if not folder:
        raise SystemExit(
            "Set AMBILEARN_DATA to the folder of public data; see docs/performance.md."
        )
    return Path(folder) / relative
