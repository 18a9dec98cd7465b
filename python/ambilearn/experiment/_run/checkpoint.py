"""Finished folds on disk, so that an interrupted comparison goes on where it stopped."""

import json
import os
from pathlib import Path
from pickle import PicklingError
from typing import Any

import joblib

from ... import __version__
from ..._utils.atomic import write_atomically
from ..._utils.warn import warn_user


class Checkpoint:
    """One JSON file a fold, named by a hash of everything that its result depends on."""

    def __init__(self, folder: str | os.PathLike[str]) -> None:
        self._folder = Path(folder)
        self._folder.mkdir(parents=True, exist_ok=True)
        self._warned = False
        self._hashes: dict[int, tuple[Any, str]] = {}

    def path(self, *inputs: Any) -> Path:
        return self._folder / f"{joblib.hash([__version__, *map(self._hash, inputs)])}.json"

    def read(self, path: Path) -> dict[str, Any] | None:
        try:
            outcome = json.loads(path.read_bytes())
        except (FileNotFoundError, ValueError):
            return None
        return outcome if isinstance(outcome, dict) and "measures" in outcome else None

    def write(self, path: Path, outcome: dict[str, Any]) -> None:
        """A checkpoint only saves time, so a full disk or a removed folder ends no run."""
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
            with write_atomically(path) as file:
                file.write(json.dumps(outcome).encode())
        except OSError as error:
            if not self._warned:
                cause = error.__cause__ or error
                warn_user(f"Folds cannot be kept in {self._folder}: {cause}")
            self._warned = True

    def _hash(self, value: Any) -> str:
        if id(value) not in self._hashes:
            try:
                # Holding the value keeps its id from being reused.
                self._hashes[id(value)] = (value, joblib.hash(value))
            except (PicklingError, AttributeError, TypeError) as error:
                raise ValueError(
                    "With a checkpoint, the classes and functions of models and scorers must be "
                    "defined at the top level of a module, so that a later run can recognise "
                    f"them: {value!r}."
                ) from error
        return self._hashes[id(value)][1]
