"""Bags in which each label is caused by one known instance."""

import numpy as np


def planted_bags(n_bags, *, n_labels=3, width=5, seed=0):
    """Return bags, labels, and the place of each label's key instance (-1 where it is absent)."""
    random = np.random.default_rng(seed)
    Y = (random.random((n_bags, n_labels)) < 0.4).astype(int)
    bags, keys = [], np.full(Y.shape, -1)
    for index, labels in enumerate(Y):
        present = np.flatnonzero(labels)
        bag = random.normal(size=(len(present) + random.integers(1, 4), width))
        keys[index, present] = random.permutation(len(bag))[: len(present)]
        bag[keys[index, present], present] += 7
        bags.append(bag)
    return bags, Y, keys
