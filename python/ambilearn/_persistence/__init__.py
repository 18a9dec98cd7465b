"""Model files: arrays and JSON with a format version. docs/model-files.md gives the format."""

import os
from typing import Any

from sklearn.utils.validation import check_is_fitted

from .. import __version__
from .archive import FORMAT_VERSION, read_archive, write_archive
from .values import Decoder, Encoder, is_model

__all__ = ["FORMAT_VERSION", "load_model", "read_model", "save_model", "write_model"]


def save_model(model: Any, path: str | os.PathLike[str]) -> None:
    """Write a fitted model to a file that every later release can open.

    The write is atomic: if it is interrupted, an older file at `path` stays whole.

    Parameters
    ----------
    model : estimator
        A fitted ambilearn estimator, or a `Pipeline` whose steps are all ambilearn's.
    path : path-like
        Used as it is; no suffix is added.

    Raises
    ------
    ValueError
        If the model is not fitted, or holds a learner from elsewhere. Use `joblib.dump` for that.
    """
    write_model(model, path, {})


def load_model(path: str | os.PathLike[str]) -> Any:
    """Read a model that `save_model` or ``ambilearn fit`` wrote. No code in the file is run.

    Parameters
    ----------
    path : path-like

    Returns
    -------
    estimator
        It predicts as the saved model did. A model that ``ambilearn fit`` made from a table is a
        `Pipeline` of the table's encoder and the method.

    Raises
    ------
    ValueError
        If the file is no model file, is truncated or altered, or comes from a newer release.
    """
    return read_model(path)[0]


def write_model(model: Any, path: str | os.PathLike[str], table: dict[str, Any]) -> None:
    """Save `model` with `table`, the command line's record of how the training data was read."""
    encoder = Encoder()
    content = {"model": encoder.encode(model, "model"), "table": encoder.encode(table, "table")}
    if not is_model(model):
        raise ValueError(f"model must be a fitted estimator, not {type(model).__name__}.")
    check_is_fitted(model)
    write_archive(path, content, encoder.arrays)


def read_model(path: str | os.PathLike[str]) -> tuple[Any, dict[str, Any]]:
    """Return what `write_model` was given."""
    content, arrays = read_archive(path)
    decoder = Decoder(arrays)
    try:
        model, table = decoder.decode(content["model"]), decoder.decode(content["table"])
        if not is_model(model) or not isinstance(table, dict):
            raise ValueError("it holds no estimator")
        check_is_fitted(model)
    # The constructors that check the parts may meet any value, and so raise any error.
    except Exception as error:
        release = content.get("release")
        advice = (
            ""
            if release == __version__
            else f" It was written by ambilearn {release!r:.20} and this is {__version__}: if it "
            "is newer, upgrade."
        )
        raise ValueError(
            f"{path} does not hold a valid model: {str(error).rstrip('.')}.{advice}"
        ) from error
    return model, table
