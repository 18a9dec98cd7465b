import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

# Test processes share the cores, so their idle threads must not spin.
os.environ.setdefault("OMP_WAIT_POLICY", "passive")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=40,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data_folder():
    """The public benchmark files, which are not part of the project."""
    folder = os.environ.get("AMBILEARN_DATA")
    if not folder:
        pytest.skip("set AMBILEARN_DATA to the folder of public benchmark files")
    return Path(folder)
