"""Options that several commands share."""

import os
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import click

Command = TypeVar("Command", bound=Callable[..., Any])

INPUT = click.Path(exists=True, dir_okay=False, path_type=Path)


class _Output(click.Path):
    """A file to write, checked before the work rather than after it."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        path = Path(os.fsdecode(super().convert(value, param, ctx)))
        if not path.parent.is_dir():
            self.fail(f"The folder {path.parent} does not exist.", param, ctx)
        if path.is_dir() or not (path.exists() or os.access(path.parent, os.W_OK)):
            self.fail(f"Cannot write a file at {path}.", param, ctx)
        if param and param.metavar == "FILE.csv" and path.suffix.lower() in (".xlsx", ".xls"):
            self.fail("Answers are written as CSV, which spreadsheets open: use .csv.", param, ctx)
        return path


class _Folds(click.ParamType):  # type: ignore[type-arg,unused-ignore]
    name = "folds"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if value in ("auto", "stored"):
            return value
        if not str(value).isdecimal():
            self.fail(f"{value!r} is neither a number nor 'stored'.", param, ctx)
        return int(value)


OUTPUT = _Output(dir_okay=False, writable=True, readable=False)


class Choice(NamedTuple):
    """How the user asked for a method to be run."""

    method: str | None
    settings: tuple[str, ...]
    seed: int
    scheduler: str | None


def choice(default: str) -> Callable[[Command], Command]:
    """Add --method, --set, --seed and --scheduler; the command receives them as `choice`."""

    def decorate(command: Any) -> Any:
        @wraps(command)
        def gathered(**given: Any) -> None:
            command(choice=Choice(*map(given.pop, Choice._fields)), **given)

        method = click.option("--method", metavar="NAME", help=f"By default {default}.")
        return method(settings(seed(scheduler(gathered))))

    return decorate


def output(metavar: str, description: str) -> Callable[[Command], Command]:
    return click.option(
        "-o", "--output", type=OUTPUT, required=True, metavar=metavar, help=description
    )


settings = click.option(
    "--set", "settings", multiple=True, metavar="NAME=VALUE", help="Set a parameter; repeatable."
)
seed = click.option(
    "--seed",
    type=click.IntRange(0, 2**32 - 1),
    default=0,
    metavar="N",
    help="Seeds every random choice; 0 by default.",
)
folds = click.option(
    "--folds",
    type=_Folds(),
    default="auto",
    metavar="N|stored",
    help="Shuffled folds, or the file's own. By default its test part if it has one, else 10.",
)
scheduler = click.option(
    "--scheduler", metavar="ADDRESS", help="Run on the Dask cluster at, say, tcp://host:8786."
)
as_json = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
