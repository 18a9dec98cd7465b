"""`ambilearn fit` and `ambilearn predict`: train once, use later."""

import warnings
from pathlib import Path
from typing import Any

import click

from . import _inputs, _methods, _options, _output, _parts, _reading, _verified
from ._options import Choice

# What `predict` assumes of a new table, unless it is told otherwise.
_REMEMBERED = ("id", "bag", "label_separator", "match_case", "unlabelled", "bag_labels")
_NUMBER_MARKS = ("decimal", "thousands")  # remembered as a pair


@click.command(cls=_reading.DataCommand)
@click.argument("path", metavar="DATA", type=_options.DATA)
@_options.output("MODEL", "The model file to write.")
@_verified.option
@_options.choice("auto")
@_options.tune
@_options.as_json
@_reading.options()
def fit(
    path: Path,
    output: Path,
    sheets: tuple[Path, ...],
    choice: Choice,
    tune: bool,
    as_json: bool,
    **reading: Any,
) -> None:
    """Fit a model on all rows, and save it for 'predict'.

    DATA may be a folder of Parquet parts, which are never all in memory.

    \b
    Examples:
      ambilearn fit birds.csv --labels species --id ring -o birds.model
      ambilearn fit photos.csv --labels tags --task multilabel -o photos.model
    """
    from .. import save_model

    _inputs.check_outputs()
    learn = _fit_parts if path.is_dir() else _fit_file
    data, name, fitted, audit = learn(path, sheets, choice, tune, reading)
    remembered = {option: reading[option] for option in _REMEMBERED + _NUMBER_MARKS}
    save_model(
        fitted.model, output, metadata=remembered | {"features": list(map(str, data.feature_names))}
    )

    if as_json:
        result = {"method": name, "output": str(output)} | ({"tuned": fitted.tuned} if tune else {})
        audited = {"audit": _verified.describe(audit)} if audit else {}
        _output.show_json(_output.describe(data) | result | audited)
        return
    _output.show_data(path, data)
    if fitted.tuned:
        _output.show(f"Tuned: {', '.join(f'{key}={one}' for key, one in fitted.tuned.items())}")
    _output.show(f"Fitted {type(method_of(fitted.model)).__name__}. Wrote {output}.")
    if audit:
        _verified.show(audit)
        _output.show("That is about this file's labels, not about predictions for new rows.")


def _fit_file(
    path: Path, sheets: tuple[Path, ...], choice: Choice, tune: bool, reading: dict[str, Any]
) -> tuple[Any, str, _methods.Fitted, Any]:
    """The data, the method's name, the fit, and the audit if there is one."""
    from sklearn.base import clone

    if choice.method and not _methods.is_auto(choice.method):
        _refuse_outsider(_methods.find(choice.method))
    data = _inputs.read(path, reading, _methods.implied_task(choice.method))
    name, model = _methods.make_model(_methods.method_of_fit(data, choice), data, choice)
    for part in model.get_params().values():
        if hasattr(part, "fit"):
            _refuse_outsider(type(part))
    if not data.feature_names:
        raise ValueError(f"{path} has no feature to predict from. Use 'ambilearn disambiguate'.")
    verified, audit = _verified.read(sheets, data, model), None
    how = {"group": reading["group"], "table": _inputs.may_be_table(path), "tune": tune}
    if len(verified.sample) and model.task.ambiguous:  # the audit needs a fit without its answers
        blind = clone(model)
        _methods.fit_all_rows(name, blind, data, choice, **verified.for_fit(), **how)
        audit = _verified.audit(blind, verified)
    fitted = _methods.fit_all_rows(name, model, data, choice, **verified.for_fit(audit=True), **how)
    return data, name, fitted, audit


def _fit_parts(
    path: Path, sheets: tuple[Path, ...], choice: Choice, tune: bool, reading: dict[str, Any]
) -> tuple[Any, str, _methods.Fitted, Any]:
    from sklearn.pipeline import Pipeline

    _parts.refuse(verified=sheets, tune=tune or None)
    with _parts.opened(path, choice.scheduler) as (folder, _):
        name, method, data, outline = _parts.fit(folder, reading, choice, "fit", None)
    model = Pipeline([("table", data.encoder), ("method", method)])
    return outline, name, _methods.Fitted(model, data.X), None


def _refuse_outsider(kind: type) -> None:
    import ambilearn

    if kind not in ambilearn.methods().values():
        raise ValueError(
            f"{kind.__name__} cannot go into a model file, which holds no code and so only "
            "ambilearn's own methods. Fit it in Python, and keep it with joblib.dump."
        )


def method_of(model: Any) -> Any:
    """The last step of a model from a file."""
    return method_of(model[-1]) if hasattr(model, "steps") else model


