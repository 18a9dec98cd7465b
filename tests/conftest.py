import os
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

# Test processes share the cores, so their idle threads must not spin.
os.environ.setdefault("OMP_WAIT_POLICY", "passive")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

# The fuzzer's child process runs under Linux's limits on memory and processor time.
collect_ignore = [] if sys.platform == "linux" else ["fuzz"]

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=40,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


def pytest_itemcollected(item):
    for fixture, mark in ("data_folder", "public_data"), ("browser", "browser"):
        if fixture in getattr(item, "fixturenames", ()):
            item.add_marker(mark)


@pytest.fixture(scope="session")
def data_folder():
    """The public benchmark files, which are not part of the project."""
    folder = os.environ.get("AMBILEARN_DATA")
    if not folder:
        pytest.skip("set AMBILEARN_DATA to the folder of public benchmark files")
    return Path(folder)


@pytest.fixture(autouse=True)
def _embeddings(request):
    """A test with the mark `embeddings` needs the extra, and starts with no vector in its cache."""
    if request.node.get_closest_marker("embeddings"):
        if not find_spec("sentence_transformers"):
            pytest.skip("it needs the extra 'embeddings'")
        folder = request.getfixturevalue("tmp_path_factory").mktemp("vectors")
        request.getfixturevalue("monkeypatch").setenv("AMBILEARN_CACHE", str(folder))


@pytest.fixture
def in_turn(tmp_path, monkeypatch):
    """Work in an empty folder, and run Dask's tasks one after the other."""
    import dask

    monkeypatch.chdir(tmp_path)
    with dask.config.set(scheduler="synchronous"):
        yield
