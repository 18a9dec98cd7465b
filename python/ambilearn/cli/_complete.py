"""`ambilearn complete`: the labels that rows lack, and those that they have by mistake."""

from functools import partial
from pathlib import Path
from typing import Any

import click

from . import _inputs, _methods, _options, _output, _parts, _reading
from ._options import Choice

_SHOWN_ROWS = 10
# The data, the method with its name, and for each job the number of entries and the first ones.
_Outcome = tuple[Any, str, Any, dict[str, tuple[int, Any]]]


@click.command(cls=_reading.DataCommand)
@click.argument("path", metavar="DATA", type=_options.DATA)
@_options.output("FILE.csv", "Gets id, label and score, likeliest first.")
@click.option(
    "--suspect",
    type=_options.OUTPUT,
    metavar="FILE.csv",
    help="Gets the same for the given labels that are likely false.",
)
@click.option("--top", type=click.IntRange(1), metavar="N", help="Keep only the N likeliest.")
@_options.choice("auto")
@_options.as_json
@_reading.options(without=("truth", "votes", "vote-columns", "taxonomy"))
def complete(
    path: Path,
    output: Path,
    suspect: Path | None,
    top: int | None,
    choice: Choice,
    as_json: bool,
    **reading: Any,
) -> None:
    """Suggest the labels that rows or bags are missing, and find those that are false.

    For a folder of Parquet parts, -o and --suspect name new folders of answers.

    \b
    Examples:
      ambilearn complete photos.csv --labels tags --id file -o suggestions.csv
      ambilearn complete photos.csv --labels tags --id file -o missing.csv --suspect false.csv
    """
    files = {"complete": output} | ({"suspect": suspect} if suspect else {})
    _inputs.check_outputs()
    work = _of_parts if path.is_dir() else _of_file
    data, name, method, found = work(path, files, top, choice, reading)

    count, suggestions = found["complete"]
    if as_json:
        result = {"method": name, "output": str(output), "suggestions": count}
        if suspect:
            result |= {"suspect_output": str(suspect), "suspects": found["suspect"][0]}
        _output.show_json(_output.describe(data) | result)
        return
    _output.show_data(path, data)
    wrote = " and ".join(map(str, files.values()))
    _output.show(f"{type(method).__name__} made {count} suggestions. Wrote {wrote}.")
    _output.show_rows("The likeliest missing labels:", suggestions.head(_SHOWN_ROWS))
    if suspect:
        _output.show_rows("The likeliest false labels:", found["suspect"][1].head(_SHOWN_ROWS))


def _of_file(
    path: Path, files: dict[str, Path], top: int | None, choice: Choice, reading: dict[str, Any]
) -> _Outcome:
    from .. import review
    from ..base import Task

    spelling = choice.method or (
        "emc" if choice.expects_fixed_default and not reading["bag"] else "auto"
    )
    if not _methods.is_auto(spelling):
        _check_abilities(spelling, files)
    data = _inputs.read_either(
        path, reading, _methods.implied_task(spelling), Task.MULTILABEL, Task.MIML
    )
    if _methods.is_auto(spelling):
        spelling = _methods.find("auto", Task.MIML if data.task.bags else Task.MULTILABEL).__name__
    name, method = _methods.make_model(spelling, data, choice)
    samples = _methods.fit_all_rows(name, method, data, choice, group=reading["group"]).samples
    tables = {job: _rank(job, top, method, data, samples) for job in files}
    for job, table in tables.items():
        review.save(table, files[job])
    return data, name, method, {job: (len(table), table) for job, table in tables.items()}


def _of_parts(
    path: Path, files: dict[str, Path], top: int | None, choice: Choice, reading: dict[str, Any]
) -> _Outcome:
    with _parts.opened(path, choice.scheduler, *files.values()) as (folder, drafts):
        fitted = _parts.fit(folder, reading, choice, "complete", "multilabel")
        found = {
            job: _parts.complete(folder, fitted, draft, partial(_rank, job, top), top, _SHOWN_ROWS)
            for job, draft in zip(files, drafts, strict=True)
        }
    return fitted.outline, fitted.name, fitted.method, found


def _rank(job: str, top: int | None, method: Any, data: Any, samples: Any) -> Any:
    found = getattr(method, job)(samples, data.label_frame, **({"top": top} if top else {}))
    found.insert(0, "id", _inputs.row_ids(data)[found["row"]])
    return found[["id", "label", "score"]].astype({"score": float})


def _check_abilities(spelling: str, jobs: dict[str, Path]) -> None:
    import ambilearn

    for job in jobs:
        if not hasattr(_methods.find(spelling), job):
            able = [name for name, method in ambilearn.methods().items() if hasattr(method, job)]
            raise ValueError(
                f"{spelling} does not {job} labels. Choose from {', '.join(['auto', *able])}."
            )
