"""`--verified`: answers from review sheets, and the audit that a random sheet allows.

Answers from sheets of chosen rows go into the fit. Those from random sheets are held back, so that
they can judge it. But if the method can be corrected by a random sample, only the last random sheet
is held back. docs/review.md gives the reasons.
"""

import inspect
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from . import _options, _output
from ._joining import join

if TYPE_CHECKING:
    import pandas as pd

    from ..datasets import Dataset
    from ..review import Audit, Sheet

option = click.option(
    "--verified",
    "sheets",
    type=_options.INPUT,
    multiple=True,
    metavar="SHEET",
    help="A sheet from 'review', with your answers; repeatable.",
)


@dataclass(frozen=True)
class Verified:
    labels: Any  # for each row, its verified label or None
    sample: Any  # the rows of the audit
    correcting: Any  # the rows of earlier random sheets

    @property
    def known(self) -> Any:
        import pandas as pd

        return pd.notna(self.labels)

    @property
    def chosen(self) -> Any:
        """`labels` without those of the audit."""
        labels = self.labels.copy()
        labels[self.sample] = None
        return labels

    def for_fit(self, *, audit: bool = False) -> dict[str, Any]:
        """The arguments of `fit_all_rows`, with or without the answers of the audit."""
        if audit:
            return {"verified": self.labels, "at_random": [*self.correcting, *self.sample]}
        return {"verified": self.chosen, "at_random": self.correcting}


def read(
    paths: Sequence[Path], data: "Dataset", method: Any, *, promising: bool = False
) -> Verified:
    """If `promising`, a random sheet that cannot serve for an audit is refused."""
    import numpy as np

    from ..review import read_sheet

    if paths and data.task.label_sets:
        raise ValueError(
            f"--verified gives a row one label, but this is {data.task} data. If just one of the "
            f"labels is true, add --task {'mipl' if data.task.bags else 'partial'}."
        )
    labels = np.full(len(data.Y), None, dtype=object)
    joined = [join(path, read_sheet(path), data, labels) for path in paths]
    chosen, drawn = set(), []
    for path, sheet, own, corrected in joined:
        answered = [row for row, one in zip(own, sheet.answers, strict=True) if one is not None]
        if not answered:
            warnings.warn(f"{path} has no answer in its column 'verified'.", stacklevel=1)
        elif not sheet.random:
            chosen.update(answered)
        elif reason := _why_biased(path, sheet, corrected, len(data.Y)):
            _no_audit(reason, promising)
            chosen.update(answered)
        else:
            drawn.append((path, sheet.left_out, answered))
    samples: list[list[int]] = []
    for path, left_out, answered in drawn:
        if left_out > len(chosen):
            _no_audit(
                f"{path} was drawn from the rows that were left after {left_out} had been "
                "verified, so it says nothing of those. Give their sheets with --verified too.",
                promising,
            )
        else:  # the fit sees the chosen rows, so they leave the sample as they leave the rest
            samples.append([row for row in answered if row not in chosen])
    sample = dict.fromkeys(row for rows in samples for row in rows)
    corrects = samples and "verified_at_random" in inspect.signature(method.fit).parameters
    held = dict.fromkeys(samples[-1]) if corrects else sample
    correcting = [row for row in sample if row not in held]
    return Verified(labels, np.array(list(held), np.intp), np.array(correcting, np.intp))


def _why_biased(path: Path, sheet: "Sheet", corrected: bool, n_rows: int) -> str | None:
    """Why a random sheet's answers cannot stand for the data's rows."""
    blank = [answer is None for answer in sheet.answers]
    if blank != sorted(blank):
        return (
            f"{path} is blank in row {sheet.lines[blank.index(True)]} but has later answers. "
            "Skipping the hard rows would flatter an audit, so answer them in order."
        )
    if sheet.n_rows is not None and sheet.n_rows < n_rows:
        return (
            f"{path} was drawn from {sheet.n_rows} rows, but the data has {n_rows}, so it says "
            "nothing of the others. Draw a new sample with 'ambilearn review --random'."
        )
    if corrected:
        return (
            f"The answers of {path} seem to be in the data's labels now, so the fit would see "
            "them. Give the labels that the sheet was made with, or draw a new sample."
        )
    return None


def _no_audit(reason: str, promising: bool) -> None:
    if promising:
        raise ValueError(reason)
    warnings.warn(f"{reason} Its answers are used, but not for an audit.", stacklevel=1)


def check_promise(verified: Verified, precision: float) -> None:
    from ..review import Audit

    needed, count = Audit.rows_needed(precision), len(verified.sample)
    if count < needed:
        given = f"there are only {count}" if count else "no random sheet is given"
        given += " in the last random sheet" if len(verified.correcting) else ""
        raise ValueError(
            f"--accept {precision:g} needs at least {needed} verified random rows, but {given}. "
            "Draw them with 'ambilearn review --random', and pass the sheet with --verified."
        )


def confidences(method: Any) -> "pd.DataFrame":
    """The fit's confidences, in which the label that was answered wins any tie."""
    import numpy as np
    import pandas as pd

    values = np.array(method.label_distributions_, dtype=np.float64)
    answered = pd.Index(method.classes_).get_indexer(pd.Index(method.transduction_))
    values[np.arange(len(values)), answered] = np.nextafter(values.max(axis=1), 2)
    return pd.DataFrame(values, columns=method.classes_)


def audit(method: Any, verified: Verified) -> "Audit":
    """`method` must have been fitted without the answers of the audit."""
    from .. import review

    return review.audit(confidences(method).iloc[verified.sample], verified.labels[verified.sample])


def describe(result: "Audit") -> dict[str, Any]:
    return {"rows": result.n_rows, "accuracy": result.accuracy, "interval": result.interval}


def show(result: "Audit") -> None:
    low, high = result.interval
    _output.show(
        f"Audit of {result.n_rows} random rows: {result.accuracy:.1%} of the labels are right "
        f"(95% interval {low:.1%} to {high:.1%})."
    )
