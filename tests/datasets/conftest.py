import warnings

import pytest

from ambilearn.datasets import DataWarning, load


@pytest.fixture(scope="session")
def read(tmp_path_factory):
    """Load text or bytes as a file. Warnings are left to be found in `.notes`."""
    folder = tmp_path_factory.mktemp("files")

    def read(content, name="table.csv", **options):
        path = folder / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", DataWarning)
            return load(path, **options)

    return read
