"""`ambilearn disambiguate` and `ambilearn complete`: better labels for the rows of one file."""

from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from . import _inputs, _methods, _options, _output, _reading
from ._options import Choice

if TYPE_CHECKING:
    import pandas as pd

    from ..datasets import Dataset

_SHOWN_ROWS = 10


@click.command(cls=_reading.DataCommand)
@click.argument("path", metavar="DATA", type=_options.INPUT)
@_options.output("FILE.csv", "Gets each row's id, label, confidence and runner_up.")
@_options.choice("auto")
@_options.as_json
@_reading.options()
def disambiguate(path: Path, output: Path, choice: Choice, as_json: bool, **reading: Any) -> None:
    """Say which candidate label is true, and how surely.

    \b
    Example:
      ambilearn disambiguate birds.csv --labels species --id ring -o answers.csv
    """
    from .. import review
    from ..base import Task

    _inputs.refuse_overwriting(output, path)
    spelling = choice.method or "auto"
    task = _methods.implied_task(spelling)
    if not (_methods.is_auto(spelling) or (task and Task(task).ambiguous)):
        raise ValueError(
            f"{spelling} is not a partial-label method; see 'ambilearn methods'. Derive your own "
            "from ambilearn.base.PartialLabelModel."
        )
    data = _read(path, reading, task, Task.PARTIAL, Task.MIPL)
    if data.task.label_sets:
        raise ValueError(f"In {data.task} data all labels apply, so there is none to choose.")
    if _methods.is_auto(spelling):  # even for data that has one label in each row
        spelling = _automatic(Task.MIPL if data.task.bags else Task.PARTIAL)
    name, method = _methods.make_model(spelling, data, choice)
    _methods.fit_all_rows(name, method, data, choice, group=reading["group"])
    answers = review.answers(method, Y=data.label_frame, ids=data.ids)
    review.save(answers, output)

    ambiguous = answers[data.Y.sum(axis=1) > 1]
    doubtful = ambiguous.sort_values("confidence", kind="stable").head(_SHOWN_ROWS)
    result = {"method": name, "output": str(output), "ambiguous_rows": len(ambiguous)}
    if data.y_true is not None:
        result["disambiguation_accuracy"] = _share_right(answers["label"], data)
    if as_json:
        checks = {"check_first": doubtful.to_dict("records")}
        _output.show_json(_output.describe(data) | result | checks)
        return
    _output.show_data(path, data)
    _output.show(
        f"{type(method).__name__} chose for {len(ambiguous)} ambiguous rows. Wrote {output}."
    )
    if "disambiguation_accuracy" in result:
        _output.show(f"{result['disambiguation_accuracy']:.1%} of the true labels were recovered.")
    _output.show_rows("The least certain rows; check these first:", doubtful)


def _read(
    path: Path, reading: dict[str, Any], task: str | None, of_rows: str, of_bags: str
) -> "Dataset":
    """Where neither the method nor --task says, the command's own task for rows or for bags."""
    if task or reading["task"] or reading["bag"]:
        return _inputs.read(path, reading, task or of_bags)
    try:
        return _inputs.read(path, reading, of_rows)
    except ValueError:
        if not _inputs.may_be_table(path):  # such a file may hold bags, with no option to say so
            with suppress(ValueError):
                return _inputs.read(path, reading, of_bags)
        raise


def _automatic(task: str) -> str:
    return str(_methods.find("auto", task).__name__)


def _share_right(labels: "pd.Series[Any]", data: "Dataset") -> float:
    """Over the rows whose truth is known."""
    import numpy as np
    import pandas as pd

    columns, truth = (
        pd.Index(data.label_names).get_indexer(pd.Index(labels)),
        np.asarray(data.y_true),
    )
    if truth.ndim == 2:
        return float(np.nanmean(truth[np.arange(len(truth)), columns]))
    return float(np.mean((columns == truth)[~np.isnan(truth)]))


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
@_reading.options(without=("truth",))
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
    import numpy as np

    from .. import review
    from ..base import Task

    files = {"complete": output} | ({"suspect": suspect} if suspect else {})
    for file in files.values():
        _inputs.refuse_overwriting(file, path)
    if suspect and suspect.resolve() == output.resolve():
        raise ValueError("-o and --suspect name the same file. Give each its own.")
    spelling = choice.method or "emc"
    if not _methods.is_auto(spelling):
        _check_abilities(spelling, files)
    data = _read(path, reading, _methods.implied_task(spelling), Task.MULTILABEL, Task.MIML)
    if _methods.is_auto(spelling):
        spelling = _automatic(Task.MIML if data.task.bags else Task.MULTILABEL)
    name, method = _methods.make_model(spelling, data, choice)
    samples = _methods.fit_all_rows(name, method, data, choice, group=reading["group"]).samples
    ids = np.arange(1, len(data.Y) + 1) if data.ids is None else np.asarray(data.ids)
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
