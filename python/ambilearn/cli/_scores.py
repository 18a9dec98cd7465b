"""The measures of folds, as tables."""

from typing import TYPE_CHECKING

import ambilearn

from . import _output

if TYPE_CHECKING:
    import pandas as pd


def show_classes(classes: "pd.DataFrame", title: str = "Each label") -> None:
    about = "the mean over the folds where it is defined; support is the sum."
    _output.show_rows(f"{title}: {about}", classes)


def show_measures(scores: "pd.DataFrame", caption: str) -> None:
    several, rows = len(scores) > 1, []
    for name, values in scores.items():
        lower = name in ambilearn.metrics.LOWER_IS_BETTER
        spread = f" ± {values.std():.3f}" if values.count() > 1 else ""
        rows.append([name, f"{values.mean():.3f}{spread}" + " (lower is better)" * lower])
    _output.show_table(caption, ["measure", "mean ± std" if several else "value"], rows)
    if "constant_coverage" in scores:
        _output.show()
        _output.show("candidate_coverage is the share of predictions among the row's candidates;")
        _output.show("constant_coverage is the same for always predicting the commonest candidate.")
        if "accuracy" not in scores:
            _output.show("With true labels (--truth), the share that is right could be measured.")
