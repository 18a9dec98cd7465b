"""Frames and series of other libraries, such as polars and Arrow."""

import narwhals.stable.v2 as nw
import pandas as pd
from narwhals.dependencies import get_pyarrow, is_into_dataframe, is_into_series

from .types import MatrixLike


def to_pandas(value: MatrixLike) -> MatrixLike:
    """Another library's eager frame or series as that of pandas. All else stays as it is."""
    arrow = get_pyarrow()
    if arrow and isinstance(value, arrow.Array | arrow.ChunkedArray | arrow.RecordBatch):
        return value.to_pandas()  # narwhals knows only one of these
    if isinstance(value, pd.DataFrame | pd.Series):
        return value
    if is_into_dataframe(value):
        return nw.from_native(value, eager_only=True).to_pandas()
    if is_into_series(value):
        series = nw.from_native(value, series_only=True)
        return series.to_pandas().rename(series.name or None)
    return value
