"""Makes a user's estimator repeatable without touching the seeds that it has."""

from typing import Any

from sklearn.base import clone


def seeded(estimator: Any, seed: int | None) -> Any:
    """An unfitted copy in which every `random_state` left at None, however nested, is `seed`."""
    copy = clone(estimator)
    unset = [
        name
        for name, value in copy.get_params().items()
        if name.rpartition("__")[2] == "random_state" and value is None
    ]
    return copy.set_params(**dict.fromkeys(unset, seed)) if unset else copy
