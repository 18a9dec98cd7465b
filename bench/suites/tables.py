"""Reading 100 MB CSV files and writing answers beside pandas, and a very wide file by names.

Besides parsing, `load` checks the quotes, the ids and the labels. With a hundred classes or more,
nearly every candidate set is different, and `Y` takes 4 bytes for each row and class.
"""

import csv
import tempfile
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ambilearn import datasets, review

from ..isolated import isolated
from ..timing import Result, race

BYTES, DIFFERENT_ROWS = 10**8, 2000
READERS = {"ours": datasets.load, "pandas": pd.read_csv}


def cases(random: np.random.Generator) -> Iterator[tuple[str, pd.DataFrame, dict[str, Any]]]:
    """Each table's features, and how `write` is to write it."""
    numbers = pd.DataFrame(random.normal(size=(DIFFERENT_ROWS, 50))).add_prefix("g")
    short = numbers.round(5)
    sites = pd.DataFrame(random.choice(["bog", "sea, cliff", "forêt"], (DIFFERENT_ROWS, 5)))
    mixed = short.mask(random.random(short.shape) < 0.05).join(sites.add_prefix("site"))
    yield "numbers", short, {}
    yield "blanks and categories", mixed, {}
    yield "quotes, CRLF, BOM", numbers, {"quoting": csv.QUOTE_ALL, "end": "\r\n", "mark": "\ufeff"}
    yield "decimal commas", short, {"sep": ";", "decimal": ","}
    yield "100 classes", short, {"n_classes": 100}
    yield "integer ids", short, {"prefix": ""}
    yield "5 features, integer ids", short.iloc[:, :5], {"prefix": ""}


def write(
    path: Path,
    features: pd.DataFrame,
    *,
    n_classes: int = 3,
    prefix: str = "r",
    sep: str = ",",
    end: str = "\n",
    mark: str = "",
    **style: Any,
) -> None:
    """The features repeat, which is quick to write. Each row has its own id and candidates."""
    head, *rows = features.to_csv(index=False, sep=sep, **style).splitlines()
    n_rows = int(BYTES / (np.mean(list(map(len, rows))) + 15))
    names = [f"c{number}" for number in range(n_classes)]
    drawn = np.random.default_rng(0).integers(n_classes, size=(3, n_rows)).tolist()
    with path.open("w", encoding="utf-8", newline="") as file:
        file.write(f"{mark}id{sep}{head}{sep}labels{end}")
        file.writelines(
            f"{prefix}{n}{sep}{rows[n % len(rows)]}{sep}{names[a]}|{names[b]}|{names[c]}{end}"
            for n, (a, b, c) in enumerate(zip(*drawn, strict=True))
        )


def run() -> Iterator[Result]:
    random = np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for case, features, style in cases(random):
            write(path := folder / "long.csv", features, **style)
            marks = {key: style[key] for key in ("sep", "decimal") if key in style}
            yield from _reading(f"{path.stat().st_size / 1e6:.0f} MB, {case}", path, marks)
        yield _writing(folder / "answers.csv", random)
        yield _by_name(folder, random)


def _reading(subject: str, path: Path, marks: dict[str, str]) -> Iterator[Result]:
    seconds = race(
        ours=lambda: _read("ours", path, {}), pandas=lambda: _read("pandas", path, marks)
    )
    peaks = {"ours": isolated(_read, "ours", path, {})[1]}
    peaks["pandas"] = isolated(_read, "pandas", path, marks)[1]
    for measure, unit, most, sides in (("time", "s", 2, seconds), ("memory", "GB", 2, peaks)):
        detail = f"{sides['ours']:.2f} {unit} against {sides['pandas']:.2f} {unit}"
        ratio = sides["ours"] / sides["pandas"]
        yield Result(subject, f"x pandas' {measure}", ratio, None, most, detail)


def _read(side: str, path: Path, marks: dict[str, str]) -> None:
    with warnings.catch_warnings(action="ignore", category=datasets.DataWarning):
        READERS[side](path, **marks)


def _writing(path: Path, random: np.random.Generator, n_rows: int = 50_000) -> Result:
    table = pd.DataFrame(random.random((n_rows, 4)).round(6)).add_prefix("p_")
    table.insert(0, "id", [f"r{row}" for row in range(n_rows)])
    for name in ("label", "candidates", "suggestion"):
        table[name] = random.choice(["finch", "tit", "wren"], n_rows)
    seconds = race(
        ours=lambda: review.save(table, path), pandas=lambda: table.to_csv(path, index=False)
    )
    detail = f"{seconds['ours']:.2f} s against {seconds['pandas']:.2f} s"
    ratio = seconds["ours"] / seconds["pandas"]
    return Result(f"saving {n_rows:,} answers", "x pandas' time", ratio, None, 3, detail)


def _by_name(folder: Path, random: np.random.Generator) -> Result:
    tables = {n: pd.DataFrame(random.random((3, n))).add_prefix("g") for n in (5000, 20_000)}
    for width, table in tables.items():
        table.to_csv(folder / f"{width}.csv", index=False)

    def load(width: int) -> object:
        return datasets.load(folder / f"{width}.csv", like=list(tables[width].columns))

    seconds = race(narrow=lambda: load(5000), wide=lambda: load(20_000))
    ratio = seconds["wide"] / seconds["narrow"]
    return Result("load(like=), 4 x the columns", "x the time", ratio, None, 8)
