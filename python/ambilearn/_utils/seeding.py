"""Seeds for the parts of a fit, drawn from an estimator's `random_state`."""

from typing import Any

from sklearn.base import clone
from sklearn.utils import check_random_state

from .types import Seed


def draw_seed(random_state: Seed) -> int:
    """Return a plain number to keep or hand on, so that a part answers the same way every time."""
    return int(check_random_state(random_state).randint(2**31 - 1))


def seeded(estimator: Any, seed: int | None) -> Any:
    """An unfitted copy in which every `random_state` left at None, however nested, is `seed`."""
    copy = clone(estimator)
    unset = [
        name
        for name, value in copy.get_params().items()
        if name.rpartition("__")[2] == "random_state" and value is None
    ]
    return copy.set_params(**dict.fromkeys(unset, seed)) if unset else copy
