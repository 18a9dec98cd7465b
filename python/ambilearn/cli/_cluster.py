"""`--scheduler`."""

import logging
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import click

_CONNECT_SECONDS = 10


@contextmanager
def cluster(address: str | None, models: Iterable[Any], *, own_tasks: bool) -> Iterator[None]:
    """Send joblib's tasks to the Dask scheduler: folds, or else the models' `own_tasks`."""
    if address is None:
        yield
        return
    models = list(models)
    for model in models if own_tasks else []:
        if "n_jobs" not in model.get_params():
            name = type(model).__name__
            raise ValueError(f"{name} has no tasks to distribute: drop --scheduler.")
        model.set_params(n_jobs=model.n_jobs or -1)
    try:
        import cloudpickle
        import distributed
        import joblib
    except ImportError as error:
        raise ImportError(
            "--scheduler needs distributed, from the 'large' extra. "
            'In the ambilearn source folder, run: pip install ".[large]"'
        ) from error
    with ExitStack() as stack:
        if not click.get_current_context().meta.get("debug"):  # Dask logs tracebacks of its own
            stack.callback(logging.disable, logging.root.manager.disable)
            logging.disable(logging.CRITICAL)
        for module in _local_modules(models):  # the workers may not have the user's files
            cloudpickle.register_pickle_by_value(module)
            stack.callback(cloudpickle.unregister_pickle_by_value, module)
        try:
            client = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise OSError(f"Cannot reach a Dask scheduler at {address}: {error}") from error
        with client, joblib.parallel_config(backend="dask", client=client):
            try:
                yield
            except Exception as error:  # whatever first asked the missing scheduler for something
                if client.status == "running":
                    raise
                raise ConnectionError(f"The Dask scheduler at {address} was lost.") from error


def _local_modules(models: list[Any]) -> list[Any]:
    """If a method is the user's own, the modules and packages imported from the current folder."""
    if all(type(model).__module__.startswith("ambilearn.") for model in models):
        return []
    here = Path.cwd()
    return [
        module
        for name, module in list(sys.modules.items())
        if getattr(module, "__file__", None)
        in (str(here / f"{name}.py"), str(here / name / "__init__.py"))
        and name != "ambilearn"
    ]
