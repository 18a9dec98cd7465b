"""`ambilearn evaluate`."""

import warnings
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import ambilearn

from . import _inputs, _methods, _options, _output, _reading, _scores
from ._options import MethodOptions

if TYPE_CHECKING:
    from ..datasets import Dataset

_OF_TRAINING_ALONE = (
    "features", "ignore", "categorical", "group", "votes", "text", "image", "embedding"
)  # fmt: skip
_DEMO = "scikit-learn's digits with generated candidates (p = 0.7, r = 3)"


@click.command(cls=_reading.DataCommand)
@click.argument("path", metavar="[DATA]", type=_options.INPUT, required=False)
@_options.method
@_options.tune
@_options.folds
@click.option("--test", type=_options.INPUT, help="Fit on all of DATA, and score on this file.")
@_options.scoring
@_options.per_class
@_options.as_json
@_reading.options()
def evaluate(
    path: Path | None,
    how: MethodOptions,
    tune: bool,
    folds: int | str,
    test: Path | None,
    scoring: list[str],
    per_class: bool,
    as_json: bool,
    **reading: Any,
) -> None:
    """Measure how well a method predicts rows it has not seen.

    With no DATA, it runs on scikit-learn's digits with generated candidates.

    \b
    Examples:
      ambilearn evaluate
      ambilearn evaluate lost.mat --method ipal --set n_neighbors=5
      ambilearn evaluate lost.mat --method sure --tune
      ambilearn evaluate birds.csv --labels species --id ring --group recording
    """
    if path is None and (test or any(reading.values())):
        raise click.UsageError("Options for reading data need a DATA file.")
    if test and folds != "auto":
        raise click.UsageError("Give either --test or --folds.")
    params, task = _inputs.method_params(how), _methods.implied_task(how.method)
    data = _digits(how.seed) if path is None else _inputs.read(path, reading, task)
    if test:
        data.test = _read_test(test, reading, data)
    job = ambilearn.Workflow(data, how.method, how.seed, params=params, tune=tune, verbose=True)
    with _inputs.running(how.scheduler, path, how.method):
        cv = _options.as_cv(folds, how.seed)
        scores = job.evaluate(cv=cv, scoring=scoring + ["per_class"] * per_class)

    protocol, chosen = _protocol(data, folds, len(scores), how.seed), scores.attrs.get("tuned", [])
    scores, classes = _scores.split_classes(scores)
    if as_json:
        spreads = scores.std().fillna(0)  # a single split has none
        metrics = {
            measure: {"mean": values.mean(), "std": spreads[str(measure)], "folds": values}
            for measure, values in scores.items()
        }
        name = _methods.name_of(job.estimator, how.method)
        about = {"data": path or "digits", "method": name, "protocol": protocol, "metrics": metrics}
        found = {"per_class": classes if len(classes) else None, "tuned": chosen if tune else None}
        _output.show_json(about | _output.describe(data), found)
        return
    _output.show_data(path or _DEMO, data)
    _scores.show_measures(scores, f"{type(job.estimator).__name__}, {protocol}")
    if chosen:
        rows = [[str(fold), *map(str, values.values())] for fold, values in enumerate(chosen)]
        _output.show_table("Chosen inside each training fold:", ["fold", *chosen[0]], rows)
    _scores.show_classes(classes)


def _read_test(path: Path, reading: dict[str, Any], data: "Dataset") -> "Dataset":
    """A test file's own column `truth` comes before a file of true labels, joined by id."""
    options = reading | dict.fromkeys(_OF_TRAINING_ALONE) | {"task": data.task}
    if not (isinstance(reading["truth"], str) and Path(reading["truth"]).is_file()):
        return _read_labelled(path, options, data)
    with suppress(ValueError):
        return _read_labelled(path, options | {"truth": "truth"}, data)
    test = _read_labelled(path, options, data)
    if shared := set(data.row_ids) & set(test.row_ids):
        warnings.warn(
            f"{len(shared)} ids of {path.name} are also ids of training rows, and --truth gives "
            "both the same label. If they are other rows, give the test file a column 'truth'.",
            stacklevel=1,
        )
    return test


def _read_labelled(path: Path, options: dict[str, Any], data: "Dataset") -> "Dataset":
    """A test file has the training file's columns, but it may have only the truth for labels."""
    try:
        test: Dataset = _inputs.read(path, options, like=data)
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

    digits = load_digits()
    Y = ambilearn.datasets.make_candidates(digits.target, p=0.7, r=3, random_state=seed)
    facts = {"y_true": digits.target, "feature_names": digits.feature_names}
    return ambilearn.datasets.Dataset(digits.data, Y.to_numpy(), **facts)


def _protocol(data: "Dataset", folds: int | str, count: int, seed: int) -> str:
    if folds in ("auto", "stored") and data.test is not None:
        return f"scored on a test part of {data.test.n_rows}"
    if folds == "stored":
        return f"{count} stored folds"
    kind = "stratified" if str(folds).startswith("stratified") else "shuffled"
    return f"{count} {kind} folds{'' if data.groups is None else ' of whole groups'}, seed {seed}"
