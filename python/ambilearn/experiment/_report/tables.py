"""A comparison laid out as papers print it, for every kind of output."""

import math

import pandas as pd

from .._result import CASE, Comparison
from .._run.fold import LOWER_IS_BETTER
from .text import Table

_MARKS = {"win": "•", "loss": "◦"}


def mean_and_spread(mean: float, spread: float) -> str:
    return f"{mean:.3f}" if math.isnan(spread) else f"{mean:.3f} ± {spread:.3f}"


def tables(result: Comparison) -> dict[str, Table]:
    """The scores, and where there are any the counts and the failures, by their headings."""
    found = {"Scores": _scores(result)}
    if (result.tests["result"] != "untested").any():
        found["Win, tie, loss"] = _counts(result)
    if len(result.failures):
        found["Failures"] = _failures(result)
    return found


def summary_with_tests(result: Comparison) -> pd.DataFrame:
    keys = [*CASE, "method"]
    errors = result.failures.drop_duplicates(keys)[[*keys, "error"]]
    merged = result.summary.merge(result.tests, how="left").merge(errors, how="left")
    merged.insert(len(keys), "measure", result.measure)
    return merged


def _scores(result: Comparison) -> Table:
    summary = summary_with_tests(result)
    keys = CASE if (summary["setting"] != "").any() else CASE[:1]
    lower = result.measure in LOWER_IS_BETTER
    header = [*["data set", "setting"][: len(keys)], *summary["method"].unique()]
    rows, bold = [], set()
    for row, (case, group) in enumerate(summary.groupby(keys, sort=False)):
        rows.append([*map(str, case), *(_cell(entry) for _, entry in group.iterrows())])
        best = group["mean"].min() if lower else group["mean"].max()
        bold |= {(row, n) for n, mean in enumerate(group["mean"], len(keys)) if mean == best}
    caption = f"{result.measure}, mean ± standard deviation over folds"
    caption += f"; {'lower' if lower else 'higher'} is better."
    if (result.tests["result"] != "untested").any():
        caption += (
            f" • / ◦: {result.reference} is better / worse by the paired t-test at {result.alpha};"
            " doubled if the test corrected for overlapping folds agrees."
        )
    if result.measure == "candidate_coverage" and "constant_coverage" in result.scores:
        header.append("constant prediction")
        constants = result.scores.groupby(keys, sort=False)["constant_coverage"].mean()
        for cells, constant in zip(rows, constants, strict=True):
            cells.append(f"{constant:.3f}")
    return Table(caption, header, rows, len(keys), bold)


def _cell(entry: pd.Series) -> str:
    if pd.isna(entry["mean"]):
        return "n/a" if pd.isna(entry["error"]) else "failed"
    marks = _MARKS.get(entry["result"], "") + _MARKS.get(entry["corrected_result"], "")
    return f"{mean_and_spread(entry['mean'], entry['std'])} {marks}".rstrip()


def _counts(result: Comparison) -> Table:
    rows = [
        [str(method), "/".join(map(str, counts.iloc[:3])), "/".join(map(str, counts.iloc[3:]))]
        for method, counts in result.win_tie_loss.iterrows()
    ]
    caption = f"Win/tie/loss of {result.reference} against each method, at {result.alpha}."
    return Table(caption, ["against", "paired t-test", "corrected t-test"], rows)


def _failures(result: Comparison) -> Table:
    counts = result.failures.groupby([*CASE, "method", "error"], sort=False).size().reset_index()
    rows = [
        [f"{dataset} {setting}".strip(), method, error, str(count)]
        for dataset, setting, method, error, count in counts.itertuples(index=False)
    ]
    return Table("Folds that failed.", ["data set", "method", "error", "folds"], rows, 3)
