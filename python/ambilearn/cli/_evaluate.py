"""`ambilearn evaluate`."""

from pathlib import Path
from typing import Any

import click

import ambilearn

from . import _inputs, _methods, _options, _output, _reading, _scores
from ._options import MethodOptions

_DEMO = "scikit-learn's digits with generated candidates (p = 0.7, r = 3)"


@click.command(cls=_reading.DataCommand)
@click.argument("path", metavar="[DATA]", type=_options.INPUT, required=False)
@_options.method
@_options.tune
@_options.folds
@click.option("--test", type=_options.INPUT, help="Fit on all of DATA, and score on this file.")
@_options.scoring
@_options.per_class
def evaluate(
    path: Path | None,
    how: MethodOptions,
    tune: bool,
    folds: int | str,
    test: Path | None,
    scoring: list[str],
    per_class: bool,
    as_json: bool,
    reading: dict[str, Any],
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
    with _inputs.workflow(path, reading, how, tune=tune) as job:
        data = job.data.sample
        if test:
            _inputs.refuse_model_file(test)
            data.test = ambilearn.workflow.load_test(test, data, **reading)
        cv = _options.as_cv(folds, how.seed)
        scores = job.evaluate(cv=cv, scoring=scoring + ["per_class"] * per_class)
    protocol, chosen = _protocol(data, folds, len(scores), how.seed), scores.attrs.get("tuned", [])
    scores, classes = ambilearn.experiment.split_per_class(scores)
    if as_json:
        spreads = scores.std().fillna(0)  # a single split has none
        metrics = {
            measure: {"mean": values.mean(), "std": spreads[str(measure)], "folds": values}
            for measure, values in scores.items()
        }
        name = _methods.name_of(job.estimator, how.method)
        about = {"data": path or "digits", "method": name, "protocol": protocol, "metrics": metrics}
        found = {"per_class": classes if len(classes) else None, "tuned": chosen if tune else None}
        _output.show_json(about | _output.describe(data), **found)
        return
    _output.show_data(path or _DEMO, data)
    _scores.show_measures(scores, f"{type(job.estimator).__name__}, {protocol}")
    if chosen:
        rows = [[str(fold), *map(str, values.values())] for fold, values in enumerate(chosen)]
        _output.show_table("Chosen inside each training fold:", ["fold", *chosen[0]], rows)
    _scores.show_classes(classes)


def _protocol(data: "ambilearn.datasets.Dataset", folds: int | str, count: int, seed: int) -> str:
    if folds in ("auto", "stored") and data.test is not None:
        return f"scored on a test part of {data.test.n_rows}"
    if folds == "stored":
        return f"{count} stored folds"
    kind = "stratified" if str(folds).startswith("stratified") else "shuffled"
    return f"{count} {kind} folds{'' if data.groups is None else ' of whole groups'}, seed {seed}"
