"""The frame of a fit by parts: survey, sample, local fit, and then the family's own passes."""

from collections.abc import Callable, Hashable, Iterable
from copy import copy
from dataclasses import dataclass, replace
from typing import Any, ClassVar, TypeVar

import numpy as np
from sklearn.base import clone

from ..._labels.notes import quoted
from ..._labels.order import by_position
from ..._utils.parts import Parts, dask
from ..._utils.progress import Report, progress_bar, stage
from ..._utils.relay import Relay, named, recording
from ..._utils.seeding import draw_seed
from ..._utils.types import Array, Indices, Mask, MatrixLike, count_samples, is_dask, take
from ...base._model import all_or_nothing
from ..rows import Part
from ..samples import Samples
from .folds import RowFolds
from .sample import ALL, USEFUL, Strata, Survey, count_labels

Model = TypeVar("Model")
# The sample has this many rows for each landmark. With fewer, the local fit would take longer.
_ROWS_PER_LANDMARK, _LEAST_ROWS = 12, 2000
_SAMPLE = "In a sample of the rows"


class Family:
    """What differs between candidates, votes and tags. It travels to the workers with `model`."""

    # The attributes that have an entry for each training row.
    per_row: ClassVar[tuple[str, ...]] = ()

    def __init__(self, model: Any) -> None:
        self.model = model

    @classmethod
    def parts(cls, X: MatrixLike, y: MatrixLike) -> Parts | None:
        """The rows beside their labels, or None if the rows are all here."""
        return Parts.of(X).beside(y, "y") if is_dask(X) else None

    def strata(self, X: MatrixLike, y: MatrixLike) -> Strata:
        """Check one part. Return its `USEFUL` rows, and those of each ``(label, mark)``."""
        raise NotImplementedError

    def pool(self, labels: list[Any]) -> Hashable:
        """The stratum from which to draw the sample, given the labels of all parts."""
        return USEFUL

    def strangers(self, labels: list[Any]) -> list[Any]:
        """The labels of the parts that the model of the sample lacks."""
        known = set(self.model.classes_.tolist())
        return [label for label in labels if label not in known]

    def fit_sample(self, X: MatrixLike, y: MatrixLike) -> Any:
        """Fit `model`. Return whatever else `refit` needs."""
        self.model.fit(X, y)

    def rows(self, X: MatrixLike, n_rows: int) -> Samples:
        """Check one part's rows against the model's columns."""
        return self.model._read_new(X)

    def labels(self, y: MatrixLike, n_rows: int) -> tuple[Any, Mask]:
        """Return one part's labels over the model's classes, and which rows to learn from."""
        raise NotImplementedError

    def refit(self, job: "Job", found: Any, report: Report) -> None:
        """Fit `model` to all rows, and give it its lazy attributes."""
        raise NotImplementedError

    def n_scored(self, y: MatrixLike) -> int:
        """The number of these rows over which `score` takes its mean."""
        return count_samples(y)


@dataclass(frozen=True)
class Job:
    """The `Rows` that lie in parts. `n_rows` counts those that are learnt from."""

    parts: Parts
    folds: RowFolds
    read: Callable[[MatrixLike, MatrixLike], Part]
    sample: Part
    random: Mask  # which rows of the local fit are in `sample`
    n_rows: int
    seed: int

    def through(self, change: Callable[[Part], Part]) -> "Job":
        """The same rows, each part as `change` makes it."""
        read = self.read
        return replace(self, read=lambda X, y: change(read(X, y)), sample=change(self.sample))

    def sum(self, function: Callable[[Part], Any]) -> Any:
        """Make one pass, and return the sum of its results."""
        read = self.read
        return self.parts.total(lambda X, y: function(read(X, y)))

    def map(self, function: Callable[[Part], dict[str, Array]]) -> dict[str, Any]:
        """Return a lazy Dask array for each of the function's results."""
        read = self.read
        results = self.parts.lazy(lambda X, y: list(function(read(X, y)).values()), "answer")
        return {
            name: self.parts.array(results, like, field)
            for field, (name, like) in enumerate(function(self.sample).items())
        }


def parts_of(model: Any, X: MatrixLike, y: MatrixLike) -> Parts | None:
    """The rows beside their labels, if they lie in parts and the model can take them so."""
    return model._family.parts(X, y) if hasattr(model, "_family") else None


@all_or_nothing
def fit_by_parts(model: Model, parts: Parts, **extras: Any) -> Model:
    """The body of `fit` for rows in parts. None of the `extras`, such as groups, may be given."""
    _fit(model, parts, extras)
    return model


