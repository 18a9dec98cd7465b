import pytest

from tests.fuzz.child import Child


@pytest.fixture(scope="session")
def child():
    with Child() as child:
        yield child
