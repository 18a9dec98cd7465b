"""joblib tasks that share large arguments, on this machine or on a Dask cluster."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import contextmanager
from functools import partial
from typing import Any, TypeAlias

from joblib import Parallel, delayed, effective_n_jobs
from joblib.parallel import get_active_backend

Task: TypeAlias = tuple[Callable[..., Any], tuple[Any, ...], dict[str, Any]]  # from `delayed`


def run_tasks(
    tasks: Iterable[Task], *, shared: Sequence[Any], n_jobs: int | None, **options: Any
) -> Iterator[Any]:
    """Yield the results of `delayed` calls, in order unless `options` for `Parallel` say otherwise.

    `shared` lists the large positional arguments that many tasks have in common. Under joblib's
    Dask back end each worker receives them once, and the tasks survive the loss of any worker.
    """
    parallel = Parallel(n_jobs=n_jobs, **{"return_as": "generator", **options})
    backend = get_active_backend()[0]
    if not hasattr(backend, "client"):
        yield from parallel(tasks)
        return
    futures = {id(value): _upload(backend.client, value) for value in shared}
    with _mended(backend):
        yield from parallel(_with_futures(task, futures) for task in tasks)


def runs_in_turn(n_jobs: int | None) -> bool:
    """Whether `run_tasks` would run one task after another in this process."""
    return not hasattr(get_active_backend()[0], "client") and effective_n_jobs(n_jobs) == 1


@contextmanager
def _mended(backend: Any) -> Iterator[None]:
    """Mend two things that joblib's Dask back end does when workers die.

    It waits for ever for a task that Dask has given up because it kills worker after worker. And
    with one thread left on the cluster, it runs the tasks in the calling process.
    """
    submit_name = "submit" if hasattr(backend, "submit") else "apply_async"  # before joblib 1.5
    submit, count = getattr(backend, submit_name), backend.effective_n_jobs

    def submit_and_watch(batch: Any, callback: Callable[[Any], None]) -> Any:
        def report(future: Any) -> None:
            if error := future.exception():
                callback(BrokenExecutor(f"The cluster could not run a task. {error}"))

        future = submit(batch, callback)
        future.add_done_callback(report)
        return future

    setattr(backend, submit_name, submit_and_watch)
    backend.effective_n_jobs = lambda n_jobs: max(2, count(n_jobs))
    try:
        yield
    finally:
        setattr(backend, submit_name, submit)
        backend.effective_n_jobs = count


def _upload(client: Any, value: Any) -> Any:
    # joblib would scatter the value, and scattered data dies with the worker that holds it.
    # As the result of a task, it stays known to the scheduler, which can hand it out again.
    import dask

    with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1 PB"}):
        return client.submit(_Constant(value), pure=False)


class _Constant:
    """A function that returns its value; Dask does not look inside it, as it would in a list."""

    def __init__(self, value: Any) -> None:
        self.value = value

    def __call__(self) -> Any:
        return self.value


def _with_futures(task: Task, futures: dict[int, Any]) -> Task:
    """Keep the shared arguments as futures, and hide the others from joblib's scattering."""
    function, arguments, keywords = task
    places = [place for place, value in enumerate(arguments) if id(value) in futures]
    own = [None if id(value) in futures else value for value in arguments]
    call = partial(_call, _Constant((function, own, keywords, places)))
    bound: Task = delayed(call)(*(futures[id(arguments[place])] for place in places))
    return bound


def _call(task: _Constant, *shared: Any) -> Any:
    function, own, keywords, places = task()
    arguments = list(own)
    for place, value in zip(places, shared, strict=True):
        arguments[place] = value
    return function(*arguments, **keywords)
