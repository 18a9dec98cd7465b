import dask
import pytest


@pytest.fixture(autouse=True)
def _in_turn_in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with dask.config.set(scheduler="synchronous"):
        yield
