"""From arguments to data sets."""

import os
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ._options import OUTPUT

if TYPE_CHECKING:
    from ..datasets import Dataset

_MAYBE_FILES = ("votes", "truth", "taxonomy")
_TABLES = {".csv", ".tsv", ".xlsx", ".xlsm", ".parquet", ".pq", ".jsonl", ".ndjson", ".json"}


def read(path: Path, options: dict[str, Any], task: str | None = None, **more: Any) -> "Dataset":
    """Load a file. Unless --task says otherwise, its labels mean what `task` does."""
    from ..datasets import load

    if is_model_file(path):
        raise ValueError(f"{path} is a model file, not data. 'ambilearn info' describes it.")
    given = {name: value for name, value in options.items() if value is not None}
    if has_votes(options):
        task = "votes"  # a partial-label method runs on the labels that got a vote
    elif task == "partial" and _TABLES & _suffixes(path) and not options.get("bag"):
        task = None  # which is that task too, unless the rows are votes
    given.setdefault("task", task)
    return load(path, **given, **more)


def read_either(
    path: Path, reading: dict[str, Any], task: str | None, of_rows: str, of_bags: str
) -> "Dataset":
    """Where neither the method nor --task says, the command's own task for rows or for bags."""
    if task or reading["task"] or reading["bag"]:
        return read(path, reading, task or of_bags)
    try:
        return read(path, reading, of_rows)
    except ValueError:
        if not may_be_table(path):  # such a file may hold bags, with no option to say so
            with suppress(ValueError):
                return read(path, reading, of_bags)
        raise


def has_votes(options: dict[str, Any]) -> bool:
    return bool(options.get("votes") or options.get("vote_columns"))


def row_ids(data: "Dataset") -> Any:
    """The --id column, or else the rows' numbers from 1."""
    import numpy as np

    return np.arange(1, len(data.Y) + 1) if data.ids is None else np.asarray(data.ids)


def true_labels(data: "Dataset") -> Any:
    """The rows x labels matrix of the truth, with NaN in the rows where it is not known."""
    import numpy as np

    truth = np.full(len(data.Y), -1) if data.y_true is None else np.asarray(data.y_true)
    if truth.ndim == 2:
        return truth
    return np.where(truth[:, None] >= 0, truth[:, None] == np.arange(data.Y.shape[1]), np.nan)


def is_model_file(path: Path) -> bool:
    """A model file is a ZIP archive whose first member is model.json."""
    if not path.is_file():  # a pipe cannot be read twice
        return False
    with path.open("rb") as file:
        start = file.read(40)
    return start.startswith(b"PK") and start[30:] == b"model.json"


def may_be_table(path: Path) -> bool:
    return not {".mat", ".npz", ".arff"} & _suffixes(path)


def _suffixes(path: Path) -> set[str]:
    """The last may be that of a compression."""
    return {suffix.lower() for suffix in path.suffixes[-2:]}


def check_outputs() -> None:
    """No file that the command writes may be one that it reads or writes, or hold answers."""
    from ..review import check_overwrite

    context = click.get_current_context()
    files: dict[bool, list[Any]] = {True: [], False: []}
    for option in context.command.params:
        if isinstance(option.type, click.Path) or option.name in _MAYBE_FILES:
            value = context.params.get(option.name or "")
            named = value if isinstance(value, tuple | list) else [value]
            files[option.type is OUTPUT] += filter(None, named)
    outputs, inputs = files[True], list(filter(os.path.exists, files[False]))
    for place, output in enumerate(outputs):
        if output.resolve() in map(Path.resolve, outputs[:place]):
            raise ValueError(f"Two options name the same file, {output}. Give each its own.")
        if output.exists() and any(map(output.samefile, inputs)):
            raise ValueError(f"Writing {output} would overwrite an input. Choose another name.")
        # `review` may write the very same page again, which only its content will show.
        if not (context.command.name == "review" and output.suffix.lower() in (".html", ".htm")):
            check_overwrite(output)
