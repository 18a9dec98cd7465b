"""`ambilearn disambiguate`: one label for each row."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from . import _inputs, _methods, _options, _output, _parts, _reading, _verified
from ._options import Choice

if TYPE_CHECKING:
    import pandas as pd

    from ..datasets import Dataset

_SHOWN_ROWS = 10


@click.command(cls=_reading.DataCommand)
@click.argument("path", metavar="DATA", type=_options.DATA)
@_options.output(
    "FILE.csv", "Gets each row's id, label, confidence, runner_up, doubt and suggestion."
)
@_verified.option
@click.option(
    "--accept",
    type=click.FloatRange(0, 1, min_open=True, max_open=True),
    metavar="RATE",
    help="With a random sheet, mark the rows that are right at this rate, such as 0.9.",
)
@click.option(
    "--report", type=_options.OUTPUT, metavar="FILE.html", help="Write a page of pictures."
)
@_options.choice("auto")
@_options.as_json
@_reading.options()
def disambiguate(
    path: Path,
    output: Path,
    sheets: tuple[Path, ...],
    accept: float | None,
    report: Path | None,
    choice: Choice,
    as_json: bool,
    **reading: Any,
) -> None:
    """Say which candidate or vote is true, and how surely.

    For a folder of Parquet parts, -o names a new folder of answers.

    \b
    Examples:
      ambilearn disambiguate birds.csv --labels species --id ring -o answers.csv
      ambilearn disambiguate items.csv --votes votes.csv --verified audit.csv --accept 0.9 -o a.csv
    """
    from .. import review

    _inputs.check_outputs()
    if path.is_dir():
        _parts.refuse(verified=sheets, accept=accept, report=report)
        _by_parts(path, output, choice, as_json, reading)
        return
    if report and report.suffix.lower() not in (".html", ".htm"):
        raise ValueError(f"The report is a web page, so {report} must end in .html.")
    data, name, method = prepare(path, reading, choice)
    verified = _verified.read(sheets, data, method, promising=accept is not None)
    if accept is not None:
        _verified.check_promise(verified, accept)
    fitted = _methods.fit_all_rows(
        name, method, data, choice, group=reading["group"], **verified.for_fit()
    )
    answers = _answers(method, data, verified)
    result: dict[str, Any] = {"method": name, "output": str(output)}
    result |= _counts(method, answers, data, verified)
    audit = _verified.audit(method, verified) if len(verified.sample) else None
    if audit:
        result["audit"] = _verified.describe(audit)
    if audit and accept is not None:
        passed = audit.accepted(_verified.confidences(method), accept)
        answers["accepted"] = passed | verified.known
        result["accepted_rows"] = int((passed & ~verified.known).sum())
    review.save(answers, output)
    if report:
        review.write_report(report, fitted.model, data, answers)

    doubtful = _to_check(answers, _is_ambiguous(data) & ~verified.known)
    files = " and ".join(map(str, filter(None, [output, report])))
    _show(path, data, method, result, doubtful, files, as_json, audit, accept)


def _by_parts(
    path: Path, output: Path, choice: Choice, as_json: bool, reading: dict[str, Any]
) -> None:
    with _parts.opened(path, choice.scheduler, output) as (folder, [draft]):
        fitted = _parts.fit(folder, reading, choice, "disambiguate", "partial")
        counts, rows = _parts.disambiguate(folder, fitted, draft, _answer_part)
    result = {"method": fitted.name, "output": str(output)} | counts
    doubtful = _to_check(rows, rows.pop("ambiguous"))
    _show(path, fitted.outline, fitted.method, result, doubtful, str(output), as_json)


def _answer_part(method: Any, data: "Dataset") -> tuple[Any, dict[str, Any], Any]:
    verified, ambiguous = _verified.read((), data, method), _is_ambiguous(data)
    answers = _answers(method, data, verified)
    doubtful = _to_check(answers.assign(ambiguous=ambiguous), ambiguous)
    return answers, _counts(method, answers, data, verified), doubtful


def _show(
    path: Path,
    data: "Dataset",
    method: Any,
    result: dict[str, Any],
    doubtful: "pd.DataFrame",
    files: str,
    as_json: bool,
    audit: Any = None,
    accept: float | None = None,
) -> None:
    sources = getattr(method, "sources_", None)
    if hasattr(method, "dependence_"):
        result["dependence"] = method.dependence_
    if as_json:
        result["check_first"] = doubtful.to_dict("records")
        result |= {} if sources is None else {"sources": sources.reset_index().to_dict("records")}
        _output.show_json(_output.describe(data) | result)
        return
    _output.show_data(path, data)
    _show_counts(type(method).__name__, result, files)
    if audit:
        _verified.show(audit)
    elif path.is_dir():  # which `review` does not take
        _output.show(
            "Confidences rank the rows; they are not rates of being right. For a rate, verify a "
            "random sample, add its labels as a column, and name that with --truth."
        )
    else:
        _output.show(
            "Confidences rank the rows; they are not rates of being right. For a rate, verify a "
            "random sample: 'ambilearn review --random'."
        )
    if "accepted_rows" in result:
        _show_promise(result["accepted_rows"], len(data.Y) - result["verified_rows"], accept)
    if sources is not None:
        _output.show_sources(sources, "Sources, with their estimated accuracy")
    _output.show_rows("The least certain rows; check these first:", doubtful)


def prepare(path: Path, reading: dict[str, Any], choice: Choice) -> tuple["Dataset", str, Any]:
    from ..base import Task

    spelling = choice.method or "auto"
    task = _methods.implied_task(spelling)
    if not (_methods.is_auto(spelling) or (task and Task(task).ambiguous)):
        raise ValueError(
            f"{spelling} is not a partial-label method; see 'ambilearn methods'. Derive your own "
            "from ambilearn.base.PartialLabelModel."
        )
    data = _inputs.read_either(path, reading, task, Task.PARTIAL, Task.MIPL)
    if data.task.label_sets:
        raise ValueError(f"In {data.task} data all labels apply, so there is none to choose.")
    if _methods.is_auto(spelling) and data.task.bags:  # even if each bag has one label
        spelling = _methods.find("auto", Task.MIPL).__name__
    return data, *_methods.make_model(spelling, data, choice)


def _answers(method: Any, data: "Dataset", verified: _verified.Verified) -> "pd.DataFrame":
    """The fit's answers, but a verified row has its verified label."""
    from ..review import answers

    table, known = answers(method, Y=data.label_frame, ids=data.ids), verified.known
    labels = verified.labels[known]
    certain = {
        "label": labels,
        "confidence": 1.0,
        "runner_up": "",
        "doubt": 0.0,
        "suggestion": labels,
    }
    for column in table.columns.intersection(list(certain)) if known.any() else ():
        table.loc[known, column] = certain[column]
    return table


