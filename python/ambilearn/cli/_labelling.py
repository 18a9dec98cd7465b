"""`ambilearn disambiguate` and `ambilearn complete`: better labels for the rows of one file."""

from pathlib import Path
from typing import Any

import click

from . import _inputs, _options, _output, _reading
from ._options import Choice

_SHOWN_ROWS = 10


@click.command(cls=_reading.DataCommand)
@click.argument("path", metavar="DATA", type=_options.INPUT)
@_options.output("FILE.csv", "Gets each row's id, label, confidence and runner_up.")
@_options.choice("autopl")
@_options.as_json
@_reading.options(without=("bag",))
def disambiguate(path: Path, output: Path, choice: Choice, as_json: bool, **reading: Any) -> None:
    """Say which candidate label is true, and how surely.

    \b
    Example:
      ambilearn disambiguate birds.csv --labels species --id ring -o answers.csv
    """
    import numpy as np

    from .._registry import method_name, methods
    from ..experiment._answers import disambiguation

    _inputs.refuse_overwriting(output, path)
    method = method_name(choice.method or "autopl")
    if methods()[method].task != "partial":
        raise ValueError(f"{method} is not a partial-label method; see 'ambilearn methods'.")
    data = _inputs.read(path, reading, method)
    name, model, _ = _inputs.fit_all_rows(method, data, choice)
    answers = disambiguation(model, data.Y == 1)
    answers.insert(0, "id", _output.row_ids(data))
    _output.write_csv(answers, output)

    ambiguous = answers[data.Y.sum(axis=1) > 1]
    doubtful = ambiguous.sort_values("confidence", kind="stable").head(_SHOWN_ROWS)
    result = {"method": name, "output": str(output), "ambiguous_rows": len(ambiguous)}
    if data.y_true is not None:
        truth = np.asarray(data.label_names)[data.y_true]
        result["disambiguation_accuracy"] = (answers["label"] == truth).mean()
    if as_json:
        checks = {"check_first": doubtful.to_dict("records")}
        _output.show_json(_output.describe(data) | result | checks)
        return
    _output.show_data(path, data)
    _output.show(
        f"{type(model).__name__} chose for {len(ambiguous)} ambiguous rows. Wrote {output}."
    )
    if "disambiguation_accuracy" in result:
        _output.show(f"{result['disambiguation_accuracy']:.1%} of the true labels were recovered.")
    _output.show_rows("The least certain rows; check these first:", doubtful)


@click.command(cls=_reading.DataCommand)
@click.argument("path", metavar="DATA", type=_options.INPUT)
@_options.output("FILE.csv", "Gets id, label and score, likeliest first.")
@_options.choice("emc")
@click.option("--top", type=click.IntRange(1), metavar="N", help="Keep only the N likeliest.")
@_options.as_json
@_reading.options(without=("bag", "truth"))
def complete(
    path: Path, output: Path, choice: Choice, top: int | None, as_json: bool, **reading: Any
) -> None:
    """Suggest the labels that multi-label rows are missing.

    \b
    Example:
      ambilearn complete photos.csv --labels tags --id file -o suggestions.csv
    """
    from .._registry import method_name, methods

    _inputs.refuse_overwriting(output, path)
    method = method_name(choice.method or "emc")
    if not hasattr(methods()[method], "complete"):
        raise ValueError(f"{method} does not complete labels. Use emc.")
    data = _inputs.read(path, reading, method)
    name, model, fitted = _inputs.fit_all_rows(method, data, choice)
    rows = data.X if fitted is model else fitted[0].transform(data.X)
    suggestions = model.complete(rows, data.label_frame, top=top)
    suggestions.insert(0, "id", _output.row_ids(data)[suggestions["row"]])
    suggestions = suggestions[["id", "label", "score"]].astype({"score": float})
    _output.write_csv(suggestions, output)

    if as_json:
        result = {"method": name, "output": str(output), "suggestions": len(suggestions)}
        _output.show_json(_output.describe(data) | result)
        return
    _output.show_data(path, data)
    _output.show(f"{type(model).__name__} made {len(suggestions)} suggestions. Wrote {output}.")
    _output.show_rows("The likeliest missing labels:", suggestions.head(_SHOWN_ROWS))
