"""The audit's rules: which verified rows a fit may see, and which may judge it.

Answers from sheets of chosen rows go into the fit. Those from random sheets are held back, so that
they can judge it. But if the method can be corrected by a random sample, only the last random sheet
is held back. docs/review.md gives the reasons.
"""

from collections.abc import Collection, Hashable
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from .._utils.note import Note, Option, refusal
from .._utils.types import Array
from .._utils.warn import warn_user
from ..review import Audit
from ._joining import JoinedSheet

VERIFY = Option("--verified", "verify()")
_DRAW = Option("'ambilearn review --random'", "review(random=True)")


@dataclass(frozen=True)
class Verified:
    """The label of each verified row. A row that is in neither list counts as chosen."""

    labels: dict[int, Hashable] = field(default_factory=dict)
    sample: list[int] = field(default_factory=list)  # the rows of the audit, in the draw's order
    correcting: list[int] = field(default_factory=list)  # those of earlier random sheets

    @classmethod
    def of(
        cls, sheets: Collection[JoinedSheet], n_rows: int, *, corrects: bool, accept: float | None
    ) -> Self:
        """A random sheet that is unfit for an audit draws a warning, or with `accept` an error."""
        chosen: set[int] = set()
        drawn = []
        for one in filter(lambda one: one.answers, sheets):
            if one.sheet.random and _passes(_why_biased(one, n_rows), accept):
                drawn.append(one)
            else:
                chosen.update(answer.row for answer in one.answers)
        # The fit sees the chosen rows, so they leave the sample as they leave the rest.
        samples = [
            [answer.row for answer in one.answers if answer.row not in chosen]
            for one in drawn
            if _passes(_why_incomplete(one, len(chosen)), accept)
        ]
        random = dict.fromkeys(row for rows in samples for row in rows)
        held = dict.fromkeys(samples[-1]) if corrects and samples else random
        verified = cls(merged(sheets), list(held), [row for row in random if row not in held])
        if accept is not None:
            verified._check_promise(accept)
        return verified

    @property
    def n_chosen(self) -> int:
        return len(self.labels) - len(self.sample) - len(self.correcting)

    @property
    def at_random(self) -> frozenset[int]:
        return frozenset([*self.correcting, *self.sample])

    def without_audit(self) -> "Verified":
        """What a fit may see, if the audit is to judge it."""
        held = set(self.sample)
        labels = {row: label for row, label in self.labels.items() if row not in held}
        return Verified(labels, [], self.correcting)

    def column(self, first: int, n_rows: int) -> Array:
        """The label, or None, of each of so many rows from the `first`."""
        labels = np.full(n_rows, None, dtype=object)
        for row, label in self.labels.items():
            if first <= row < first + n_rows:
                labels[row - first] = label
        return labels

    def _check_promise(self, rate: float) -> None:
        needed, count = Audit.rows_needed(rate), len(self.sample)
        if count < needed:
            given = f"there are only {count}" if count else "no random sheet is given"
            given += " in the last random sheet" if self.correcting else ""
            template = (
                "{accept} needs at least {needed} verified random rows, but {given}. Draw them "
                "with {draw}, and pass the sheet with {verify}."
            )
            accept = Option(f"--accept {rate:g}", f"accept={rate:g}")
            options = {"accept": accept, "draw": _DRAW, "verify": VERIFY}
            raise refusal("audit-small", template, None, needed=needed, given=given, **options)


def merged(sheets: Collection[JoinedSheet]) -> dict[int, Hashable]:
    """The label of each row that has an answer. Two answers for one row must agree."""
    labels: dict[int, Hashable] = {}
    for row, id, label, place in (answer for one in sheets for answer in one.answers):
        if (other := labels.setdefault(row, label)) != label:
            template = (
                "{place} says that {id!r} is {label!r}, but another answer says {other!r}. Make "
                "the two agree."
            )
            raise refusal("sheets-differ", template, place, id=id, label=label, other=other)
    return labels


def _why_biased(joined: JoinedSheet, n_rows: int) -> Note | None:
    """Why a random sheet's answers cannot stand for the data's rows."""
    name, sheet = joined.name, joined.sheet
    blank = [answer is None for answer in sheet.answers]
    if blank != sorted(blank):
        template = (
            "{name} is blank in row {line} but has later answers. Skipping the hard rows would "
            "flatter an audit, so answer them in order."
        )
        return Note("audit-skipped", template, name=name, line=sheet.lines[blank.index(True)])
    if sheet.n_rows is not None and sheet.n_rows < n_rows:
        template = (
            "{name} was drawn from {then} rows, but the data has {now}, so it says nothing of the "
            "others. Draw a new sample with {draw}."
        )
        return Note(
            "audit-outgrown", template, name=name, then=sheet.n_rows, now=n_rows, draw=_DRAW
        )
    if joined.corrected:
        template = (
            "The answers of {name} seem to be in the data's labels now, so the fit would see them. "
            "Give the labels that the sheet was made with, or draw a new sample."
        )
        return Note("audit-seen", template, name=name)
    return None


def _why_incomplete(joined: JoinedSheet, n_chosen: int) -> Note | None:
    if (count := joined.sheet.left_out) <= n_chosen:
        return None
    template = (
        "{name} was drawn from the rows that were left after {count} had been verified, so it says "
        "nothing of those. Give their sheets with {verify} too."
    )
    return Note("audit-incomplete", template, name=joined.name, count=count, verify=VERIFY)


def _passes(objection: Note | None, accept: float | None) -> bool:
    if objection and accept is not None:
        raise ValueError(objection)
    if objection:
        template = "{reason} Its answers are used, but not for an audit."
        warn_user(Note(objection.code, template, reason=objection))
    return objection is None
