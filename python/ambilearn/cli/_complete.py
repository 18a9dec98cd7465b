"""`ambilearn complete`: the labels that rows lack, and those that they have by mistake."""

from pathlib import Path
from typing import Any

import click

from . import _inputs, _methods, _options, _output, _reading
from ._options import MethodOptions


@click.command(cls=_reading.DataCommand, without=("truth", "votes", "vote-columns", "taxonomy"))
@click.argument("path", metavar="DATA", type=_options.DATA)
@_options.output("FILE.csv", "Gets id, label and score, likeliest first.")
@click.option(
    "--suspect",
    type=_options.OUTPUT,
    metavar="FILE.csv",
    help="Gets the same for the given labels that are likely false.",
)
@click.option("--top", type=click.IntRange(1), metavar="N", help="Keep only the N likeliest.")
@_options.method
def complete(
    path: Path,
    output: Path,
    suspect: Path | None,
    top: int | None,
    how: MethodOptions,
    as_json: bool,
    reading: dict[str, Any],
) -> None:
    """Suggest the labels that rows or bags are missing, and find those that are false.

    For a folder of Parquet parts, -o and --suspect name new folders of answers.

    \b
    Examples:
      ambilearn complete photos.csv --labels tags --id file -o suggestions.csv
      ambilearn complete photos.csv --labels tags --id file -o missing.csv --suspect false.csv
    """
    with _inputs.workflow(path, reading, how, "multilabel", "miml") as job:
        # A method that cannot suspect is refused before the one fit that serves both.
        false = job.suspect(top=top) if suspect else None
        missing = job.complete(top=top)
        missing.save(output)
        if suspect and false:
            false.save(suspect)
    if as_json:
        name = _methods.name_of(missing.method, how.method)
        facts = {"method": name, "output": output, "suggestions": missing.count}
        suspects = {"suspect_output": suspect, "suspects": false.count} if false else {}
        _output.show_json(_output.describe(job.data) | facts | suspects)
        return
    _output.show_data(path, job.data)
    name = type(missing.method).__name__
    _output.show(f"{name} made {missing.count} suggestions. {_output.wrote(output, suspect)}")
    _output.show_rows("The likeliest missing labels:", missing.best)
    if false:
        _output.show_rows("The likeliest false labels:", false.best)
