"""Reading new rows for a saved model."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.pipeline import Pipeline

from .._utils.warn import warn_user
from ._dataset import Dataset, numbered
from ._encoder import TableEncoder
from ._lazy import DatasetInParts
from ._load import load
from ._notes import DataWarning
from ._options import Table

_REMEMBERED = ("id", "bag", "label_separator", "match_case", "unlabelled", "bag_labels")
_NUMBER_MARKS = ("decimal", "thousands")  # remembered as a pair


def load_for_model(
    path: Table, model: BaseEstimator, metadata: Mapping[str, Any] | None = None, **options: Any
) -> Dataset | DatasetInParts:
    """Read new rows as a model's training rows were read. They need no labels.

    Parameters
    ----------
    path : str, path or DataFrame
        A file or a folder, as for `load`.
    model : fitted estimator or Pipeline
    metadata : dict, optional
        What ``load_model(..., return_metadata=True)`` gives with the model, for a file of any
        version. To have a model file remember how its table was read, save it with
        ``metadata={"schema": data.schema}``.
    **options
        Those of `load`. They go before what the model remembers; None is no option.

    Returns
    -------
    Dataset, or DatasetInParts for a folder
        Its `X`, or that of each part in `map`, is what ``model.predict`` takes. Labels are read
        only if an option names them. Its ``schema.label_separator`` is the separator in use.
    """
    remembered = metadata or {}
    if schema := remembered.get("schema"):
        remembered = schema.options | {"features": schema.feature_names}
    first = model[0] if isinstance(model, Pipeline) else model
    named = hasattr(first, "feature_names_in_")
    like: Any = remembered.get("features") or numbered(first.n_features_in_)
    if named:
        like = first if isinstance(first, TableEncoder) else list(first.feature_names_in_)
    given = {
        name: value for name, value in options.items() if value is not None and value is not False
    }
    suffixes = (
        set() if isinstance(path, pd.DataFrame) else set(Path(path.__str__().lower()).suffixes)
    )
    marks = () if ".xlsx" in suffixes or given.keys() & set(_NUMBER_MARKS) else _NUMBER_MARKS
    known = {name: remembered[name] for name in (*_REMEMBERED, *marks) if remembered.get(name)}
    if suffixes & {".mat", ".npz", ".arff"}:
        known = {}
    elif like == numbered(first.n_features_in_) and not named:
        warn_user("The model has no column names: columns are taken in order.", DataWarning)
    elif given.keys() & {"features", "ignore"}:
        message = "The model names its own columns, so --features and --ignore change nothing."
        warn_user(message, DataWarning)
    try:
        data = load(path, **known | given, like=like)
    except ValueError:
        if "id" in given or "id" not in known:
            raise
        data = load(path, **known | given | {"id": None}, like=like)
        warn_user(f"{Path(str(path)).name} has no column {known['id']!r}. Name another with --id.")
    if named and isinstance(data, Dataset):
        data.X = data.feature_frame
    result: Dataset | DatasetInParts = data
    return result
