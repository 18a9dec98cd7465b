"""Many bags, and large ones. Each case runs in a new process, whose peak memory is its own."""

import multiprocessing
import resource
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from typing import Any

import numpy as np

from ambilearn import datasets, ops
from ambilearn.miml import MIMLSVM

from ..data import data_path
from ..timing import Result

SLOW = True


def run() -> Iterator[Result]:
    seconds, peak, _ = isolated(large_bags)
    yield Result("hausdorff, 200 bags of 600", "GB", peak, at_most=1, detail=f"{seconds:.1f} s")
    for count in (5_000, 20_000, 100_000):
        seconds, peak, (mode, precision) = isolated(many_bags, count)
        detail = f"{peak:.2f} GB, {mode}, average precision {precision:.3f}"
        yield Result(f"MIMLSVM, {count:,} bags", "s of processor time", seconds, detail=detail)

    scene = datasets.load(data_path("miml/miml-image-data.mat"))
    order = np.random.default_rng(0).permutation(len(scene.X))
    train, test = (([scene.X[i] for i in part], scene.Y[part]) for part in np.split(order, [1500]))
    exact, approximate = (
        MIMLSVM(mode=mode, random_state=0).fit(*train).score(*test)
        for mode in ("exact", "approximate")
    )
    lost = 100 * (exact - approximate)
    yield Result("MIMLSVM, Scene, approximate", "points of precision lost", lost, at_most=1)


def large_bags() -> None:
    ops.hausdorff(np.random.default_rng(0).normal(size=(200, 600, 15)))


def many_bags(count: int) -> tuple[str, float]:
    """Bags of Scene's shape, in which each of five labels moves one instance towards its centre."""
    random = np.random.default_rng(0)
    centres = random.normal(size=(5, 15))
    Y = random.random((count + 2000, 5)) < 0.3
    bags = random.standard_normal((len(Y), 9, 15), np.float32)
    bags[:, :5] += Y[:, :, None] * centres.astype(np.float32)
    model = MIMLSVM(random_state=0).fit(bags[:count], Y[:count])
    return model.mode_, model.score(bags[count:], Y[count:])


def isolated(case: Callable[..., Any], *arguments: Any) -> tuple[float, float, Any]:
    """Return the processor time, the peak resident memory in GB, and the result of a case."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_measured, case, *arguments).result()


def _measured(case: Callable[..., Any], *arguments: Any) -> tuple[float, float, Any]:
    start = time.process_time()
    result = case(*arguments)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss  # kilobytes, on Linux
    return time.process_time() - start, peak * 1024 / 1e9, result
