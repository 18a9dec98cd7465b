"""`ambilearn evaluate`."""

import warnings
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from . import _inputs, _methods, _options, _output, _reading, _scores
from ._cluster import cluster
from ._options import Choice

if TYPE_CHECKING:
    from ..datasets import Dataset

_OF_TRAINING_ALONE = (
    "features", "ignore", "categorical", "group", "votes", "text", "image", "embedding"
)  # fmt: skip
_DEMO = "scikit-learn's digits with generated candidates (p = 0.7, r = 3)"


@click.command(cls=_reading.DataCommand)
@click.argument("path", metavar="[DATA]", type=_options.INPUT, required=False)
@_options.choice("plsrd, lift, mimlsvm, subcod or autovote, by the task")
@_options.tune
@_options.folds
@click.option("--test", type=_options.INPUT, help="Fit on all of DATA, and score on this file.")
@_options.scoring
@_options.per_class
@_options.as_json
@_reading.options()
def evaluate(
    path: Path | None,
    choice: Choice,
    tune: bool,
    folds: int | str,
    test: Path | None,
    scoring: list[str],
    per_class: bool,
    as_json: bool,
    **reading: Any,
) -> None:
    """Measure how well a method predicts rows it has not seen.

    With no DATA, it runs PL-SRD on scikit-learn's digits with generated candidates.

    \b
    Examples:
      ambilearn evaluate
      ambilearn evaluate lost.mat --method ipal --set n_neighbors=5
      ambilearn evaluate lost.mat --method sure --tune
      ambilearn evaluate birds.csv --labels species --id ring --group recording
    """
    from .. import experiment

    method, seed = choice.method, choice.seed
    if path is None and (test or any(reading.values())):
        raise click.UsageError("Options for reading data need a DATA file.")
    if test and folds != "auto":
        raise click.UsageError("Give either --test or --folds.")
    task = _methods.implied_task(method)
    data = _digits(seed) if path is None else _inputs.read(path, reading, task)
    if test:
        data.test = _read_test(test, reading, data)
    name, model = _methods.make_model(method or _methods.paper_method(data), data, choice)
    scoring = scoring + ["per_class"] * per_class
    with cluster(choice.scheduler, [model], own_tasks=True):
        cv = _options.as_cv(folds, seed)
        run = _methods.tuned(name, {name: model}, data.task, choice) if tune else model
        scores = experiment.evaluate(
            run, data, cv=cv, random_state=seed, scoring=scoring, verbose=True
        )

    protocol = _protocol(data, folds, len(scores), seed)
    chosen = scores.attrs.get("tuned", [])
    scores, classes = _scores.split_classes(scores)
    of_fit = _methods.find(_methods.method_of_fit(data, choice), data.task)
    other = None if path is None or of_fit is type(model) else of_fit.__name__.lower()
    if as_json:
        spreads = scores.std().fillna(0)  # a single split has none
        metrics = {
            measure: {"mean": values.mean(), "std": spreads[str(measure)], "folds": values}
            for measure, values in scores.items()
        }
        about = {"data": str(path or "digits"), "method": name, "protocol": protocol}
        rest = {"metrics": metrics, "fit_method": other or name}
        rest |= {"per_class": classes.to_dict("records")} if len(classes) else {}
        rest |= {"tuned": chosen} if tune else {}
        _output.show_json(about | _output.describe(data) | rest)
        return
    _output.show_data(path or _DEMO, data)
    _scores.show_measures(scores, f"{type(model).__name__}, {protocol}")
    if chosen:
        rows = [[str(fold), *map(str, values.values())] for fold, values in enumerate(chosen)]
        _output.show_table("Chosen inside each training fold:", ["fold", *chosen[0]], rows)
    _scores.show_classes(classes)
    if other:
        _output.show()
        _output.show(f"'fit' would use {other}, not {name}. To measure that, add --method auto.")


def _read_test(path: Path, reading: dict[str, Any], data: "Dataset") -> "Dataset":
    """A test file's own column `truth` comes before a file of true labels, joined by id."""
    options = reading | dict.fromkeys(_OF_TRAINING_ALONE) | {"task": data.task}
    if not (isinstance(reading["truth"], str) and Path(reading["truth"]).is_file()):
        return _read_labelled(path, options, data)
    with suppress(ValueError):
        return _read_labelled(path, options | {"truth": "truth"}, data)
    test = _read_labelled(path, options, data)
    if shared := set(_inputs.row_ids(data)) & set(_inputs.row_ids(test)):
        warnings.warn(
            f"{len(shared)} ids of {path.name} are also ids of training rows, and --truth gives "
            "both the same label. If they are other rows, give the test file a column 'truth'.",
            stacklevel=1,
        )
    return test


def _read_labelled(path: Path, options: dict[str, Any], data: "Dataset") -> "Dataset":
    """A test file has the training file's columns, but it may have only the truth for labels."""
    try:
        return _inputs.read(path, options, like=data)
    except ValueError as error:
        bare = dict.fromkeys(["labels", "label_columns", "vote_columns"])
        try:
            test = _inputs.read(path, options | bare, like=data)
        except ValueError:
            raise error from None
        if test.y_true is None:
            raise
        reason = _output.worded(error)
        warnings.warn(f"Only the true labels of {path.name} are used. {reason}", stacklevel=1)
        return test


def _digits(seed: int) -> "Dataset":
    from sklearn.datasets import load_digits

    from ..datasets import Dataset, make_candidates

    digits = load_digits()
    Y = make_candidates(digits.target, p=0.7, r=3, random_state=seed).to_numpy()
    return Dataset(digits.data, Y, y_true=digits.target, feature_names=digits.feature_names)


def _protocol(data: "Dataset", folds: int | str, count: int, seed: int) -> str:
    if folds in ("auto", "stored") and data.test is not None:
        return f"scored on a test part of {len(data.test.Y)}"
    if folds == "stored":
        return f"{count} stored folds"
    kind = "stratified" if str(folds).startswith("stratified") else "shuffled"
    return f"{count} {kind} folds{'' if data.groups is None else ' of whole groups'}, seed {seed}"
