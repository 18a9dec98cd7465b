"""Frames and series of other libraries, such as polars and Arrow."""

from typing import Any

import narwhals.stable.v2 as nw
import pandas as pd
from narwhals.dependencies import get_pyarrow, is_into_dataframe, is_into_series


def to_pandas(value: Any) -> Any:
    """Another library's eager frame or series as that of pandas. All else stays as it is."""
    arrow = get_pyarrow()
    if arrow and isinstance(value, arrow.Array | arrow.ChunkedArray | arrow.RecordBatch):
        return value.to_pandas()  # narwhals knows only one of these
    if isinstance(value, pd.DataFrame | pd.Series):
        return value
    if is_into_dataframe(value):
        return _as_pandas_frame(nw.from_native(value, eager_only=True))
    if is_into_series(value):
        series = nw.from_native(value, series_only=True)
        return series.to_pandas().rename(series.name or None)
    return value


def _as_pandas_frame(frame: nw.DataFrame[Any]) -> pd.DataFrame:
    converted: pd.DataFrame = frame.to_pandas()
    for name, kind in frame.schema.items():
        # Beside a blank, pandas makes floats of integers, which would round long ids.
        if kind.is_integer() and frame[name].null_count() and converted[name].abs().max() >= 2**53:
            converted[name] = pd.Series(frame[name].to_list(), converted.index, object)
    return converted
