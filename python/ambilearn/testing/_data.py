"""Small problems that any sensible method can learn."""

from typing import Any, NamedTuple

import numpy as np

from .._utils.types import Floats, Mask
from ..base import Task


class ToyData(NamedTuple):
    """Rows or a list of bags; the labels that a method is given; and the true ones."""

    X: Any
    Y: Mask
    truth: Mask

    def part(self, place: slice) -> "ToyData":
        """Return some of the samples."""
        return ToyData(self.X[place], self.Y[place], self.truth[place])


def make_problems(task: Task) -> tuple[ToyData, ToyData]:
    """Return training samples, and new ones."""
    random = np.random.default_rng(0)
    n_training = 60 if task.label_sets else 45
    n_samples = n_training + 60
    X: Any
    if not task.label_sets:
        truth = np.eye(3, dtype=bool)[np.arange(n_samples) % 3]
        X = random.normal(size=(n_samples, 4)) + 8 * truth @ np.eye(3, 4)
    elif task.bags:
        truth = random.random((n_samples, 3)) < 0.4
    else:
        X, truth = _hidden_causes(n_samples, random)
    if task.bags:
        X = [_planted_bag(labels, random) for labels in truth]
    Y = truth.copy()
    if task.ambiguous:  # about half of the samples get a false candidate
        false = (truth.argmax(axis=1) + random.integers(1, 3, n_samples)) % 3
        Y[np.arange(n_samples), false] = random.random(n_samples) < 0.5
    whole = ToyData(X, Y, truth)
    return whole.part(slice(n_training)), whole.part(slice(n_training, None))


def _hidden_causes(n_rows: int, random: np.random.Generator) -> tuple[Floats, Mask]:
    """Three causes, each seen in two features; a label for each, and one for two together."""
    causes = random.random((n_rows, 3)) < 0.45
    X = np.repeat(5.0 * causes - 2.5, 2, axis=1) + random.normal(size=(n_rows, 6))
    return X, np.column_stack([causes, causes[:, 0] | causes[:, 1]])


def _planted_bag(labels: Mask, random: np.random.Generator) -> Floats:
    """Noise, in which label j is caused by one instance that is far out in feature j."""
    present = np.flatnonzero(labels)
    bag = random.normal(size=(len(present) + random.integers(1, 4), 5))
    bag[random.permutation(len(bag))[: len(present)], present] += 7
    return bag
