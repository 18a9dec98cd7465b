"""`ambilearn info` and `ambilearn methods`."""

import warnings
from pathlib import Path
from typing import Any

import click

from . import _inputs, _options, _output, _reading

_MOST_NAMES = 60


@click.command(cls=_reading.DataCommand)
@click.argument("path", metavar="DATA", type=_options.INPUT)
@_options.as_json
@_reading.options()
def info(path: Path, as_json: bool, **reading: Any) -> None:
    """Show what is read from a file, and what is assumed.

    \b
    Example:
      ambilearn info birds.csv --labels species --id ring
    """
    with warnings.catch_warnings(record=True, action="always") as caught:
        data = _inputs.read(path, reading)
    alerts = list(dict.fromkeys(str(warning.message) for warning in caught))
    notes = [note for note in data.notes if not any(note in alert for alert in alerts)]
    present = data.Y == 1
    sizes = present.sum(axis=1)
    facts = {
        "labels_a_row": {"mean": sizes.mean(), "min": sizes.min(), "max": sizes.max()},
        "instances": sum(map(len, data.X)) if isinstance(data.X, list) else None,
        "true_labels": 0 if data.y_true is None else len(data.y_true),
        "groups": None if data.groups is None else len(set(data.groups)),
        "stored_folds": None if data.folds is None else len(data.folds),
        "test_rows": None if data.test is None else len(data.test.Y),
    }
    counts = dict(zip(data.label_names, present.sum(axis=0), strict=True))
    if as_json:
        rest = {"label_counts": counts, "notes": notes, "warnings": alerts}
        _output.show_json(_output.describe(data) | facts | rest)
        return
    _output.show_data(path, data, most=_MOST_NAMES)
    listed = [f"{name} ({count})" for name, count in counts.items()]
    _output.show(f"Labels (rows): {_output.shorten(listed, _MOST_NAMES)}")
    _output.show(f"Labels a row: {sizes.mean():.2f}, from {sizes.min()} to {sizes.max()}")
    for name, value in list(facts.items())[1:]:
        if value:
            _output.show(f"{name.replace('_', ' ').capitalize()}: {value}")
    for kind, lines in (("Note", notes), ("Warning", alerts)):
        for line in lines:
            _output.show(f"{kind}: {line}")


@click.command()
@click.argument("name", required=False)
@_options.as_json
def methods(name: str | None, as_json: bool) -> None:
    """List the methods by task, or the parameters of one.

    \b
    Examples:
      ambilearn methods
      ambilearn methods plsrd
    """
    from .. import _registry

    chosen = _registry.methods() if name is None else [_registry.method_name(name)]
    by_task: dict[str, dict[str, Any]] = {}
    for key in chosen:
        method = _registry.methods()[key]
        summary = (method.__doc__ or "").strip().partition("\n")[0]
        entry = {"summary": summary, "parameters": method().get_params(deep=False)}
        by_task.setdefault(method.task, {})[key] = entry
    if as_json:
        _output.show_json(by_task)
        return
    for task, entries in by_task.items():
        rows = [[key, entry["summary"]] for key, entry in entries.items()]
        _output.show_table(f"Task: {task}", ["method", "what it does"], rows)
        if name is not None:
            [entry] = entries.values()
            rows = [[parameter, str(value)] for parameter, value in entry["parameters"].items()]
            _output.show_table("For --set:", ["parameter", "default"], rows)
