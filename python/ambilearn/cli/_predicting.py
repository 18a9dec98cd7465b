"""`ambilearn fit` and `ambilearn predict`: train once, use later."""

import warnings
from pathlib import Path
from typing import Any

import click

from . import _inputs, _options, _output, _reading
from ._options import Choice

# What `predict` assumes of a new table, unless it is told otherwise.
_REMEMBERED = ("id", "bag", "label_separator", "match_case")
_NUMBER_MARKS = ("decimal", "thousands")  # remembered as a pair


@click.command(cls=_reading.DataCommand)
@click.argument("path", metavar="DATA", type=_options.INPUT)
@_options.output("MODEL", "The model file to write.")
@_options.choice("autopl, lift, mimlsvm or subcod, by the task")
@_options.as_json
@_reading.options()
def fit(path: Path, output: Path, choice: Choice, as_json: bool, **reading: Any) -> None:
    """Fit a model on all rows, and save it for 'predict'.

    \b
    Examples:
      ambilearn fit birds.csv --labels species --id ring -o birds.model
      ambilearn fit photos.csv --labels tags --task multilabel -o photos.model
    """
    from .. import save_model

    _inputs.refuse_overwriting(output, path)
    data = _inputs.read(path, reading, choice.method)
    method = choice.method or ("autopl" if data.task in ("partial", "multiclass") else None)
    name, model, fitted = _inputs.fit_all_rows(method, data, choice, _inputs.may_be_table(path))
    remembered = {option: reading[option] for option in _REMEMBERED + _NUMBER_MARKS}
    save_model(
        fitted, output, metadata=remembered | {"features": list(map(str, data.feature_names))}
    )

    if as_json:
        _output.show_json(_output.describe(data) | {"method": name, "output": str(output)})
    else:
        _output.show_data(path, data)
        _output.show(f"Fitted {type(model).__name__}. Wrote {output}.")


@click.command(cls=_reading.DataCommand)
@click.argument("model_path", metavar="MODEL", type=_options.INPUT)
@click.argument("path", metavar="DATA", type=_options.INPUT)
@_options.output("FILE.csv", "Gets each row's id, label and, if the model has one, confidence.")
@_options.as_json
@_reading.options(without=("task", "truth", "group", "categorical"))
def predict(model_path: Path, path: Path, output: Path, as_json: bool, **reading: Any) -> None:
    """Label new rows with a saved model.

    Columns are matched by name. With --labels, a partial-label model picks among each new row's
    candidates.

    \b
    Examples:
      ambilearn predict birds.model june.csv -o june-labelled.csv
      ambilearn predict birds.model june.csv --labels species -o june-labelled.csv
    """
    from .. import load_model
    from ..experiment._answers import choices, predictions
    from ..experiment._run.models import innermost

    _inputs.refuse_overwriting(output, path, model_path)
    model, remembered = load_model(model_path, return_metadata=True)
    method = innermost(model)
    if not hasattr(method, "task"):
        raise ValueError(f"{model_path} holds a {type(method).__name__}, which cannot predict.")
    choosing = method.task == "partial" and bool(reading["labels"] or reading["label_columns"])
    # Read as multi-label, a blank cell stays unknown, and can stand for any label of the model.
    task = "multilabel" if choosing and _inputs.may_be_table(path) else method.task
    data, X = _read_new_rows(path, model, remembered, reading | {"task": task})
    answers = (
        choices(model, X, data.label_frame)
        if choosing
        else predictions(model, X, reading["label_separator"] or remembered.get("label_separator"))
    )
    answers.insert(0, "id", _output.row_ids(data))
    _output.write_csv(answers, output)

    name, features = type(method).__name__, data.feature_names
    if as_json:
        result = {"task": method.task, "labels": method.classes_, "method": name.lower()}
        _output.show_json(_output.describe(data) | result | {"output": str(output)})
    else:
        _output.show(f"Model: {name}, for the task {method.task}")
        _output.show(f"Features ({len(features)}): {_output.shorten(features, 20)}")
        how = " among their candidates" if choosing else ""
        _output.show(f"Labelled {len(answers)} rows{how}. Wrote {output}.")


def _read_new_rows(
    path: Path, model: Any, remembered: dict[str, Any], reading: dict[str, Any]
) -> tuple[Any, Any]:
    """The file as a data set, and its features in the form that the model was fitted on."""
    from ..datasets import TableEncoder
    from ..datasets._dataset import numbered

    first = model[0] if hasattr(model, "steps") else model
    named = hasattr(first, "feature_names_in_")
    like: Any = remembered.get("features") or numbered(first.n_features_in_)
    if named:
        like = first if isinstance(first, TableEncoder) else list(first.feature_names_in_)
    options = reading | {name: reading[name] or remembered.get(name) for name in _REMEMBERED}
    if path.suffix.lower() != ".xlsx" and not any(reading[name] for name in _NUMBER_MARKS):
        options |= {name: remembered.get(name) for name in _NUMBER_MARKS}
    if not _inputs.may_be_table(path):
        options = reading
    elif like == numbered(first.n_features_in_) and not named:
        warnings.warn("The model has no column names: columns are taken in order.", stacklevel=1)
    elif reading["features"] or reading["ignore"]:
        message = "The model names its own columns, so --features and --ignore change nothing."
        warnings.warn(message, stacklevel=1)
    try:
        data = _inputs.read(path, options, like=like)
    except ValueError:
        if options["id"] == reading["id"]:
            raise
        data = _inputs.read(path, options | {"id": None}, like=like)
        message = f"{path.name} has no column {options['id']!r}. Name another with --id."
        warnings.warn(message, stacklevel=1)
    return data, data.feature_frame if named else data.X
