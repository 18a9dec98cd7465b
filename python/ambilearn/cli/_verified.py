"""`--verified`: answers from review sheets, and the audit that a random sheet allows.

Answers from sheets of chosen rows go into the fit. Those from random sheets are held back, so that
they can judge it. docs/review.md gives the reasons.
"""

import warnings
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from . import _inputs, _options, _output

if TYPE_CHECKING:
    import pandas as pd

    from ..datasets import Dataset
    from ..review import Audit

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


def read(paths: Sequence[Path], data: "Dataset", *, promising: bool = False) -> Verified:
    """If `promising`, a random sheet that cannot serve for an audit is refused."""
    import numpy as np

    from ..review import read_sheet

    if paths and data.task.label_sets:
        raise ValueError(f"--verified gives a row one label, but this is {data.task} data.")
    labels = np.full(len(data.Y), None, dtype=object)
    sheets = [(path, read_sheet(path)) for path in paths]
    rows_of = _matcher(_inputs.row_ids(data) if paths else [])
    rows = [_enter(path, sheet, data, rows_of, labels) for path, sheet in sheets]
    chosen, drawn = set(), []
    for (path, sheet), own in zip(sheets, rows, strict=True):
        answered = [row for row, one in zip(own, sheet.answers, strict=True) if one is not None]
        if not answered:
            warnings.warn(f"{path} has no answer in its column 'verified'.", stacklevel=1)
        elif not sheet.random:
            chosen.update(answered)
        elif answered != own[: len(answered)]:
            _no_audit(
                f"{path} is blank in row {sheet.lines[sheet.answers.index(None)]} but has later "
                "answers. Skipping the hard rows would flatter an audit, so answer them in order.",
                promising,
            )
            chosen.update(answered)
        else:
            drawn.append((path, sheet.left_out, answered))
    sample: dict[int, None] = {}
    for path, left_out, answered in drawn:
        if left_out > len(chosen):
            _no_audit(
                f"{path} was drawn from the rows that were left after {left_out} had been "
                "verified, so it says nothing of those. Give their sheets with --verified too.",
                promising,
            )
        else:  # the fit sees the chosen rows, so they leave the sample as they leave the rest
            sample |= dict.fromkeys(row for row in answered if row not in chosen)
    return Verified(labels, np.array(list(sample), dtype=np.intp))


def _no_audit(reason: str, promising: bool) -> None:
    if promising:
        raise ValueError(reason)
    warnings.warn(f"{reason} Its answers are used, but not for an audit.", stacklevel=1)


def _enter(path: Path, sheet: Any, data: "Dataset", rows_of: Any, labels: Any) -> list[int]:
    """Put the sheet's answers into `labels`, and return the row of each of its entries."""
    voted = (data.Y == 1).any(axis=0) | (data.task != "votes")
    classes = [name for name, known in zip(data.label_names, voted, strict=True) if known]
    place_of, rows = _matcher(classes), []
    for name, answer, line in zip(sheet.ids, sheet.answers, sheet.lines, strict=True):
        where = f"Row {line} of {path}"
        if (row := rows_of(name)) is None:
            raise ValueError(
                f"{where} has the id {name!r}, which is not the id of one row of the data. Give "
                "the file and the --id that the sheet was made with, or correct the id."
            )
        rows.append(row)
        if answer is None:
            continue
        if (place := place_of(answer)) is None:
            names = list(map(str, classes))
            close = get_close_matches(answer, names, n=1)
            hint = (
                f"Did you mean {close[0]!r}?"
                if close
                else f"Those are {_output.shorten(names, 10)}."
            )
            raise ValueError(
                f"{where} has the label {answer!r}, which is none of the classes. {hint} Write "
                "one class, or add a new one to that row's labels or votes in the data."
            )
        if labels[row] not in (None, classes[place]):
            raise ValueError(
                f"{where} says that {name!r} is {classes[place]!r}, but another answer says "
                f"{labels[row]!r}. Make the two agree."
            )
        labels[row] = classes[place]
    return rows


def _matcher(values: Iterable[Any]) -> Any:
    """A function from a sheet's text to the position of the one value that it can mean."""
    texts = list(map(str, values))
    loose = list(map(_as_a_spreadsheet_keeps, texts))
    exact, near = (
        {key: place for place, key in enumerate(keys) if counts[key] == 1}
        for keys, counts in ((texts, Counter(texts)), (loose, Counter(loose)))
    )
    return lambda text: exact.get(text, near.get(_as_a_spreadsheet_keeps(text)))


def _as_a_spreadsheet_keeps(text: str) -> str:
    """Without what a spreadsheet or a typist changes: case, spaces, and zeros before a number."""
    text = text.strip().removeprefix("'").casefold()
    digits = text.removesuffix(".0")
    return digits.lstrip("0") or "0" if digits.isdecimal() else text


def check_promise(verified: Verified, precision: float) -> None:
    from ..review import Audit

    needed, count = Audit.rows_needed(precision), len(verified.sample)
    if count < needed:
        given = f"there are only {count}" if count else "no random sheet is given"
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
    """`method` must have been fitted with the chosen answers alone."""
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
