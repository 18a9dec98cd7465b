"""Generated crowds and rules, each with a fault that real sources have."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ambilearn._utils.types import Array, Floats, Indices, Mask

from .vote_data import VoteSet

# How far the centres of the classes lie from the origin, in standard deviations of the noise.
FEATURES = {"useless": 0.0, "weak": 1.2, "good": 2.6}
_WIDTH = 16


@dataclass
class World:
    """Rows with their true classes, and ways to vote on them. A missing vote is -1."""

    X: Floats
    truth: Indices
    n_classes: int
    random: np.random.Generator

    def people(self, accuracies: list[float] | Floats) -> Indices:
        """Each is right with its own chance, and otherwise names any other class."""
        shape = len(self.truth), len(accuracies)
        wrong = self.random.random(shape) >= accuracies
        shifts = wrong * self.random.integers(1, self.n_classes, shape)
        return (self.truth[:, None] + shifts) % self.n_classes

    def crowd(self, size: int, low: float = 0.6, high: float = 0.9) -> Indices:
        return self.people(self.random.uniform(low, high, size))

    def spammers(self, size: int) -> Indices:
        """Half of them guess, and half always name the first class."""
        guesses = self.random.integers(self.n_classes, size=(len(self.truth), size))
        return guesses * (np.arange(size) % 2)

    def adversaries(self, size: int) -> Indices:
        return (self.crowd(size, 0.85, 0.95) + 1) % self.n_classes

    def rules(self, size: int) -> Indices:
        """Each names one class, and fires on some of its rows and on fewer of the others."""
        labels = np.arange(size) % self.n_classes
        cover = self.random.uniform(0.1, 0.4, size)
        slips = cover * self.random.uniform(0.05, 0.5, size) / (self.n_classes - 1)
        chances = np.where(self.truth[:, None] == labels, cover, slips)
        return np.where(self.random.random(chances.shape) < chances, labels, -1)

    def thresholds(self, size: int) -> Indices:
        """Rules that read the features, so that a classifier can learn their mistakes."""
        labels = np.arange(size) % self.n_classes
        signal = self.X[:, self.random.integers(_WIDTH, size=size)]
        signal = signal + 1.5 * (self.truth[:, None] == labels)
        return np.where(signal > np.quantile(signal, 0.85, axis=0), labels, -1)

    def few(self, size: int, *parts: Indices) -> Indices:
        """Keep `size` votes on each row."""
        votes = np.hstack(parts)
        return np.where(self.random.random(votes.shape).argsort(axis=1) < size, votes, -1)


_RARE = [0.6, 0.25, 0.1, 0.045, 0.005]
CROWDS: dict[str, tuple[list[float], Callable[[World], Indices]]] = {
    "crowd": ([1] * 5, lambda w: w.few(3, w.crowd(30, 0.4, 0.9))),
    "two classes": ([1] * 2, lambda w: w.few(3, w.crowd(30))),
    "30 classes": ([1] * 30, lambda w: w.few(3, w.crowd(30, 0.4, 0.9))),
    "500 people": ([1] * 5, lambda w: w.few(3, w.crowd(500, 0.4, 0.9))),
    "15 poor votes": ([1] * 4, lambda w: w.crowd(15, 0.3, 0.55)),
    "one expert": ([1] * 3, lambda w: w.people([0.97, 0.55, 0.55, 0.55, 0.55])),
    "spammers": ([1] * 4, lambda w: w.few(5, w.crowd(10, 0.75, 0.95), w.spammers(14))),
    "adversaries": ([1] * 2, lambda w: w.few(5, w.crowd(14), w.adversaries(6))),
    "copies": ([1] * 3, lambda w: np.hstack([w.crowd(5, 0.7, 0.8), *[w.people([0.55])] * 3])),
    "5% class": ([0.95, 0.05], lambda w: w.few(3, w.crowd(30, 0.7, 0.95))),
    "0.5% class": (_RARE, lambda w: w.few(3, w.crowd(30))),
    "noisy column": ([1] * 4, lambda w: w.people([0.75])),
    "noisy column, 0.5% class": (_RARE, lambda w: w.people([0.85])),
    "clean column": ([1] * 4, lambda w: w.people([1.0])),
    "clean column, 0.5% class": (_RARE, lambda w: w.people([1.0])),
    "clean column, 5% class": ([0.95, 0.05], lambda w: w.people([1.0])),
    "rules": ([1] * 4, lambda w: w.rules(24)),
    "rules, 10% class": ([0.9, 0.1], lambda w: w.rules(12)),
    "rules, 0.5% class": (_RARE, lambda w: w.rules(20)),
    "thresholds": ([1] * 3, lambda w: w.thresholds(15)),
}


def generate(crowd: str, features: str, n_rows: int = 1000, seed: int = 0) -> VoteSet:
    """Return `n_rows` rows with votes, and as many new ones."""
    random = np.random.default_rng(seed)
    shares, vote = CROWDS[crowd]
    truth = random.choice(len(shares), 2 * n_rows, p=np.divide(shares, sum(shares)))
    centres = random.normal(size=(len(shares), _WIDTH))
    centres *= FEATURES[features] / np.linalg.norm(centres, axis=1, keepdims=True)
    X = centres[truth] + random.normal(size=(len(truth), _WIDTH))
    votes = vote(World(X[:n_rows], truth[:n_rows], len(shares), random))
    frame = pd.DataFrame(votes).where(votes >= 0)
    return VoteSet(X[:n_rows], frame, truth[:n_rows], X[n_rows:], truth[n_rows:])


def workplace(seed: int, n_rows: int = 2000) -> tuple[Indices, Indices]:
    """Draw a way of sharing out the work, and some faults. Return the votes and the truth.

    Every class is still the likeliest answer of every source that looks at the row. Without that,
    the votes do not say which class has which name. And at least three sources share the work on a
    row, since nothing says which of two is the better.
    """
    random = np.random.default_rng(seed)
    n_classes, size = random.choice([2, 2, 3, 4, 6, 10]), random.choice([3, 3, 4, 5, 7])
    rare, ordered, uneven, blind, spammed = random.random(5) < 0.35
    shares = random.dirichlet(np.full(n_classes, 5.0))
    shares[-1] = random.choice([0.01, 0.02, 0.05]) if rare else shares[-1]
    truth = random.choice(n_classes, n_rows, p=shares / shares.sum())
    world = World(np.empty((n_rows, 0)), np.sort(truth) if ordered else truth, n_classes, random)
    seen = _rota(random, n_rows, size)
    if uneven:
        seen &= random.random(seen.shape) < random.uniform(0.2, 1, (n_rows, 1))
    low = random.choice([0.7, 0.8])
    skills = random.uniform(low, min(low + random.choice([0, 0.15, 0.3]), 0.97), seen.shape[1])
    votes, sharing = world.people(skills), random.random(len(skills)) < random.choice([0.3, 0.5, 1])
    if blind and random.random() < 0.5:  # some rows mislead them all in the same way
        misled = replace(world, truth=world.people([random.uniform(0.8, 0.9)])[:, 0])
        votes[:, sharing] = misled.people(skills[sharing])
    elif blind:  # they often take the first class for the second
        slips = random.random(votes.shape) < random.uniform(0.1, 0.25)
        votes[slips & sharing & (world.truth[:, None] == 0)] = 1
    for source in np.flatnonzero(spammed & (random.random(len(skills)) < 0.25)):
        votes[:, source] = random.integers(n_classes, size=random.choice([1, n_rows]))
    return np.where(seen, votes, -1), world.truth


def _rota(random: np.random.Generator, n_rows: int, size: int) -> Mask:
    """Which sources see which rows, `size` on each: as one panel, teams, shifts or a crowd."""
    kind, n_batches = random.integers(4), random.choice([2, 3, 5, 20])
    batches = np.arange(n_rows)[:, None] * n_batches // n_rows
    if kind == 0:
        return np.ones((n_rows, size), bool)
    if kind == 1:
        return np.asarray(batches == np.arange(n_batches * size) // size)
    if kind == 2:
        return np.isin(np.arange(n_batches + size - 1) - batches, range(size))
    zeal = random.lognormal(size=random.choice([10, 40, 300]))
    turns = (random.exponential(size=(n_rows, len(zeal))) / zeal).argsort(axis=1).argsort(axis=1)
    return turns < size


def long_table(n_rows: int, n_classes: int = 10) -> tuple[pd.DataFrame, Array]:
    """Three votes on each row by 1,000 sources, who are right in 40 to 90%; and the truth."""
    random, n_sources = np.random.default_rng(0), 1000
    truth = random.integers(n_classes, size=n_rows)
    # Three steps that add up to less than a full turn give three different sources.
    steps = random.integers(1, n_sources // 3, size=(n_rows, 3)).cumsum(axis=1)
    sources = (random.integers(n_sources, size=(n_rows, 1)) + steps) % n_sources
    wrong = random.random(sources.shape) > random.uniform(0.4, 0.9, n_sources)[sources]
    labels = (truth[:, None] + wrong * random.integers(1, n_classes, sources.shape)) % n_classes

    def named(word: str, numbers: Indices) -> Array:
        return np.array([f"{word}{number}" for number in range(numbers.max() + 1)], object)[numbers]

    columns = {
        "id": np.arange(n_rows).repeat(3),
        "source": sources.ravel(),
        "label": labels.ravel(),
    }
    table = pd.DataFrame({name: named(name, numbers) for name, numbers in columns.items()})
    return table, named("label", truth)
