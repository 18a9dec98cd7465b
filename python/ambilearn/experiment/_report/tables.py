"""A comparison laid out as papers print it, for every kind of output."""

import math

import pandas as pd

from .text import text_table

CASE = ["dataset", "setting"]
_MARKS = {"win": "•", "loss": "◦"}


def mean_and_spread(mean: float, spread: float) -> str:
    return f"{mean:.3f}" if math.isnan(spread) else f"{mean:.3f} ± {spread:.3f}"


def scores(summary: pd.DataFrame, lower: bool, reference: str, alpha: float) -> pd.DataFrame:
    """From the summary with its tests, and perhaps the `constant` prediction's coverage."""
    keys = CASE if (summary["setting"] != "").any() else CASE[:1]
    header = [*["data set", "setting"][: len(keys)], *summary["method"].unique()]
    rows, bold = [], []
    for row, (case, group) in enumerate(summary.groupby(keys, sort=False)):
        rows.append([*map(str, case), *(_cell(entry) for _, entry in group.iterrows())])
        rows[-1] += [f"{group['constant'].iloc[0]:.3f}"] if "constant" in summary else []
        best = group["mean"].min() if lower else group["mean"].max()
        bold += [(row, n) for n, mean in enumerate(group["mean"], len(keys)) if mean == best]
    caption = f"{summary['measure'].iloc[0]}, mean ± standard deviation over folds"
    caption += f"; {'lower' if lower else 'higher'} is better."
    if summary["p_value"].notna().any():
        caption += (
            f" • / ◦: {reference} is better / worse by the paired t-test at {alpha};"
            " doubled if the test corrected for overlapping folds agrees."
        )
    header += ["constant prediction"] * ("constant" in summary)
    table = text_table(caption, header, rows, len(keys))
    table.attrs["bold"] = bold
    return table


def _cell(entry: pd.Series) -> str:
    if pd.isna(entry["mean"]):
        return "n/a" if pd.isna(entry["error"]) else "failed"
    marks = _MARKS.get(entry["result"], "") + _MARKS.get(entry["corrected_result"], "")
    return f"{mean_and_spread(entry['mean'], entry['std'])} {marks}".rstrip()


def counts(win_tie_loss: pd.DataFrame, reference: str, alpha: float) -> pd.DataFrame:
    rows = [
        [str(method), "/".join(map(str, row.iloc[:3])), "/".join(map(str, row.iloc[3:]))]
        for method, row in win_tie_loss.iterrows()
    ]
    caption = f"Win/tie/loss of {reference} against each method, at {alpha}."
    return text_table(caption, ["against", "paired t-test", "corrected t-test"], rows)


def failures(failed: pd.DataFrame) -> pd.DataFrame:
    sizes = failed.groupby([*CASE, "method", "error"], sort=False).size().reset_index()
    rows = [
        [f"{dataset} {setting}".strip(), method, error, str(count)]
        for dataset, setting, method, error, count in sizes.itertuples(index=False)
    ]
    return text_table("Folds that failed.", ["data set", "method", "error", "folds"], rows, 3)


def p_values(tests: pd.DataFrame, reference: str) -> pd.DataFrame:
    rows = [
        [f"{test.dataset!s} {test.setting!s}", str(test.method), format(test.difference, "+.4f")]
        + [format(p_value, ".2g") for p_value in (test.p_value, test.corrected_p_value)]
        for test in tests.itertuples()
    ]
    header = ["data set", "against", "difference", "paired t-test", "corrected t-test"]
    caption = f"The mean of {reference} minus that of each method, with two-sided p-values."
    return text_table(caption, header, rows, 2)
