"""Fitted parts of a model: records of plain arrays that pickle and go into model files."""

from typing import Any

import numpy as np


class State:
    """Base of the frozen dataclasses that an estimator may keep as fitted attributes.

    Fields hold arrays, sparse matrices, scalars, strings, other states, or lists of those. Those
    that `_persistence/schema.py` lists can be saved. `__post_init__` checks that the fields fit
    together, so that a state read from a file is as sound as a fitted one.
    """

    def _check_shapes(self, **patterns: str) -> None:
        """Check fields against patterns such as `weights="rows labels", bias="labels"`."""
        sizes: dict[str, int] = {}
        for field, pattern in patterns.items():
            value: Any = getattr(self, field)
            if value is None and getattr(type(self), field, 0) is None:  # an optional field
                continue
            axes, shape = pattern.split(), np.shape(value)
            if len(shape) != len(axes) or any(
                sizes.setdefault(axis, size) != size for axis, size in zip(axes, shape, strict=True)
            ):
                raise ValueError(
                    f"{type(self).__name__}.{field} has shape {shape}, which does not fit "
                    f"({' x '.join(axes)}) in the rest of the model."
                )