def _counts(
    method: Any, answers: "pd.DataFrame", data: "Dataset", verified: _verified.Verified
) -> dict[str, Any]:
    import numpy as np
    import pandas as pd

    from ..review import overruled

    counts: dict[str, Any] = {
        "ambiguous_rows": int(_is_ambiguous(data).sum()),
        "verified_rows": int(verified.known.sum()),
    }
    if len(verified.correcting):
        counts["correcting_rows"] = len(verified.correcting)
    if data.votes is not None:
        totals = overruled(method, data)[~verified.known].sum()
        counts |= {f"overruled_{kind}_rows": int(total) for kind, total in totals.items()}
    if "doubt" in answers:
        counts["doubted_rows"] = int((answers["doubt"] > 0.5).sum())
    columns = pd.Index(data.label_names).get_indexer(pd.Index(answers["label"]))
    right = _inputs.true_labels(data)[np.arange(len(columns)), columns]
    if (scored := ~np.isnan(right)).any():
        counts |= {"disambiguation_accuracy": right[scored].mean(), "true_labels": scored.sum()}
        counts["verified_true_labels"] = (scored & verified.known).sum()
    return counts


def _is_ambiguous(data: "Dataset") -> Any:
    return data.Y.sum(axis=1) != 1  # a row with no vote sums to NaN


def _to_check(answers: "pd.DataFrame", undecided: Any) -> Any:
    """The rows that look wrongly labelled, up to half of the list, and then the least sure."""
    doubts = answers["doubt"] if "doubt" in answers else 0 * answers["confidence"]
    doubted = doubts[doubts > 0.5].nlargest(_SHOWN_ROWS // 2).index
    unsure = answers[undecided].nsmallest(_SHOWN_ROWS, "confidence")
    return answers.loc[doubted.append(unsure.index).unique()[:_SHOWN_ROWS]]


def _show_counts(method: str, result: dict[str, Any], files: str) -> None:
    _output.show(f"{method} chose for {result['ambiguous_rows']} ambiguous rows. Wrote {files}.")
    if result["verified_rows"]:
        _output.show(f"{result['verified_rows']} rows have their verified label.")
    if "correcting_rows" in result:
        _output.show(f"{result['correcting_rows']} of them, drawn at random, correct the others.")
    if "overruled_majority_rows" in result:
        _output.show(
            f"Answers that differ from the majority: {result['overruled_majority_rows']}. Of "
            f"those, {result['overruled_unanimous_rows']} overrule a unanimous vote."
        )
    if result.get("dependence"):
        _output.show("Some sources share their mistakes, so the plain count of votes weighs more.")
    if "doubted_rows" in result:
        count = result["doubted_rows"]
        rows = "1 row looks" if count == 1 else f"{count} rows look"
        _output.show(f"{rows} wrongly labelled, with a doubt above 0.5.")
    elif "overruled_majority_rows" in result:
        _output.show(f"{method} gives no doubt or suggestion column.")
    else:
        _output.show(
            f"{method} trusts the given labels, so there is no doubt or suggestion column."
        )
    if "disambiguation_accuracy" in result:
        share, count = result["disambiguation_accuracy"], result["true_labels"]
        _output.show(f"{share:.1%} of the true labels were recovered ({count} are known).")
        if given := result["verified_true_labels"]:
            _output.show(f"That counts {given} verified rows, so it does not measure the method.")


def _show_promise(accepted: int, unverified: int, rate: float | None) -> None:
    if accepted:
        _output.show(
            f"Accepted {accepted} of the {unverified} unverified rows. With 90% confidence, at "
            f"least {rate:g} of those are right."
        )
    else:
        _output.show(
            f"No unverified row is accepted: the surest rows of the audit do not prove {rate:g}. "
            "Verify the least sure rows and draw a new sample, or accept a lower rate."
        )
