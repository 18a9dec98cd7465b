"""Running the work on a Dask cluster."""

import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from types import ModuleType

import joblib

from .._utils.extras import require
from .._utils.parallel import cluster_errors

_CONNECT_SECONDS = 10


@contextmanager
def cluster(address: str, *, send_modules: bool = False) -> Iterator[None]:
    """Inside this block, the Dask scheduler at `address` gets all tasks.

    Those are the parts of a folder, the folds of a comparison, and the tasks of a method with
    `n_jobs`. With `send_modules`, the modules that have been imported from the current folder
    travel with the tasks, since the workers may not have those files.
    """
    distributed = require("distributed", extra="large", purpose="A Dask scheduler")
    import cloudpickle

    with ExitStack() as stack:
        for module in _local_modules() if send_modules else ():
            cloudpickle.register_pickle_by_value(module)
            stack.callback(cloudpickle.unregister_pickle_by_value, module)
        try:
            client = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise OSError(f"Cannot reach a Dask scheduler at {address}: {error}") from error
        with client, joblib.parallel_config(backend="dask", client=client), cluster_errors(client):
            yield


def _local_modules() -> list[ModuleType]:
    here = Path.cwd()
    return [
        module
        for name, module in list(sys.modules.items())
        if getattr(module, "__file__", None)
        in (str(here / f"{name}.py"), str(here / name / "__init__.py"))
        and name != "ambilearn"
    ]
