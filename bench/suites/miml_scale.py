"""Many bags, and large ones. Each case runs in a new process, whose peak memory is its own."""

import time
from collections.abc import Iterator

import numpy as np

from ambilearn import datasets, ops
from ambilearn._utils.types import Floats, Mask
from ambilearn.miml import MIMLSVM

from ..data import data_path
from ..isolated import isolated
from ..timing import Result

SLOW = True


def run() -> Iterator[Result]:
    seconds, peak = isolated(large_bags)
    yield Result("hausdorff, 200 bags of 600", "GB", peak, at_most=1, detail=f"{seconds:.1f} s")
    for count in (5_000, 20_000, 100_000):
        (seconds, mode, precision), peak = isolated(many_bags, count)
        detail = f"{peak:.2f} GB, {mode}, average precision {precision:.3f}"
        yield Result(f"MIMLSVM, {count:,} bags", "s of processor time", seconds, detail=detail)

    scene = datasets.load(data_path("miml/miml-image-data.mat"))
    order = np.random.RandomState(0).permutation(len(scene.X))
    train, test = (([scene.X[i] for i in part], scene.Y[part]) for part in np.split(order, [1500]))
    exact, approximate = (
        MIMLSVM(mode=mode, random_state=0).fit(*train).score(*test)
        for mode in ("exact", "approximate")
    )
    lost = 100 * (exact - approximate)
    yield Result("MIMLSVM, Scene, approximate", "points of precision lost", lost, at_most=1)


def large_bags() -> float:
    start = time.process_time()
    ops.hausdorff(np.random.default_rng(0).normal(size=(200, 600, 15)))
    return time.process_time() - start


def planted_bags(count: int) -> tuple[Floats, Mask]:
    """Bags of Scene's shape, in which each of five labels moves one instance towards its centre."""
    random = np.random.default_rng(0)
    centres = random.normal(size=(5, 15))
    Y = random.random((count, 5)) < 0.3
    bags = random.standard_normal((count, 9, 15), np.float32)
    bags[:, :5] += Y[:, :, None] * centres.astype(np.float32)
    return bags, Y


def many_bags(count: int) -> tuple[float, str, float]:
    bags, Y = planted_bags(count + 2000)
    start = time.process_time()
    model = MIMLSVM(scaling="standard", random_state=0).fit(bags[:count], Y[:count])
    return time.process_time() - start, model.mode_, model.score(bags[count:], Y[count:])
