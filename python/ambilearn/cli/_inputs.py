"""From arguments to a data set, its `Workflow`, and the place where the work runs."""

import inspect
import logging
import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

import click

import ambilearn

from . import _methods
from ._options import OUTPUT, MethodOptions

_MAYBE_FILES = ("votes", "truth", "taxonomy")


def read(path: Path, options: dict[str, Any], task: str | None = None, seed: int = 0) -> Any:
    """Load a file or a folder. Unless --task says otherwise, its labels mean what `task` does."""
    refuse_model_file(path)
    return ambilearn.datasets.load(path, **options, default_task=task, seed=seed)


@contextmanager
def workflow(
    path: Path | None, reading: dict[str, Any], how: MethodOptions, *tasks: str, tune: bool = False
) -> Iterator["ambilearn.Workflow"]:
    """Any `tasks` are the command's own for rows and for bags. With no path, the data is a demo."""
    check_outputs()
    params, task = _methods.parse_settings(how.settings), _methods.implied_task(how.method)
    if how.scheduler and not (path and path.is_dir()):  # it gets the method's own tasks
        kinds = _methods.named_classes(how.method)
        if not kinds or "n_jobs" not in inspect.signature(kinds[0]).parameters:
            name = kinds[0].__name__ if kinds else "On one file, the automatic learner"
            raise ValueError(f"{name} has no tasks to distribute: drop --scheduler.")
        params.setdefault("n_jobs", -1)
    # The method's task comes first, unless the workflow will refuse the method for this job.
    tried: Sequence[str | None] = tasks[bool(reading["bag"]) :]
    if not tasks or (task and task.label_sets == ambilearn.base.Task(tasks[0]).label_sets):
        tried = [task]
    with running(how.scheduler, path, how.method):
        data = _read_either(path, reading, tried, how.seed) if path else _digits(how.seed)
        yield ambilearn.Workflow(data, how.method, how.seed, params=params, tune=tune, verbose=True)


def _read_either(
    path: Path, reading: dict[str, Any], tasks: Sequence[str | None], seed: int
) -> Any:
    try:
        return read(path, reading, tasks[0], seed)
    except ValueError:
        # Such a file may hold bags, with no option to say so.
        if len(tasks) > 1 and {".mat", ".npz", ".arff"} & {*map(str.lower, path.suffixes)}:
            with suppress(ValueError):
                return read(path, reading, tasks[1])
        raise


def _digits(seed: int) -> "ambilearn.datasets.Dataset":
    from sklearn.datasets import load_digits

    X, y = load_digits(return_X_y=True, as_frame=True)
    Y = ambilearn.datasets.make_candidates(y, p=0.7, r=3, random_state=seed).to_numpy()
    return ambilearn.datasets.Dataset(X.to_numpy(), Y, y_true=y.to_numpy(), feature_names=list(X))


@contextmanager
def running(scheduler: str | None, path: Path | None, *methods: str) -> Iterator[None]:
    """Work on the cluster. Without one, take the parts of a folder in turn."""
    with ExitStack() as stack:
        if scheduler:
            if not click.get_current_context().meta.get("debug"):  # Dask logs tracebacks of its own
                stack.callback(logging.disable, logging.root.manager.disable)
                logging.disable(logging.CRITICAL)
            own = any(":" in method for method in methods)
            stack.enter_context(ambilearn.workflow.cluster(scheduler, send_modules=own))
        elif path and path.is_dir():
            with suppress(ImportError):  # reading the folder will name the extra
                import dask

                stack.enter_context(dask.config.set(scheduler="synchronous"))
        yield


def refuse_model_file(path: Path) -> None:
    if is_model_file(path):
        raise ValueError(f"{path} is a model file, not data. 'ambilearn info' describes it.")


def is_model_file(path: Path) -> bool:
    """A model file is a ZIP archive whose first member is model.json."""
    if not path.is_file():  # a pipe cannot be read twice
        return False
    with path.open("rb") as file:
        start = file.read(40)
    return start.startswith(b"PK") and start[30:] == b"model.json"


def check_outputs() -> None:
    """No file that the command writes may be one that it reads or writes, or hold answers."""
    context = click.get_current_context()
    files: dict[bool, list[tuple[Any, str | None]]] = {True: [], False: []}
    for option in context.command.params:
        if isinstance(option.type, click.Path) or option.name in _MAYBE_FILES:
            value = context.params.get(option.name or "")
            named = value if isinstance(value, tuple | list) else [value]
            files[option.type is OUTPUT] += [(one, option.metavar) for one in named if one]
    inputs, written = [one for one, _ in files[False] if os.path.exists(one)], []
    parts = context.params.get("path")
    for output, metavar in files[True]:
        if output.resolve() in written:
            raise ValueError(f"Two options name the same file, {output}. Give each its own.")
        written.append(output.resolve())
        if output.exists() and any(map(output.samefile, inputs)):
            raise ValueError(f"Writing {output} would overwrite an input. Choose another name.")
        # `review` may write the very same page again, which only its content will show.
        if not (metavar == "SHEET" and output.suffix.lower() in (".html", ".htm")):
            ambilearn.review.check_overwrite(output)
        if metavar == "FILE.csv" and parts and parts.is_dir():
            if output.resolve().parent == parts.resolve():
                raise ValueError(f"{output} would lie among the parts. Choose another place.")
            if output.exists():
                reason = "answers by parts go into a new folder"
                raise ValueError(f"{output} exists, but {reason}. Choose another name.")
