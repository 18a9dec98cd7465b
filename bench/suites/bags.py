"""The kernels for bags, on Scene and Reuters: distances, the set kernel and k-medoids.

`hausdorff` takes about as long as its matrix products alone take in BLAS. `kmedoids` makes its
swaps one after another, and otherwise waits for memory. So its gain from a second thread is held
against FasterPAM's, and shown beside what BLAS gains in reading the same matrix.
"""

from collections.abc import Iterator
from functools import partial

import kmedoids as peer
import numpy as np

from ambilearn import datasets, ops
from ambilearn._utils.types import Floats
from ambilearn.miml import BagScaler
from ambilearn.ops._hausdorff import compare_bags
from ambilearn.ops._runtime import thread_count

from ..data import data_path
from ..reference.bags import blocked_hausdorff, blocked_kmedoids, blocked_set_kernel, products_only
from ..timing import Result, over_floor, race, speedup, thread_gain, thread_gain_beside


def run() -> Iterator[Result]:
    scene, reuters = (
        BagScaler().fit_transform(datasets.load(data_path(f"miml/miml-{name}-data.mat")).X)
        for name in ("image", "text")
    )
    for subject, bags, kind, target in [
        ("hausdorff, Scene", scene, "max", 15),
        ("hausdorff, Scene, average", scene, "average", None),
        ("hausdorff, Reuters", reuters, "max", None),
    ]:
        ours = partial(ops.hausdorff, bags, kind=kind)
        numpy = partial(blocked_hausdorff, bags, kind)
        seconds = race(ours=ours, NumPy=numpy, floor=partial(products_only, bags))
        yield speedup(subject, seconds, "NumPy", target)
        yield over_floor(subject, seconds)
        yield thread_gain(subject, ours)

    subject, kernel = "set kernel, Scene", partial(compare_bags, scene, None, "gaussian", gamma=0.1)
    numpy = partial(blocked_set_kernel, scene, 0.1)
    seconds = race(ours=kernel, NumPy=numpy, floor=partial(products_only, scene))
    yield speedup(subject, seconds, "NumPy")
    yield over_floor(subject, seconds)
    yield thread_gain(subject, kernel)

    yield from medoids(ops.hausdorff(scene))


def medoids(D: Floats) -> Iterator[Result]:
    subject, ours = "kmedoids, 400 of 2,000", partial(ops.kmedoids, D, 400, random_state=0)
    starts = [np.random.RandomState(seed).permutation(len(D))[:400] for seed in range(5)]

    def parallel() -> object:
        return peer.fasterpam(D, starts[0], n_cpu=thread_count())

    # Given its start, the peer does not shuffle, which is its quickest way; so is often one thread.
    seconds = race(
        ours=ours,
        serial=lambda: peer.fasterpam(D, starts[0], n_cpu=1),
        parallel=parallel,
        NumPy=lambda: blocked_kmedoids(D, starts[0]),
        floor=lambda: D @ D[0],
    )
    seconds["FasterPAM"] = min(seconds["serial"], seconds["parallel"])
    seconds["floor"] *= ours().n_iter  # one reading of D a pass
    yield speedup(subject, seconds, "FasterPAM", 1.5)
    yield speedup(subject, seconds, "NumPy")
    yield over_floor(subject, seconds)
    yield from thread_gain_beside(subject, ours, "FasterPAM", parallel, lambda: D @ D[0])
    loss = sum(ops.kmedoids(D, 400, random_state=seed).loss for seed in range(len(starts)))
    rival = sum(peer.fasterpam(D, start, n_cpu=1).loss for start in starts)
    yield Result(subject, "% more loss than FasterPAM", 100 * (loss / rival - 1), at_most=0.5)
