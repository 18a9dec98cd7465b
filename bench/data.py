"""The public data sets that the benchmarks use."""

import os
from pathlib import Path

import numpy as np

from ambilearn._utils.types import Floats


def data_path(relative: str) -> Path:
    """The path of a file in the folder that AMBILEARN_DATA names."""
    folder = os.environ.get("AMBILEARN_DATA")
    if not folder:
        raise SystemExit(
            "Set AMBILEARN_DATA to the folder of public data; see docs/benchmarks/data.md."
        )
    return Path(folder) / relative


PARTIAL_SETS = ("lost", "MSRCv2", "BirdSong", "FG-NET")
BAG_FILES = {"Scene": "miml/miml-image-data.mat", "Reuters": "miml/miml-text-data.mat"}
MULTI_INSTANCE_FILES = ("musk1.csv", "musk2.csv", "elephant.mat", "fox.mat")


def unit_z_scores(X: Floats) -> Floats:
    """Z-score the columns, then scale rows to unit length."""
    centred = (X - X.mean(axis=0)) / X.std(axis=0)
    return np.ascontiguousarray(centred / np.linalg.norm(centred, axis=1, keepdims=True))
