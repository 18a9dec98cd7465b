"""The rows that a person is asked to verify."""

import os
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from .._utils.note import Place, refusal
from .._utils.types import Indices
from ..review import write_sheet
from ._rows import Data, excerpt


@dataclass(frozen=True, eq=False)
class ReviewSheet:
    """The result of `Workflow.review`.

    Attributes
    ----------
    rows : array of int
        The positions in the data of the rows to ask about, in the order of the sheet.
    random : bool
    method : fitted estimator
    """

    rows: Indices
    random: bool
    method: BaseEstimator = field(repr=False)
    _data: Data = field(repr=False)
    _left_out: int = field(repr=False)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the sheet as .csv, .xlsx or .html. One that holds answers is never overwritten."""
        shown, method, rows = excerpt(self._data, self.method, self.rows)
        draw = {"left_out": self._left_out, "n_rows": self._data.n_rows}
        write_sheet(path, method, shown, rows, random=self.random, **draw)


def refuse_repeated_ids(data: Data) -> None:
    hashes = data.map(lambda part: pd.util.hash_array(part.row_ids.astype(str).astype(object)))
    if (repeated := pd.Index(np.concatenate(hashes)).duplicated()).any():
        template = (
            "{place} repeats an id, so an answer could not find its row. Name a column of distinct "
            "values with {--id}."
        )
        place = Place(int(repeated.argmax()) + 1, form="Data row {row}")
        raise refusal("review-repeated-id", template, place)
