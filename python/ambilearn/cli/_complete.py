"""`ambilearn complete`: the labels that rows lack, and those that they have by mistake."""

from pathlib import Path
from typing import Any

import click

from . import _inputs, _methods, _options, _output, _reading
from ._options import Choice

_SHOWN_ROWS = 10


@click.command(cls=_reading.DataCommand)
@click.argument("path", metavar="DATA", type=_options.INPUT)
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

    \b
    Examples:
      ambilearn complete photos.csv --labels tags --id file -o suggestions.csv
      ambilearn complete photos.csv --labels tags --id file -o missing.csv --suspect false.csv
    """
    from .. import review
    from ..base import Task

    files = {"complete": output} | ({"suspect": suspect} if suspect else {})
    _inputs.check_outputs()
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
    ids = _inputs.row_ids(data)
    tables = {}
    for job in files:
        found = getattr(method, job)(samples, data.label_frame, **({"top": top} if top else {}))
        found.insert(0, "id", ids[found["row"]])
        tables[job] = found[["id", "label", "score"]].astype({"score": float})
    for job, table in tables.items():
        review.save(table, files[job])

    suggestions = tables["complete"]
    if as_json:
        result = {"method": name, "output": str(output), "suggestions": len(suggestions)}
        if suspect:
            result |= {"suspect_output": str(suspect), "suspects": len(tables["suspect"])}
        _output.show_json(_output.describe(data) | result)
        return
    _output.show_data(path, data)
    wrote = " and ".join(map(str, files.values()))
    _output.show(f"{type(method).__name__} made {len(suggestions)} suggestions. Wrote {wrote}.")
    _output.show_rows("The likeliest missing labels:", suggestions.head(_SHOWN_ROWS))
    if suspect:
        _output.show_rows("The likeliest false labels:", tables["suspect"].head(_SHOWN_ROWS))


def _check_abilities(spelling: str, jobs: dict[str, Path]) -> None:
    import ambilearn

    for job in jobs:
        if not hasattr(_methods.find(spelling), job):
            able = [name for name, method in ambilearn.methods().items() if hasattr(method, job)]
            raise ValueError(
                f"{spelling} does not {job} labels. Choose from {', '.join(['auto', *able])}."
            )
