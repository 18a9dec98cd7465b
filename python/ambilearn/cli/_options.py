"""Options that several commands share."""

import os
import re
import sys
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import click

import ambilearn

Command = TypeVar("Command", bound=Callable[..., Any])

INPUT = click.Path(exists=True, dir_okay=False, path_type=Path)
DATA = click.Path(exists=True, path_type=Path)  # a file, or a folder of Parquet parts
# A program that opens such a file would not find CSV in it.
_OTHER_FORMATS = re.findall(
    r"\S+",
    ".xlsx .xlsm .xls .ods .html .htm .xml .json .jsonl .parquet .feather .arff .mat .npz .npy "
    ".md .tex .pdf .docx .zip .gz .bz2 .xz",
)


class _Output(click.Path):
    """A file to write, checked before the work rather than after it."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if os.path.isdir(value):
            remedy = "Name a file or, for the answers to a folder of parts, a new folder."
            self.fail(f"{os.fsdecode(value)} is a directory. {remedy}", param, ctx)
        path = Path(os.fsdecode(super().convert(value, param, ctx)))
        if not path.parent.is_dir():
            self.fail(f"The folder {path.parent} does not exist.", param, ctx)
        # A file is replaced by a new one, so its folder must be writable even if it exists.
        device, folder = path.exists() and not path.is_file(), Path(os.path.realpath(path)).parent
        if not device and not os.access(folder, os.W_OK):
            self.fail(f"Cannot write {path}: the folder {folder} is not writable.", param, ctx)
        if sys.platform == "win32" and path.is_file():
            try:
                path.open("r+b").close()
            except PermissionError:  # as when a spreadsheet shows the last run's answers
                self.fail(f"{path} is read-only, or open in another program. Close it.", param, ctx)
        kind, suffix = param and param.metavar, path.suffix.lower()
        if kind == "FILE.csv" and suffix in _OTHER_FORMATS:
            self.fail(f"Answers are written as CSV, so {path} must end in .csv.", param, ctx)
        if kind == "FILE.html" and suffix not in (".html", ".htm"):
            raise ValueError(f"The report is a web page, so {path} must end in .html.")
        if kind == "SHEET" and suffix not in (".csv", ".xlsx", ".html", ".htm"):
            raise ValueError(f"Cannot tell the format of {path}: end it in .csv, .xlsx or .html.")
        return path


class _Folds(click.ParamType):  # type: ignore[type-arg,unused-ignore]
    name = "folds"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if not re.fullmatch(r"auto|stored|\d+|stratified(:\d+)?", str(value)):
            self.fail(f"{value!r} is neither a number nor 'stored' nor 'stratified:N'.", param, ctx)
        return int(value) if str(value).isdecimal() else value


def as_cv(folds: int | str, seed: int) -> object:
    """What --folds means to `experiment`."""
    if count := str(folds).partition(":")[2]:
        return ambilearn.experiment.IterativeStratifiedKFold(int(count), random_state=seed)
    return folds


OUTPUT = _Output(dir_okay=False, writable=True, readable=False)


class MethodOptions(NamedTuple):
    """How the user asked for a method to be run."""

    method: str
    settings: tuple[str, ...]
    seed: int
    scheduler: str | None


def method(command: Callable[..., None]) -> Callable[..., None]:
    """Add --method, --set, --seed and --scheduler; the command receives them as `how`."""

    @wraps(command)
    def gathered(**given: Any) -> None:
        command(how=MethodOptions(*map(given.pop, MethodOptions._fields)), **given)

    about = "A name, auto, or package.module:Class. By default auto."
    name = click.option("--method", metavar="NAME", default="auto", help=about)
    return name(settings(seed(scheduler(gathered))))


def output(metavar: str, description: str) -> Callable[[Command], Command]:
    return click.option(
        "-o", "--output", type=OUTPUT, required=True, metavar=metavar, help=description
    )


settings = click.option(
    "--set", "settings", multiple=True, metavar="NAME=VALUE", help="Set a parameter; repeatable."
)
verified = click.option(
    "--verified",
    "sheets",
    type=INPUT,
    multiple=True,
    metavar="SHEET",
    help="A sheet from 'review', with your answers; repeatable.",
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
    metavar="FOLDS",
    help="N shuffled folds, stratified:N, or the file's own (stored). By default its test part "
    "if it has one, else 10.",
)
scoring = click.option(
    "--scoring",
    multiple=True,
    metavar="NAMES",
    callback=lambda _, __, texts: [name.strip() for text in texts for name in text.split(",")],
    help="More measures: ambilearn's, or scikit-learn's scorers.",
)
tune = click.option(
    "--tune",
    is_flag=True,
    help="Search each method's grid on the training rows, with no true label. --set pins a value.",
)
per_class = click.option("--per-class", is_flag=True, help="Also measure each label by itself.")
scheduler = click.option(
    "--scheduler", metavar="ADDRESS", help="Run on the Dask cluster at, say, tcp://host:8786."
)
as_json = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
