"""One label for each row, and what an audit says of those labels."""

import os
from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.pipeline import make_pipeline

from .. import review
from .._blocks.rows import draw
from .._labels.classes import ClassIndex
from .._labels.grades import Ordered, places
from .._utils.cached import cached_property
from .._utils.outputs import refuse_inputs
from .._utils.types import Indices, Mask
from ..base import Task
from ..datasets import Dataset
from ..review._report import write_findings
from ..review._rows import check_order, uncertainties
from ..votes import AutoVote
from ._auditing import class_shares, judge
from ._fitting import FitResult
from ._more_votes import MoreVotes
from ._rows import Data, excerpt, per_part, true_labels
from ._sources import SourceRecords, fit_to_votes
from ._tables import SHOWN_ROWS, AnswerTable
from ._verified import Verified
from ._wrong_labels import count_errors, likeliest_errors, most_doubted

_REPORTED_ROWS = 20_000


class DisambiguationResult(AnswerTable):
    """The result of `Workflow.disambiguate`.

    Its `answers` have the columns of `review.answers`, and a verified row has its verified label.
    After an audit, `confidence` is calibrated on it. With `accept`, the column `accepted` marks the
    verified rows and those that the audit promises.

    Attributes
    ----------
    audit : review.Audit, or None without a random sheet
        Its methods take ``review.confidences(result.method)``.
    shares : DataFrame
        For each class, its number of `answers` and their `uncorrected` share, which wrong answers
        bias. After an audit also its corrected `share`, with a 95% interval from `low` to `high`.
    to_check : DataFrame
        The answers of the first ten rows that `Workflow.review` would ask about, if in any doubt.
    errors : DataFrame, or None if a row has several labels or the method has no doubts
        The ten unverified rows with the largest `doubt`, however small: their `id`, their `given`
        label, and as `suggestion` the likeliest other label.
    counts : dict
        The numbers that ``ambilearn disambiguate --json`` prints, such as `verified_rows`, the
        range from `wrong_labels_low` to `wrong_labels_high`, and `repaired_rows`.
    method : fitted estimator
        It has not seen the audit's answers.
    """

    def __init__(
        self,
        data: Data,
        fit: FitResult,
        verified: Verified,
        accept: float | None,
        repair: bool,
        ordered: Ordered,
    ) -> None:
        self.method, self._model, self._verified = fit.method, fit.model, verified
        self._ordered = ordered
        self.audit, tops = judge(data, fit.method, verified)
        accepted = self.audit._accept(tops, accept) if self.audit and accept else None
        answer = partial(_answer, verified, self.audit, accepted)
        super().__init__(data, *per_part(answer, fit.method))
        whole = self._whole  # only the tables of parts are made again
        table_of = answer if whole is None else lambda *_: whole

        classes = pd.Index(
            [*data.label_names, *verified.new_classes(data.label_names)], name="label"
        )
        summarise = partial(_summarise, verified, table_of, classes)
        summaries = data.map(*per_part(summarise, fit.method))
        counts, labels, doubtful, signs, doubted = zip(*summaries, strict=True)
        totals: Counter[str] = Counter()
        for own in counts:
            totals.update(own)
        several, n_labelled = totals.pop("several"), totals.pop("labelled")
        n_graded, distance = totals.pop("graded", 0), totals.pop("distance", 0)
        self.errors: pd.DataFrame | None = None
        if not several and "doubted_rows" in totals:
            self.errors = likeliest_errors(data, fit, pd.concat(doubted))
        if not (repair or (self.errors is not None and totals["repaired_rows"])):
            del totals["repaired_rows"]
        self.counts: dict[str, float] = dict(totals)
        self.counts |= count_errors(fit.method, n_labelled, totals["doubted_rows"])
        if "true_labels" in totals:
            self.counts["disambiguation_accuracy"] /= totals["true_labels"]
        if n_graded:
            self.counts["mean_absolute_error"] = distance / n_graded
        if verified.correcting:
            self.counts["correcting_rows"] = len(verified.correcting)
        if verified.untold:
            self.counts["cannot_tell_rows"] = len(verified.untold)
        if self.audit and accept and not totals["accepted_rows"]:
            self.counts["provable_rate"] = self.audit.highest_precision() or 0
        if isinstance(fit.method, AutoVote):
            self.counts["dependence"] = fit.method.dependence_
        self.shares = class_shares(pd.Series(sum(labels), classes), self.audit, verified)
        first = check_order(pd.concat(signs).sort_index())[:SHOWN_ROWS]
        self.to_check = pd.concat(doubtful).loc[first]

    @cached_property
    def records(self) -> SourceRecords | None:
        """As from `Workflow.sources`, but `AutoVote`'s features count too. None without votes."""
        if self.data.task is not Task.VOTES:
            return None
        own = isinstance(self.method, AutoVote)
        method = self.method if own else fit_to_votes(self.data, self._verified, 0, self._ordered)
        return SourceRecords(self.data, method, self._verified)

    @cached_property
    def sources(self) -> pd.DataFrame | None:
        """The table `records.sources`, in the order of the data's sources. None without votes."""
        return None if self.records is None else self.records._unsorted

    def report(self, path: str | os.PathLike[str]) -> None:
        """Write the page of ``--report``. For a large folder, its rows are from a sample."""
        refuse_inputs(path, self.data.inputs)
        n_rows, findings = self.data.n_rows, self._findings()
        if isinstance(self.data, Dataset):
            write_findings(path, self._model, self.data, self.answers, n_rows, **findings)
            return
        sample = draw(n_rows, _REPORTED_ROWS, np.random.default_rng(0))
        rows, labels = np.union1d(sample, self.to_check.index), self._verified.labels
        shown, method, _ = excerpt(self.data, self.method, rows)
        moved = {place: labels[row] for place, row in enumerate(rows.tolist()) if row in labels}
        model = make_pipeline(self.data.encoder, method) if self.data.encoder else method
        table = _answer(Verified(moved), self.audit, None, shown, method)
        write_findings(path, model, shown, table, n_rows, **findings)

    def _findings(self) -> dict[str, Any]:
        findings: dict[str, Any] = {"audit": self.audit, "shares": self.shares}
        if self.records:
            names = "agreement", "by_class", "sources", "random_rows"
            findings |= {name: vars(self.records)[name] for name in names}
        if self.records and isinstance(self.method, AutoVote):
            findings["more_votes"] = MoreVotes(self.data, self.method, self._verified.labels, None)
        return findings


