"""How much of the experiments to run, on which files."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from ambilearn import datasets, experiment, partial
from ambilearn.experiment._run.problem import take

from ..data import data_path

REAL = {
    "Lost": "partial/lost.mat",
    "MSRCv2": "partial/MSRCv2.mat",
    "BirdSong": "partial/BirdSong.mat",
    "FG-NET": "partial/FG-NET.mat",
}
UCI = {
    "Deter": "uci/dermatology.arff",
    "Vehicle": "uci/statlog-vehicle-silhouettes.arff",
    "Segment": "uci/statlog-image-segmentation.arff",
    "Usps": "uci/usps.npz",
}


class NothingChosen(Exception):
    """--only leaves an experiment no method or no data set."""


@dataclass(frozen=True)
class Plan:
    output: Path
    folds: int
    levels: int  # how many of the seven values of p and of epsilon
    max_rows: int | None
    jobs: int
    own_files: dict[str, Path]  # real data sets that the user supplies
    only: frozenset[str]  # names of methods and data sets, in lower case

    def describe(self) -> str:
        rows = f"at most {self.max_rows} random rows a data set" if self.max_rows else "all rows"
        return f"{self.folds} shuffled folds, seed 0, {rows}, default parameters"

    def chosen(self, names: list[str], kind: list[str]) -> list[str]:
        """Those of `names` that --only allows; it restricts a kind only if it names one of it."""
        wanted = self.only & {name.lower() for name in kind}
        return [name for name in names if not wanted or name.lower() in wanted]

    def models(self, names: list[str]) -> dict[str, Any]:
        return {name: _model(name) for name in self.chosen(names, METHODS)}

    def real_data(self) -> dict[str, datasets.Dataset]:
        return self.data([*REAL, *self.own_files])

    def data(self, names: list[str]) -> dict[str, datasets.Dataset]:
        files = REAL | UCI
        return {
            name: self._sample(datasets.load(self.own_files.get(name) or data_path(files[name])))
            for name in self.chosen(names, [*files, *self.own_files])
        }

    def compare(self, name: str, models: Any, data: Any, **options: Any) -> experiment.Comparison:
        """Run or resume a comparison, and write its report."""
        if not models or not data:
            raise NothingChosen
        result = experiment.compare(
            models,
            data,
            cv=self.folds,
            measure="accuracy",
            n_jobs=self.jobs,
            checkpoint=self.output / "folds",
            verbose=True,
            **options,
        )
        for suffix in (".csv", ".html"):
            result.save(self.output / f"{name}{suffix}")
        return result

    def _sample(self, data: datasets.Dataset) -> datasets.Dataset:
        if data.y_true is None:
            raise SystemExit("The papers' experiments need files with true labels (`target`).")
        rows = np.sort(np.random.default_rng(0).permutation(len(data.Y))[: self.max_rows])
        X, Y, y_true = (take(part, rows) for part in (data.X, data.Y, data.y_true))
        return replace(data, X=X, Y=Y, y_true=y_true, ids=None, folds=None)


_CLAPLL_VARIANTS: dict[str, dict[str, Any]] = {
    f"CAP-{similarity[0].upper()}{method.upper()}": {"method": method, "similarity": similarity}
    for method in ("knn", "ipal", "lalo")
    for similarity in ("jaccard", "linear")
}
METHODS = [name for name in partial.__all__ if name not in ("CLAPLL", "PLWrapper")] + list(
    _CLAPLL_VARIANTS
)


def _model(name: str) -> Any:
    if name in _CLAPLL_VARIANTS:
        return partial.CLAPLL(**_CLAPLL_VARIANTS[name])
    return getattr(partial, name)()
