"""The groups of rows that belong together."""

import numpy as np
import pandas as pd

from .._utils.frames import to_pandas
from .._utils.types import Indices, MatrixLike


def read_groups(
    groups: MatrixLike | None, n_rows: int, *, allow_blank: bool = False
) -> Indices | None:
    """Number the groups from 0. With `allow_blank`, the rows that have none are one group."""
    if (groups := to_pandas(groups)) is None:
        return None
    names = np.asarray(groups, dtype=None if hasattr(groups, "dtype") else object)
    if names.shape != (n_rows,):
        raise ValueError(
            f"groups has shape {names.shape}, but X has {n_rows} rows. Give one group for each row."
        )
    numbers: Indices = pd.factorize(names, use_na_sentinel=not allow_blank)[0]
    if (numbers < 0).any():
        raise ValueError(
            f"groups is missing in row {numbers.argmin()}. Give such a row a group of its own."
        )
    return numbers
