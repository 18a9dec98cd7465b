"""Distances and kernels between bags, and k-medoids, in blocked NumPy."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from ambilearn._utils.types import Floats, Indices
from ambilearn.ops._runtime import serial_blas, thread_count

_BLOCK_BAGS = 64


def blocked_hausdorff(bags: Sequence[Floats], kind: str = "max") -> Floats:
    """All Hausdorff distances: one product a block of ragged bags, and half of them by symmetry."""
    sizes, offsets, left, right = _stack(bags)
    out = np.empty((len(bags), len(bags)), left.dtype)
    for first in range(0, len(bags), _BLOCK_BAGS):
        last = min(first + _BLOCK_BAGS, len(bags))
        squares = left[offsets[first] : offsets[last]] @ right[: offsets[last]].T
        rows, columns = offsets[first:last] - offsets[first], offsets[:last]
        forward = np.minimum.reduceat(squares, columns, axis=1).clip(min=0)
        if kind == "min":
            block = np.sqrt(np.minimum.reduceat(forward, rows))
        else:
            backward = np.minimum.reduceat(squares, rows).clip(min=0)
            if kind == "max":
                block = np.maximum.reduceat(forward, rows)
                block = np.sqrt(np.maximum(block, np.maximum.reduceat(backward, columns, axis=1)))
            else:
                block = np.add.reduceat(np.sqrt(forward), rows)
                block += np.add.reduceat(np.sqrt(backward), columns, axis=1)
                block /= sizes[first:last, None] + sizes[:last]
        out[first:last, :last], out[:last, first:last] = block, block.T
    return out


def blocked_set_kernel(bags: Sequence[Floats], gamma: float) -> Floats:
    """The mean Gaussian kernel between all pairs of bags, in the same blocks."""
    sizes, offsets, left, right = _stack(bags)
    left *= -gamma
    out = np.empty((len(bags), len(bags)), left.dtype)
    for first in range(0, len(bags), _BLOCK_BAGS):
        last = min(first + _BLOCK_BAGS, len(bags))
        kernel = left[offsets[first] : offsets[last]] @ right[: offsets[last]].T
        sums = np.add.reduceat(np.exp(kernel, out=kernel), offsets[first:last] - offsets[first])
        block = np.add.reduceat(sums, offsets[:last], axis=1)
        block /= sizes[first:last, None] * sizes[:last]
        out[first:last, :last], out[:last, first:last] = block, block.T
    return out


def blocked_kmedoids(D: Floats, start: Indices) -> Indices:
    """Eager swaps, as in FasterPAM, for two or more medoids; each candidate is one vector step."""
    medoids, points = start.copy(), np.arange(len(D))
    nearest, second = np.argpartition(D[:, medoids], 1)[:, :2].T
    swapped, stale = True, True
    while swapped:
        swapped = False
        for candidate in np.delete(points, medoids):
            if stale:
                near, far = D[medoids[nearest], points], D[medoids[second], points]
                removal, stale = np.bincount(nearest, far - near, len(medoids)), False
            hits = np.flatnonzero(D[candidate] < far)
            row = D[candidate, hits]
            savings = np.maximum(row, near[hits]) - far[hits]
            changes = removal + np.bincount(nearest[hits], savings, len(medoids))
            slot = changes.argmin()
            if changes[slot] + np.minimum(row - near[hits], 0).sum() < -1e-9:
                medoids[slot], swapped, stale = candidate, True, True
                moved = np.flatnonzero((nearest == slot) | (second == slot) | (D[candidate] < far))
                table = D[np.ix_(moved, medoids)]
                nearest[moved], second[moved] = np.argpartition(table, 1)[:, :2].T
    return medoids


def products_only(bags: Sequence[Floats]) -> None:
    """The floor: half of the instances' inner products, in tiles that stay in cache.

    BLAS's own threads only slow products this small, so whole strips go to Python threads.
    """
    instances = np.concatenate(bags)
    blocks = [instances[first : first + 256] for first in range(0, len(instances) - 255, 256)]
    columns = [np.ascontiguousarray(block.T) for block in blocks]

    def strip(index: int) -> None:
        tile = np.empty((256, 256), instances.dtype)
        for column in columns[: index + 1]:
            np.matmul(blocks[index], column, out=tile)

    with ThreadPoolExecutor(thread_count()) as pool, serial_blas:
        list(pool.map(strip, reversed(range(len(blocks)))))


def _stack(bags: Sequence[Floats]) -> tuple[Indices, Indices, Floats, Floats]:
    """Sizes, offsets, and two matrices whose product holds the squared distances."""
    sizes = np.array([len(bag) for bag in bags])
    rows = np.concatenate(bags)
    rows -= rows.mean(axis=0)
    norms, ones = np.einsum("ij,ij->i", rows, rows), np.ones(len(rows), rows.dtype)
    left, right = np.column_stack([-2 * rows, norms, ones]), np.column_stack([rows, ones, norms])
    return sizes, np.append(0, np.cumsum(sizes)), left, right
