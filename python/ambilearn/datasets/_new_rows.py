"""Reading new rows for a saved model."""

from collections.abc import Mapping
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

from sklearn.base import BaseEstimator
from sklearn.pipeline import Pipeline

from .._labels.notes import DataWarning
from .._utils.note import Note
from .._utils.warn import warn_user
from ._dataset import Dataset, numbered
from ._encoder import TableEncoder
from ._in_parts import DatasetInParts
from ._like import schema_of_features
from ._load import read_source
from ._options import Table
from ._schema import TableSchema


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
    schema = (metadata or {}).get("schema")
    schema = schema if isinstance(schema, TableSchema) else TableSchema()
    first, last = (model[0], model[-1]) if isinstance(model, Pipeline) else (model, model)
    names, in_order = vars(first).get("feature_names_in_"), numbered(first.n_features_in_)
    if names is None:
        schema = schema_of_features(schema.feature_names or in_order, schema)
    else:
        like = first if isinstance(first, TableEncoder) else names
        schema = replace(schema_of_features(like, schema), as_frame=True)
    # They tell whether a vote of -1 is a class.
    classes = schema.label_names or list(map(str, vars(last).get("classes_", ())))
    given = {name: value for name, value in options.items() if value is not None}
    if may_be_table(path):
        if names is None and schema.feature_names == in_order:
            template = "The model has no column names: columns are taken in order."
            warn_user(Note("unnamed-features", template), DataWarning)
        elif given.keys() & {"features", "ignore"}:
            template = (
                "The model names its own columns, so {--features} and {--ignore} change nothing."
            )
            warn_user(Note("named-features", template), DataWarning)
    data = read_source(path, like=replace(schema, label_names=classes), needs_labels=False, **given)
    is_encoded = isinstance(data, DatasetInParts) and isinstance(first, TableEncoder)
    return replace(data, _encoder=first) if is_encoded else data


def may_be_table(path: Table) -> bool:
    """The last suffix may be that of a compression."""
    suffixes = Path(str(path).lower()).suffixes[-2:] if isinstance(path, str | PathLike) else []
    return {".mat", ".npz", ".arff"}.isdisjoint(suffixes)
