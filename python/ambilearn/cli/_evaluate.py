"""`ambilearn evaluate`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from . import _inputs, _options, _output, _reading
from ._options import Choice

if TYPE_CHECKING:
    from ..datasets import Dataset

_DEMO = "scikit-learn's digits with generated candidates (p = 0.7, r = 3)"


@click.command(cls=_reading.DataCommand)
@click.argument("path", metavar="[DATA]", type=_options.INPUT, required=False)
@_options.choice("plsrd, lift, mimlsvm or subcod, by the task")
@_options.folds
@click.option("--test", type=_options.INPUT, help="Fit on all of DATA, and score on this file.")
@_options.as_json
@_reading.options()
def evaluate(
    path: Path | None,
    choice: Choice,
    folds: int | str,
    test: Path | None,
    as_json: bool,
    **reading: Any,
) -> None:
    """Measure how well a method predicts rows it has not seen.

    With no DATA, it runs PL-SRD on scikit-learn's digits with generated candidates.

    \b
    Examples:
      ambilearn evaluate
      ambilearn evaluate lost.mat --method ipal --set n_neighbors=5
      ambilearn evaluate birds.csv --labels species --id ring --group recording
    """
    from .. import experiment

    method, seed = choice.method, choice.seed
    if path is None and (test or any(reading.values())):
        raise click.UsageError("Options for reading data need a DATA file.")
    if test and folds != "auto":
        raise click.UsageError("Give either --test or --folds.")
    data = _digits(seed) if path is None else _inputs.read(path, reading, method)
    if test:
        columns = dict.fromkeys(["features", "ignore", "categorical", "group"])
        data.test = _inputs.read(test, reading | columns | {"task": data.task}, like=data)
    name, model = _inputs.make_model(method, data, choice)
    with _inputs.cluster(choice.scheduler, model):
        scores = experiment.evaluate(model, data, cv=folds, random_state=seed, verbose=True)

    protocol = _protocol(data, folds, len(scores), seed)
    if as_json:
        spreads = scores.std().fillna(0)  # a single split has none
        metrics = {
            measure: {"mean": values.mean(), "std": spreads[str(measure)], "folds": values}
            for measure, values in scores.items()
        }
        about = {"data": str(path or "digits"), "method": name, "protocol": protocol}
        _output.show_json(about | _output.describe(data) | {"metrics": metrics})
    else:
        _output.show_data(path or _DEMO, data)
        _show_scores(scores, f"{type(model).__name__}, {protocol}")


def _digits(seed: int) -> "Dataset":
    from sklearn.datasets import load_digits

    from ..datasets import Dataset, make_candidates

    digits = load_digits()
    Y = make_candidates(digits.target, p=0.7, r=3, random_state=seed).to_numpy()
    return Dataset(digits.data, Y, y_true=digits.target, feature_names=digits.feature_names)


def _protocol(data: "Dataset", folds: int | str, count: int, seed: int) -> str:
    if isinstance(folds, str) and data.test is not None:
        return f"scored on a test part of {len(data.test.Y)}"
    if folds == "stored":
        return f"{count} stored folds"
    return f"{count} shuffled folds{'' if data.groups is None else ' of whole groups'}, seed {seed}"


def _show_scores(scores: Any, caption: str) -> None:
    from ..experiment._report.tables import mean_and_spread

    rows = [[name, mean_and_spread(values.mean(), values.std())] for name, values in scores.items()]
    header = ["measure", "mean ± std" if len(scores) > 1 else "value"]
    _output.show_table(caption, header, rows)
    if "constant_coverage" in scores:
        click.echo(
            "\ncandidate_coverage is the share of predictions among the row's candidates;\n"
            "constant_coverage is the same for always predicting the commonest candidate."
        )
        if "accuracy" not in scores:
            click.echo("With true labels (--truth), the share that is right could be measured.")
