"""`ambilearn info` and `ambilearn methods`."""

import warnings
from pathlib import Path
from typing import Any

import click

from . import _inputs, _methods, _options, _output, _reading
from ._predicting import method_of

_MOST_NAMES = 60


@click.command(cls=_reading.DataCommand)
@click.argument("path", metavar="DATA|MODEL", type=_options.INPUT)
@_options.as_json
@_reading.options()
def info(path: Path, as_json: bool, **reading: Any) -> None:
    """Show what is read from a data file and what is assumed, or describe a model file.

    \b
    Example:
      ambilearn info birds.csv --labels species --id ring
    """
    import numpy as np

    if _inputs.is_model_file(path):
        _describe_model(path, as_json)
        return
    with warnings.catch_warnings(record=True, action="always") as caught:
        data = _inputs.read(path, reading)
    alerts = list(dict.fromkeys(_output.worded(warning.message) for warning in caught))
    worded = map(_output.worded, data.notes)
    notes = [note for note in worded if not any(note in alert for alert in alerts)]
    blank = np.isnan(data.Y).all(axis=1)
    if data.unlabelled is not None:
        blank |= data.unlabelled  # these rows have every label as a candidate
    present = data.Y[~blank] == 1
    sizes = present.sum(axis=1) if len(present) else np.zeros(1, dtype=int)
    truth, sources = _inputs.true_labels(data), _sources(data)
    facts = {
        "labels_a_row": {"mean": sizes.mean(), "min": sizes.min(), "max": sizes.max()},
        "unlabelled_rows": np.count_nonzero(blank),
        "instances": sum(map(len, data.X)) if isinstance(data.X, list) else None,
        "true_labels": np.count_nonzero(~np.isnan(truth).all(axis=1)),
        "groups": None if data.groups is None else len(set(data.groups)),
        "stored_folds": None if data.folds is None else len(data.folds),
        "test_rows": None if data.test is None else len(data.test.Y),
    }
    counts = dict(zip(data.label_names, present.sum(axis=0), strict=True))
    if as_json:
        rest = {"label_counts": counts, "notes": notes, "warnings": alerts}
        rest |= {} if sources is None else {"sources": sources.reset_index().to_dict("records")}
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
    if sources is not None:
        _output.show_sources(sources, "Sources, with their accuracy as the votes alone suggest it")


def _sources(data: Any) -> Any:
    import ambilearn

    if data.votes is None or not (data.Y == 1).any():
        return None
    with warnings.catch_warnings(action="ignore"):  # reading the file has said it all
        return ambilearn.votes.AutoVote().fit(None, data.votes).sources_


def _describe_model(path: Path, as_json: bool) -> None:
    from .. import load_model

    model, remembered = load_model(path, return_metadata=True)
    method = method_of(model)
    first = model[0] if hasattr(model, "steps") else model
    features = list(getattr(first, "feature_names_in_", remembered.get("features") or []))
    facts = {
        "method": type(method).__name__.lower(),
        "task": getattr(method, "task", None),
        "labels": list(getattr(method, "classes_", [])),
        "n_features": first.n_features_in_,
        "features": features,
        # Read from the file alone: nothing is fetched until the model predicts.
        "embeddings": [
            {"column": features[place], "name": part.name, "revision": part.revision}
            for place, part in getattr(first, "media_", {}).items()
            if hasattr(part, "revision")
        ],
        "parameters": method.get_params(deep=False),
        "reading": {key: one for key, one in remembered.items() if one and key != "features"},
    }
    if getattr(method, "outdated_", False):
        facts["advice"] = (
            "Fit this model again. It comes from ambilearn 0.1, whose AutoVote could be wrong and "
            "sure of itself. It still answers as it did then."
        )
    if as_json:
        _output.show_json({"model": str(path)} | facts)
        return
    _output.show(f"Model: {path}, a fitted {type(method).__name__}")
    _output.show(f"Task: {facts['task'] or 'none; it only transforms'}")
    labels = _output.shorten(list(map(str, facts["labels"])), _MOST_NAMES)
    _output.show(f"Labels ({len(facts['labels'])}): {labels}")
    named = _output.shorten(features, _MOST_NAMES) or "taken in order"
    _output.show(f"Features ({first.n_features_in_}): {named}")
    for one in facts["embeddings"]:
        _output.show(f"Embedding of {one['column']}: {one['name']}, revision {one['revision']}")
    for title, values in ("Parameters", facts["parameters"]), ("Reading", facts["reading"]):
        if values:
            _output.show(f"{title}: {', '.join(f'{key}={one!r}' for key, one in values.items())}")
    if "advice" in facts:
        _output.show(facts["advice"])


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
    import ambilearn

    tasks = list(ambilearn.base.Task)
    if name is None:
        chosen = ambilearn.methods()
    elif _methods.is_auto(name):
        kinds = [ambilearn.find_method(name, task) for task in tasks]
        chosen = {kind.__name__.lower(): kind for kind in kinds}
    else:
        chosen = {key: type(one) for key, one in _methods.make_models([name], "", [], 0).items()}
    by_task: dict[str, dict[str, Any]] = {}
    for key, method in chosen.items():
        summary = (method.__doc__ or "").strip().partition("\n")[0]
        entry = {"summary": summary, "parameters": method().get_params(deep=False)}
        entry["grid"] = ambilearn.experiment.Tuned(method()).searched()
        by_task.setdefault(getattr(method, "task", "not declared"), {})[key] = entry
    if as_json:
        _output.show_json(by_task)
        return
    for task, entries in by_task.items():
        rows = [[key, entry["summary"]] for key, entry in entries.items()]
        _output.show_table(f"Task: {task}", ["method", "what it does"], rows)
        for entry in entries.values() if name else ():
            rows = [
                [parameter, str(value), ", ".join(map(str, entry["grid"].get(parameter, [])))]
                for parameter, value in entry["parameters"].items()
            ]
            _output.show_table("For --set:", ["parameter", "default", "--tune tries"], rows)
