import pytest

from tests.cli.running import write_wine


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def wine(_in_an_empty_folder):
    return write_wine("wine.csv")