def _answer(
    verified: Verified,
    audit: review.Audit | None,
    accepted: Mask | None,
    part: Dataset,
    method: BaseEstimator,
) -> pd.DataFrame:
    """The fit's answers, but a verified row has its verified label."""
    table = review.answers(method, Y=part.label_frame, ids=part.row_ids)
    table.index += part.first_row
    if audit:
        table["confidence"] = audit._calibration(table["confidence"].to_numpy())
    labels = verified.column(part.first_row, part.n_rows)
    if (known := pd.notna(labels)).any():
        certain: dict[str, Any] = {"confidence": 1.0, "runner_up": "", "doubt": 0.0}
        if "rating" in table:
            certain["rating"] = places(labels[known], method.ordered)
        for column in table.columns.drop("id"):
            table.loc[known, column] = certain.get(column, labels[known].tolist())
    return table if accepted is None else table.assign(accepted=accepted[table.index] | known)


def _summarise(
    verified: Verified,
    answer: Callable[[Dataset, BaseEstimator], pd.DataFrame],
    classes: pd.Index,
    part: Dataset,
    method: BaseEstimator,
) -> tuple[dict[str, int], Indices, pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    """A part's counts, also by class, its rows to check with their signs, and its most doubted."""
    table = answer(part, method)
    known = table.index.isin(verified.labels)
    ambiguous = part.label_frame.sum(axis=1) != 1  # a row with no vote is ambiguous too
    marks: dict[str, Any] = {"ambiguous_rows": ambiguous, "verified_rows": known}
    if part.task is Task.VOTES and "rating" not in table:  # a fair rating is often no majority's
        overruled = review.overruled(method, part)[~known]
        marks |= {f"overruled_{kind}_rows": rows for kind, rows in overruled.items()}
    columns, given = ClassIndex(classes).positions(table["label"]), part.annotations.among(classes)
    labelled = given.counts > 0
    if part.unlabelled is not None:  # such a row has every label as a candidate
        labelled &= ~part.unlabelled
    marks["labelled"], doubted = labelled, table[:0]
    marks["several"] = labelled & ((given.counts > 1) | (given.mask.sum(axis=1) > 1))
    marks["repaired_rows"] = labelled & ~known & ~given.mask[np.arange(len(columns)), columns]
    is_open = ~known & ~table.index.isin(verified.untold)
    if "doubt" in table:
        marks["doubted_rows"] = table["doubt"] > 0.5
        lone = table.assign(given=classes[given.mask.argmax(axis=1)])
        doubted = most_doubted(lone[labelled & is_open & (table["doubt"] > 0)])
    if "accepted" in table:
        marks["accepted_rows"] = table["accepted"] & ~known
    truth = true_labels(part)
    right = truth[np.arange(len(columns)), columns.clip(max=truth.shape[1] - 1)]
    right = right * (columns < truth.shape[1])  # the truth does not name a new class
    if (scored := ~np.isnan(right)).any():
        marks |= {"disambiguation_accuracy": right[scored], "true_labels": scored}
        marks["verified_true_labels"] = scored & known
        if "rating" in table:
            grades = places(classes.to_numpy(), method.ordered)
            errors = np.abs(grades[columns] - grades[np.nan_to_num(truth).argmax(axis=1)])
            marks["graded"] = scored & ~np.isnan(errors)  # an expert's label may be no grade
            marks["distance"] = errors[marks["graded"]]
    signs = uncertainties(method).set_axis(table.index)
    signs = signs[is_open & ((signs["lead"] < 1) | (signs["doubt"] > 0.5))]
    first = check_order(signs)[: 2 * SHOWN_ROWS]  # enough, whatever the other parts' rows are
    counts = {name: rows.sum().item() for name, rows in marks.items()}
    by_class = np.bincount(columns, minlength=len(classes))
    return counts, by_class, table.loc[first], signs.loc[first], doubted
