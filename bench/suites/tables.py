"""Reading a 100 MB CSV file beside pandas, and a very wide one by its column names."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from ambilearn import datasets

from ..isolated import isolated
from ..timing import Result, race

ROWS, FEATURES = 230_000, 50
READERS = {"ours": datasets.load, "pandas": pd.read_csv}


def run() -> Iterator[Result]:
    random = np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "long.csv")
        table = pd.DataFrame(random.normal(size=(ROWS, FEATURES)).round(5)).add_prefix("g")
        table["labels"] = random.choice(["a|b", "b", "c"], ROWS)
        table.rename(index="r{}".format).to_csv(path, index_label="id")
        del table
        subject = f"load, {path.stat().st_size / 1e6:.0f} MB of CSV"
        seconds = race(ours=lambda: _read("ours", path), pandas=lambda: _read("pandas", path))
        peaks = {side: isolated(_read, side, path)[1] for side in READERS}
        for measure, unit, most, sides in (("time", "s", 3, seconds), ("memory", "GB", 2, peaks)):
            detail = f"{sides['ours']:.2f} {unit} against {sides['pandas']:.2f} {unit}"
            ratio = sides["ours"] / sides["pandas"]
            yield Result(subject, f"x pandas' {measure}", ratio, None, most, detail)

        tables = {n: pd.DataFrame(random.random((3, n))).add_prefix("g") for n in (5000, 20_000)}
        for width, table in tables.items():
            table.to_csv(Path(folder, f"{width}.csv"), index=False)

        def by_name(width: int) -> object:
            return datasets.load(Path(folder, f"{width}.csv"), like=list(tables[width].columns))

        seconds = race(narrow=lambda: by_name(5000), wide=lambda: by_name(20_000))
        ratio = seconds["wide"] / seconds["narrow"]
        yield Result("load(like=), 4 x the columns", "x the time", ratio, None, 8)


def _read(side: str, path: Path) -> None:
    READERS[side](path)
