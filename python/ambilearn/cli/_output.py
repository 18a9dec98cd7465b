"""Results on standard output, and answers in CSV files."""

import json
import math
import sys
from collections.abc import Container, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from .._utils.atomic import write_atomically

if TYPE_CHECKING:
    import pandas as pd

    from ..datasets import Dataset


def show_json(result: dict[str, Any]) -> None:
    click.echo(json.dumps(_plain(result), indent=2, allow_nan=False))


def _plain(value: Any) -> Any:
    """JSON has no NaN, and knows nothing of NumPy."""
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def show(text: str) -> None:
    """Print a line, even where the terminal's encoding lacks a character of it."""
    click.echo(_printable(text))


def _printable(text: str) -> str:
    encoding = sys.stdout.encoding or "utf-8"
    text = "".join(character if character.isprintable() else " " for character in text)
    return text.encode(encoding, "replace").decode(encoding)


def show_table(
    caption: str, header: Iterable[Any], rows: Iterable[Any], bold: Container[tuple[int, int]] = ()
) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table as Grid
    from rich.text import Text

    grid = Grid(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for name in header:
        grid.add_column(Text(_printable(name)), overflow="fold")
    for row, cells in enumerate(rows):
        styles = ["bold" if (row, column) in bold else "" for column in range(len(cells))]
        grid.add_row(*map(Text, map(_printable, cells), styles))
    console = Console()
    if not console.is_terminal:
        console.width = 10_000  # a file or a pipe gets a line a row
    click.echo()
    show(caption)
    console.print(grid)


def describe(data: "Dataset") -> dict[str, Any]:
    return {
        "task": data.task,
        "rows": len(data.Y),
        "features": list(data.feature_names),
        "labels": list(data.label_names),
    }


def show_data(name: object, data: "Dataset", *, most: int = 20) -> None:
    """State the task and the feature columns, so that a wrong assumption is seen."""
    from ..base import Task

    units = "bags" if isinstance(data.X, list) else "rows"
    show(f"Data: {name}, {len(data.Y)} {units}, {len(data.label_names)} labels")
    show(f"Task: {data.task} ({Task(data.task).meaning})")
    show(f"Features ({len(data.feature_names)}): {shorten(data.feature_names, most)}")


def shorten(names: list[str], most: int) -> str:
    return ", ".join(names if len(names) <= most else [*names[: most - 2], "...", names[-1]])


def row_ids(data: "Dataset") -> Any:
    """The --id column, or else the rows' numbers from 1."""
    import numpy as np

    return np.arange(1, len(data.Y) + 1) if data.ids is None else np.asarray(data.ids)


def write_csv(frame: "pd.DataFrame", path: Path) -> None:
    from ..experiment._report.text import to_csv

    with write_atomically(path) as file:
        file.write(to_csv(frame.round(6)).encode())


def show_rows(caption: str, frame: "pd.DataFrame") -> None:

    rows = [
        [f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in row]
        for row in frame.itertuples(index=False)
    ]
    if rows:
        show_table(caption, frame, rows)
