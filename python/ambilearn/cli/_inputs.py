"""From arguments to data sets."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ..datasets import Dataset


def read(path: Path, options: dict[str, Any], task: str | None = None, **more: Any) -> "Dataset":
    """Load a file. Unless --task says otherwise, its labels mean what `task` does."""
    from ..datasets import load

    if is_model_file(path):
        raise ValueError(f"{path} is a model file, not data. 'ambilearn info' describes it.")
    given = {name: value for name, value in options.items() if value is not None}
    given.setdefault("task", task)
    return load(path, **given, **more)


def is_model_file(path: Path) -> bool:
    """A model file is a ZIP archive whose first member is model.json."""
    if not path.is_file():  # a pipe cannot be read twice
        return False
    with path.open("rb") as file:
        start = file.read(40)
    return start.startswith(b"PK") and start[30:] == b"model.json"


def may_be_table(path: Path) -> bool:
    return not {".mat", ".npz", ".arff"} & {suffix.lower() for suffix in path.suffixes[-2:]}


def refuse_overwriting(output: Path, *inputs: Path) -> None:
    if output.exists() and any(output.samefile(path) for path in inputs):
        raise ValueError(f"Writing {output} would overwrite an input. Choose another name.")
