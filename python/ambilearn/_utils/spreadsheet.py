"""CSV text that a spreadsheet opens as it was meant."""

import re
from typing import Any

import pandas as pd

_FORMULA_STARTS = ("=", "+", "-", "@")
_SUSPECT = "|".join(map(re.escape, _FORMULA_STARTS)) + "|\r"
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")


def to_csv(frame: pd.DataFrame, separator: str = ",") -> str:
    """An apostrophe goes before text that a spreadsheet would run as a formula."""
    safe = frame.rename(columns=_defuse)
    for place, (_, cells) in enumerate(list(safe.items())):  # names may repeat
        if pd.api.types.is_numeric_dtype(cells):
            continue
        # A search of the whole column is far quicker than a look at each cell.
        if not isinstance(cells.dtype, pd.StringDtype) or cells.str.contains(_SUSPECT).any():
            safe.isetitem(place, cells.map(_defuse).array)
    text = safe.to_csv(sep=separator, index=False, lineterminator="\n")
    # Excel takes a file without a byte-order mark for a legacy encoding.
    return text if text.isascii() else "\ufeff" + text


def _defuse(cell: Any) -> Any:
    if not isinstance(cell, str):
        return cell
    cell = cell.replace("\r\n", "\n").replace("\r", "\n")  # the writer would not quote a lone CR
    formula = cell.lstrip().startswith(_FORMULA_STARTS) and not _NUMBER.fullmatch(cell)
    return f"'{cell}" if formula else cell
