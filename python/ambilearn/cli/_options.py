"""Options that several commands share."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

Command = TypeVar("Command", bound=Callable[..., Any])

TASKS = ["partial", "multilabel", "miml", "multi-instance", "multiclass"]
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


class DataOption(click.Option):
    """An option of `datasets.load`, which the help lists in a section of its own."""


class DataCommand(click.Command):
    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for heading, reading in (("Options", False), ("Reading the data", True)):
            with formatter.section(heading):
                formatter.write_dl(
                    [
                        record
                        for option in self.get_params(ctx)
                        if isinstance(option, DataOption) == reading
                        and isinstance(option, click.Option)
                        and (record := option.get_help_record(ctx))
                    ]
                )


_READING: dict[str, dict[str, Any]] = {
    "task": {"type": click.Choice(TASKS), "metavar": "TASK", "help": f"{', '.join(TASKS)}."},
    "labels": {"metavar": "COLUMN", "help": "The column of label names, such as cat|dog."},
    "label-separator": {"metavar": "TEXT", "help": "What stands between names, if not |."},
    "label-columns": {"metavar": "COLUMNS", "help": "0/1 columns: a,b,c or tag_* or first:last."},
    "id": {"metavar": "COLUMN", "help": "The column that names each row."},
    "truth": {"metavar": "COLUMN", "help": "The true label; used only for scoring."},
    "group": {"metavar": "COLUMN", "help": "Rows of one group stay in one fold."},
    "bag": {"metavar": "COLUMN", "help": "Rows with one value here are a bag of instances."},
    "features": {"metavar": "COLUMNS", "help": "The feature columns; by default all the rest."},
    "ignore": {"metavar": "COLUMNS", "help": "Columns to leave out."},
    "categorical": {"metavar": "COLUMNS", "help": "Columns of categories that look like numbers."},
    "match-case": {"is_flag": True, "help": "Treat Cat and cat as different."},
    "sep": {"metavar": "CHAR", "help": "What stands between cells."},
    "decimal": {"metavar": "CHAR", "help": "The decimal mark."},
    "thousands": {"metavar": "CHAR", "help": "The mark between thousands."},
    "encoding": {"metavar": "NAME", "help": "Such as cp1252 or gbk, if not UTF-8."},
    "sheet": {"metavar": "NAME", "help": "The sheet of an .xlsx file."},
    "header-row": {"type": click.IntRange(0), "metavar": "N", "help": "From 1; 0 means none."},
    "xml": {"type": INPUT, "help": "The XML file that names an ARFF file's labels."},
}


def reading(*, without: tuple[str, ...] = ()) -> Callable[[Command], Command]:
    """Add the options of `datasets.load`; the command receives them as keywords."""

    def decorate(command: Command) -> Command:
        for name, settings in reversed(_READING.items()):
            if name not in without:
                command = click.option(f"--{name}", cls=DataOption, **settings)(command)
        return command

    return decorate


def method(default: str) -> Callable[[Command], Command]:
    return click.option("--method", metavar="NAME", help=f"By default {default}.")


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
