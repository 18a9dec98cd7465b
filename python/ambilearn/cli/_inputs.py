"""From arguments to a data set, its `Workflow`, and the place where the work runs."""

import inspect
import logging
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

import click

import ambilearn

from . import _methods
from ._options import OUTPUT, MethodOptions

_MAYBE_FILES = ("votes", "truth", "taxonomy")


def read(path: Path, options: dict[str, Any], task: str | None = None, **more: Any) -> Any:
    """Load a file or a folder. Unless --task says otherwise, its labels mean what `task` does."""
    refuse_model_file(path)
    return ambilearn.datasets.load(path, **options, default_task=task, **more)


@contextmanager
def workflow(
    path: Path, reading: dict[str, Any], how: MethodOptions, *tasks: str, tune: bool = False
) -> Iterator["ambilearn.Workflow"]:
    """Any `tasks` are the command's own for rows and for bags, unless the method names one."""
    from ..base import Task

    check_outputs()
    params, implied = method_params(how, by_parts=path.is_dir()), _methods.implied_task(how.method)
    if implied and tasks and Task(implied).label_sets != Task(tasks[0]).label_sets:
        implied = None  # the workflow will refuse such a method
    tried = [implied] if implied or not tasks else tasks[bool(reading["bag"]) :]
    with running(how.scheduler, path, how.method):
        try:
            data = read(path, reading, tried[0], seed=how.seed)
        except ValueError as error:
            # A file of arrays may hold bags, with no option to say so.
            if len(tried) == 1 or not {".mat", ".npz", ".arff"} & {*map(str.lower, path.suffixes)}:
                raise
            try:
                data = read(path, reading, tried[1])
            except ValueError:
                raise error from None
        yield ambilearn.Workflow(data, how.method, how.seed, params=params, tune=tune, verbose=True)


def method_params(how: MethodOptions, *, by_parts: bool = False) -> dict[str, Any]:
    """With one file, a scheduler gets the method's own tasks."""
    params = _methods.parse_settings(how.settings)
    if not how.scheduler or by_parts:
        return params
    kinds = _methods.named_classes(how.method)
    if not kinds or "n_jobs" not in inspect.signature(kinds[0]).parameters:
        name = kinds[0].__name__ if kinds else "On one file, the automatic learner"
        raise ValueError(f"{name} has no tasks to distribute: drop --scheduler.")
    return {"n_jobs": -1} | params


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
