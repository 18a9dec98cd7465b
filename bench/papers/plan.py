"""How much of the experiments to run, and on which files."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path

import numpy as np

from ambilearn._utils.types import Indices

from .store import Case


@dataclass(frozen=True)
class Plan:
    folds: int = 10
    levels: int | None = None  # how many of the values of p and of epsilon
    max_rows: int | None = None
    own_files: tuple[tuple[str, Path], ...] = ()  # real data sets that the user supplies
    datasets: frozenset[str] | None = None  # None is all
    estimators: frozenset[str] | None = None

    def describe(self) -> str:
        rows = f"at most {self.max_rows} random rows a data set" if self.max_rows else "all rows"
        return f"{self.folds} shuffled folds, seed 0, {rows}"

    def cases(
        self, study: str, datasets: Iterable[str], settings: Sequence[str], methods: Sequence[str]
    ) -> list[Case]:
        """Every combination that the user has not left out."""
        return [
            Case(study, dataset, setting, method)
            for dataset, setting, method in product(datasets, settings, methods)
            if self.datasets is None or dataset in self.datasets
            if self.estimators is None or estimator_of(method) in self.estimators
        ]

    def shares(self, count: int) -> list[float]:
        """0.1, 0.2 and so on, or `levels` of them that are evenly spread."""
        tenths = np.linspace(1, count, min(self.levels or count, count)).round()
        return (tenths / 10).tolist()

    def sample(self, n_rows: int) -> Indices:
        return np.sort(np.random.default_rng(0).permutation(n_rows)[: self.max_rows])


def estimator_of(method: str) -> str:
    return method.partition(" ")[0]


def values_in(text: str) -> dict[str, float]:
    """The numbers of a setting or a method, such as "p=0.1 r=2" or "PLSRD ridge=5"."""
    pairs = [word.split("=") for word in text.split() if "=" in word]
    return {name: int(value) if value.isdigit() else float(value) for name, value in pairs}