@click.command(cls=_reading.DataCommand)
@click.argument("model_path", metavar="MODEL", type=_options.INPUT)
@click.argument("path", metavar="DATA", type=_options.DATA)
@_options.output("FILE.csv", "Gets each row's id, label and, if the model has one, confidence.")
@click.option("--scores", is_flag=True, help="Add a column with each label's score.")
@_options.scheduler
@_options.as_json
@_reading.options(without=("task", "truth", "group", "categorical", "text", "image", "embedding"))
def predict(
    model_path: Path,
    path: Path,
    output: Path,
    scores: bool,
    scheduler: str | None,
    as_json: bool,
    **reading: Any,
) -> None:
    """Label new rows with a saved model.

    Columns are matched by name. With --labels, a partial-label model picks among each new row's
    candidates. With --votes or --vote-columns, a model of votes weighs those too.
    For a folder of Parquet parts, -o names a new folder of answers.

    \b
    Examples:
      ambilearn predict birds.model june.csv -o june-labelled.csv
      ambilearn predict birds.model june.csv --labels species -o june-labelled.csv
    """
    from .. import load_model, review

    _inputs.check_outputs()
    model, remembered = load_model(model_path, return_metadata=True)
    method = method_of(model)
    if not hasattr(method, "task"):
        raise ValueError(f"{model_path} holds a {type(method).__name__}, which cannot predict.")
    if path.is_dir():
        _parts.refuse(**{name: reading[name] for name in ("votes", "taxonomy", "bag")})
        facts, how = _predict_parts(model, remembered, path, output, scores, scheduler, reading)
    elif scheduler:
        raise ValueError("predict uses --scheduler only for a folder of Parquet parts: drop it.")
    else:
        data, answers, how = _answer(model, remembered, path, scores, reading)
        review.save(answers, output)
        facts = _output.describe(data)

    name, features = type(method).__name__, facts["features"]
    if as_json:
        result = {"task": method.task, "labels": method.classes_, "method": name.lower()}
        _output.show_json(facts | result | {"output": str(output)})
    else:
        _output.show(f"Model: {name}, for the task {method.task}")
        _output.show(f"Features ({len(features)}): {_output.shorten(features, 20)}")
        _output.show(f"Labelled {facts['rows']} rows{how}. Wrote {output}.")


def _predict_parts(
    model: Any,
    remembered: dict[str, Any],
    path: Path,
    output: Path,
    scores: bool,
    scheduler: str | None,
    reading: dict[str, Any],
) -> tuple[dict[str, Any], str]:
    from ..base import Task

    if Task(method_of(model).task).bags:
        raise ValueError("A bag might lie in several parts, so a model of bags needs one file.")
    with _parts.opened(path, scheduler, output) as (folder, [draft]):

        def write(file: Any) -> tuple[dict[str, Any], str]:
            with file.among(method_of(model).classes_):
                data, answers, how = _answer(model, remembered, file.path, scores, reading)
            _parts.save(answers.assign(id=file.ids(data)), draft, file)
            return _output.describe(data), how

        facts, how = folder.map(write)[0]
    return facts | {"rows": folder.n_rows}, how


def _answer(
    model: Any, remembered: dict[str, Any], path: Path, scores: bool, reading: dict[str, Any]
) -> tuple[Any, Any, str]:
    """One file's data, its answers, and a few words on what they rest on."""
    from .. import review
    from ..base import Task

    task = Task(method_of(model).task)
    voted = _inputs.has_votes(reading)
    choosing = task.ambiguous and bool(voted or reading["labels"] or reading["label_columns"])
    weighing = choosing and task is Task.VOTES and not reading["label_columns"]
    if task is Task.VOTES and choosing and not weighing:
        raise ValueError("A model of votes takes --votes, --vote-columns or --labels.")
    if voted or task is Task.VOTES:
        task = Task.VOTES if choosing else Task.PARTIAL
    elif choosing and _inputs.may_be_table(path) and not reading["taxonomy"]:
        # Read as label sets, a blank cell stays unknown, and can stand for any label of the model.
        task = Task.MIML if task.bags else Task.MULTILABEL
    data, X = _read_new_rows(path, model, remembered, reading | {"task": task})
    given = data.votes if weighing else data.label_frame if choosing else None
    if choosing and reading["taxonomy"] and not weighing and data.unlabelled is not None:
        given = data.label_frame.astype(float)
        given.loc[data.unlabelled] = float("nan")  # any label of the model, not just of this file
    answers = review.answers(
        model,
        X,
        given,
        ids=data.ids,
        separator=reading["label_separator"] or remembered.get("label_separator") or "|",
        scores=scores,
    )
    return data, answers, " with their votes" if weighing else " among their candidates" * choosing


def _read_new_rows(
    path: Path, model: Any, remembered: dict[str, Any], reading: dict[str, Any]
) -> tuple[Any, Any]:
    """The file as a data set, and its features in the form that the model was fitted on."""
    from ..datasets import TableEncoder

    first = model[0] if hasattr(model, "steps") else model
    named = hasattr(first, "feature_names_in_")
    numbered = [f"x{number + 1}" for number in range(first.n_features_in_)]  # as `load` has them
    like: Any = remembered.get("features") or numbered
    if named:
        like = first if isinstance(first, TableEncoder) else list(first.feature_names_in_)
    options = reading | {name: reading[name] or remembered.get(name) for name in _REMEMBERED}
    if path.suffix.lower() != ".xlsx" and not any(reading[name] for name in _NUMBER_MARKS):
        options |= {name: remembered.get(name) for name in _NUMBER_MARKS}
    if not _inputs.may_be_table(path):
        options = reading
    elif like == numbered and not named:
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