def _fit(model: Any, parts: Parts, extras: dict[str, Any]) -> None:
    model.check_parameters()
    _refuse_options(model, extras)
    family, relay, seed = model._family(clone(model)), Relay(), draw_seed(model.random_state)
    local = family.model.set_params(verbose=False)
    size = max(_ROWS_PER_LANDMARK * model.n_landmarks, _LEAST_ROWS)
    with progress_bar(type(model).__name__, show=model.verbose) as report:
        survey = Survey(parts, _checker(family), relay)
        parts = replace(parts, sizes=survey.counts[ALL].tolist())
        labels = _labels_of(survey.counts)
        whole, pool = parts.edges[-1] <= size, family.pool(labels)
        pool = ALL if whole or pool not in survey.counts else pool
        X, y, random, n_labels = survey.draw(pool, size, seed)
        report(0.05)
        if not whole:
            _check_reading(family, X, y, n_labels)
            local.set_params(mode="approximate")
        found = _fit_sample(family, X, y, relay, "All parts" if whole else _SAMPLE)
        if strangers := family.strangers(labels):
            raise ValueError(
                f"The labels {quoted(strangers)} are read in one way in their own part, and in "
                "another beside the other parts. Write the labels of all parts in the same way."
            )
        answers = {name: vars(local).pop(name) for name in family.per_row}
        report(0.15)
        if whole:
            for name, values in answers.items():
                chunks = (tuple(survey.counts[ALL].tolist()), *values.shape[1:])
                setattr(local, name, dask("array").from_array(values, chunks))
        else:
            with recording():
                folds = RowFolds.fit(family.rows(X, len(random)))
            read = _reader(family, folds)
            sample = read(*(take(one, np.flatnonzero(random)) for one in (X, y)))
            job = Job(parts, folds, read, sample, random, int(survey.counts[pool].sum()), seed)
            family.refit(job, found, stage(report, 0.15, 1))
    vars(model).update({name: value for name, value in vars(local).items() if name.endswith("_")})


def _refuse_options(model: Any, extras: dict[str, Any]) -> None:
    refused = [name for name, value in extras.items() if value is not None]
    refused += ['noise="auto"'] if getattr(model, "noise", None) else []
    refused += ['mode="exact"'] if model.mode == "exact" else []
    if refused:
        raise ValueError(
            f"A fit to rows in parts cannot honour {' or '.join(refused)}. Leave that out, or fit "
            "to as many rows as one machine holds."
        )


def _checker(family: Family) -> Callable[[MatrixLike, MatrixLike], Strata]:
    def strata(X: MatrixLike, y: MatrixLike) -> Strata:
        n_rows = count_samples(y)
        if X is not None:
            if count_samples(X) != n_rows:
                raise ValueError(
                    f"It has {count_samples(X)} rows of X, but {n_rows} of y. Cut both in the same "
                    "way, as the columns of one Dask DataFrame are."
                )
            copy(family.model)._read_samples(X, fitting=True)
        by_position(X, y)
        return {ALL: np.arange(n_rows)} | family.strata(X, y)

    return strata


def _check_reading(family: Family, X: MatrixLike, y: MatrixLike, n_labels: Indices) -> None:
    """In a part that has no other list, [0, 1] is two classes. Beside [1, 0] it is two marks."""
    try:
        with recording():
            differs = count_labels(family.strata(X, y), len(n_labels)) != n_labels
    except ValueError as error:
        raise ValueError(named(_SAMPLE, error)) from error
    if differs.any():
        cell = np.asarray(take(y, np.flatnonzero(differs)[:1]), dtype=object)[0]
        raise ValueError(
            f"The cell {quoted([cell])} of y is read in one way in its own part, and in another "
            "beside the other parts. Pass a matrix with one column for each label."
        )


def _labels_of(strata: Iterable[Any]) -> list[Any]:
    return list(dict.fromkeys(name[0] for name in strata if len(name) == 2))


def _fit_sample(family: Family, X: MatrixLike, y: MatrixLike, relay: Relay, source: str) -> Any:
    try:
        with recording() as heard:
            found = family.fit_sample(X, y)
    except ValueError as error:
        raise ValueError(named(source, error)) from error
    relay.repeat((source, warning) for warning in heard)
    return found


def _reader(family: Family, folds: RowFolds) -> Callable[[MatrixLike, MatrixLike], Part]:
    def read(X: MatrixLike, y: MatrixLike) -> Part:
        with recording():  # the survey has raised them
            rows = family.rows(X, n_rows := count_samples(y))
            labels = family.labels(y, n_rows)
        return Part(family.model.scaler_.transform(rows), *labels, folds.of(rows))

    return read


def label_strata(marks: Mask, classes: Array, mark: int = 1) -> Strata:
    """The rows that have a mark in each class's column."""
    pairs = zip(classes.tolist(), marks.T, strict=True)
    return {(label, mark): np.flatnonzero(column) for label, column in pairs}
