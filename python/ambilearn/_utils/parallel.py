"""joblib tasks that share large arguments, on this machine or on a Dask cluster."""

import pickle
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, CancelledError
from contextlib import AbstractContextManager, contextmanager
from itertools import islice
from typing import Any, TypeAlias

from joblib import Parallel, effective_n_jobs
from joblib.parallel import get_active_backend

Call: TypeAlias = tuple[Callable[..., Any], tuple[Any, ...], dict[str, Any]]  # from `delayed`
_TASKS_PER_JOB = 4


def run_tasks(
    tasks: Iterable[Call],
    *,
    shared: Sequence[Any],
    n_jobs: int | None,
    ordered: bool = True,
    **options: Any,
) -> Iterator[Any]:
    """Yield the results of `delayed` calls, in order or as they end. `options` go to `Parallel`.

    `shared` lists the large positional arguments that many tasks have in common. Under joblib's
    Dask back end each worker receives them once, and the tasks survive the loss of any worker.
    """
    backend = get_active_backend()[0]
    if hasattr(backend, "client"):
        with backend.retrieval_context():  # in a worker, waiting must not hold a thread
            yield from _on_cluster(backend.client, tasks, shared, ordered)
    elif not getattr(backend, "supports_return_generator", True):
        # Such a back end returns all results at once, so it gets a few tasks at a time.
        waiting, count = iter(tasks), _TASKS_PER_JOB * effective_n_jobs(n_jobs)
        with Parallel(n_jobs=n_jobs, **options) as parallel:
            while batch := list(islice(waiting, count)):
                yield from parallel(batch)
    else:
        order = "generator" if ordered or runs_in_turn(n_jobs) else "generator_unordered"
        yield from Parallel(n_jobs=n_jobs, return_as=order, **options)(tasks)


def runs_in_turn(n_jobs: int | None) -> bool:
    """Whether `run_tasks` would run one task after another in this process."""
    return not hasattr(get_active_backend()[0], "client") and effective_n_jobs(n_jobs) == 1


def _on_cluster(
    client: Any, tasks: Iterable[Call], shared: Sequence[Any], ordered: bool
) -> Iterator[Any]:
    from distributed import as_completed

    futures: list[Any] = []
    try:
        with cluster_errors(client):
            effective_n_jobs(-1)  # raises if no worker turns up
            # Scattered data dies with the worker that holds it. The result of a task stays known
            # to the scheduler, which can hand it out again.
            with large_graphs():
                with _sending():
                    uploads = {id(one): client.submit(_Constant(one), pure=False) for one in shared}
                futures.extend(_submit(client, task, uploads) for task in tasks)
            for future in futures if ordered else as_completed(futures, loop=client.loop):
                yield future.result()
                future.release()
    finally:
        for future in futures:  # Dask drops a task that nobody waits for
            future.release()


def large_graphs() -> AbstractContextManager[Any]:
    """Dask's warning advises scattering, which would not survive the loss of a worker."""
    import dask

    return dask.config.set({"distributed.admin.large-graph-warning-threshold": "1 PB"})


@contextmanager
def cluster_errors(client: Any) -> Iterator[None]:
    """Give a lost scheduler, and a task that kills its workers, a plain error each."""
    from distributed import KilledWorker

    address = getattr(client.scheduler, "address", "its address")
    try:
        yield
    except KilledWorker as error:
        raise BrokenExecutor(f"The cluster could not run a task. {error}") from error
    except Exception as error:
        if client.status == "running" and not isinstance(error, CancelledError):
            raise
        raise ConnectionError(
            f"The Dask scheduler at {address} was lost, or it cancelled the work."
        ) from error


class _Constant:
    """A function that returns its value; Dask does not look inside it, as it would in a list."""

    def __init__(self, value: Any) -> None:
        self.value = value

    def __call__(self) -> Any:
        return self.value


def _submit(client: Any, task: Call, uploads: dict[int, Any]) -> Any:
    """Shared arguments travel as futures, and the rest as bytes that only the worker opens."""
    import cloudpickle

    function, arguments, keywords = task
    own = {place: value for place, value in enumerate(arguments) if id(value) not in uploads}
    shared = [uploads[id(value)] for value in arguments if id(value) in uploads]
    with _sending():
        sealed = cloudpickle.dumps((function, own, keywords))
    return client.submit(_run_task, sealed, *shared, pure=False)


@contextmanager
def _sending() -> Iterator[None]:
    try:
        yield
    except (TypeError, pickle.PicklingError) as error:
        raise ValueError(
            f"A task cannot be pickled, so no Dask worker can run it: {error.__cause__ or error}. "
            "Take that object out of the model and the data, or run without the cluster."
        ) from error


def _run_task(sealed: bytes, *shared: Any) -> Any:
    function, own, keywords = pickle.loads(sealed)
    arguments = list(shared)
    for place, value in own.items():
        arguments.insert(place, value)
    return function(*arguments, **keywords)
