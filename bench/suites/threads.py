"""Every estimator's whole fit, on two threads against one. Both limit OpenMP and BLAS alike.

Eight methods must gain 1.4 times, and no other may fall under 0.95. `PLWrapper` with its default
classifier uses one thread, unless `n_jobs` is set. `DMIMLSVM`'s coupled solver takes its steps one
after another, and the parallel passes between them are short, which limits its gain and makes it
vary widely between runs. `PLECOC` fits Lost so fast that its serial parts, which scale the rows,
draw the code and decode, are a third of the time on two threads.
"""

from collections.abc import Iterator
from functools import cache
from typing import Any

from ambilearn import _registry, datasets
from ambilearn.base import Task

from ..data import BAG_FILES, data_path
from ..partial_data import uniform
from ..timing import Result, thread_gain
from ..vote_data import load_votes

SLOW = True
# These must gain from a second thread. The others must only not lose.
GAINERS = {"AutoPL", "PLSRD", "LSBCMM", "PLECOC", "EMC", "LIFT", "MIMLSVM", "DMIMLSVM"}
FEW_BAGS = 500


def run() -> Iterator[Result]:
    for method in _registry.methods().values():
        yield measure(method)


def measure(method: Any) -> Result:
    must_gain = method.__name__ in GAINERS
    name, X, y = problem(method.task, whole=must_gain)
    subject = f"{method.__name__}, {name}"
    return thread_gain(subject, lambda: method().fit(X, y), 1.4 if must_gain else 0.95)


@cache
def problem(task: Task, *, whole: bool) -> tuple[str, Any, Any]:
    """A real set for the task. Scene is cut short unless it is wanted `whole`."""
    if task == Task.VOTES:
        votes = load_votes("music")
        return "music", votes.X, votes.votes
    if not task.bags:
        name, path = (
            ("yeast", "multilabel/mulan/yeast.arff")
            if task.label_sets
            else ("Lost", "partial/lost.mat")
        )
        data = datasets.load(data_path(path))
        return name, data.X, data.Y
    scene = datasets.load(data_path(BAG_FILES["Scene"]))
    if whole:
        return "Scene", scene.X, scene.Y
    step = len(scene.Y) // FEW_BAGS
    bags, labels = scene.X[::step], scene.Y[::step]
    if not task.label_sets:
        labels = uniform(labels.argmax(axis=1)) if task.ambiguous else labels.argmax(axis=1)
    return f"{len(bags)} of Scene", bags, labels
