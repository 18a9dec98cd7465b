"""How a promise is declared, and the assertions that its test uses."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np


@dataclass(frozen=True)
class Promise:
    """A test, the promise that it checks, and the usual remedy if it fails."""

    test: Callable[[Any], None]
    name: str
    text: str
    remedy: str
    applies: Callable[[Any], object]


def promise(
    text: str, remedy: str, when: Callable[[Any], object] = lambda trial: True
) -> Callable[[Callable[[Any], None]], Promise]:
    """Declare a function of a `ContractTrial` as the test of a promise."""
    return lambda test: Promise(test, test.__name__, text, remedy, when)


def require(condition: object, found: str) -> None:
    """Like `assert`, which Python may be told to skip."""
    if not condition:
        raise AssertionError(found)


def require_close(found: Any, expected: Any, what: str, tolerance: float = 0) -> None:
    """Require equal shapes, and values that are equal or, if there is a tolerance, close."""
    found, expected = np.asarray(found), np.asarray(expected)
    require(
        found.shape == expected.shape, f"{what}: the shape {found.shape}, not {expected.shape}."
    )
    same = (
        np.isclose(found, expected, 100 * tolerance, tolerance) if tolerance else found == expected
    )
    if not same.all():
        raise AssertionError(f"{what}: {found[~same][0]} in place of {expected[~same][0]}.")


@contextmanager
def case(name: str) -> Iterator[None]:
    """Name the input in any error that it causes."""
    try:
        yield
    except Exception as error:
        error.add_note(f"(The case: {name}.)")
        raise


@contextmanager
def refused(what: str, pattern: str = "", kind: type[Exception] = ValueError) -> Iterator[None]:
    """Require an error whose message matches `pattern`."""
    try:
        with case(what):
            yield
    except kind as error:
        require(re.search(pattern, str(error)), f"For {what}, '{error}' does not say /{pattern}/.")
    else:
        raise AssertionError(f"It raised no {kind.__name__} for {what}.")
