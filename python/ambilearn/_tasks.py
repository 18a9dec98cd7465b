"""joblib tasks that share large arguments, on this machine or on a Dask cluster."""

from collections.abc import Callable, Iterable, Iterator, Sequence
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
    client = getattr(get_active_backend()[0], "client", None)
    if client is not None and effective_n_jobs(n_jobs) > 1:
        futures = {id(value): _upload(client, value) for value in shared}
        tasks = (_with_futures(task, futures) for task in tasks)
    yield from parallel(tasks)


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
    from distributed import Future

    function, own, keywords, places = task()
    arguments = list(own)
    for place, value in zip(places, shared, strict=True):
        # joblib runs tasks in the calling process if the cluster has shrunk to one thread.
        arguments[place] = value.result() if isinstance(value, Future) else value
    return function(*arguments, **keywords)
