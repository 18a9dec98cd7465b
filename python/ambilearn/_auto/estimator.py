"""The base of the automatic estimators: one fit, and one way to answer, in memory and in parts."""

from collections.abc import Callable, Hashable
from copy import copy
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from .._labels.groups import read_groups
from .._labels.order import by_position, check_order
from .._labels.spelling import label_key
from .._labels.verified import read_at_random, verified_cells
from .._utils.parts import Parts, gathered, without_positions
from .._utils.progress import Report, progress_bar
from .._utils.relay import Relay, recording
from .._utils.seeding import draw_seed
from .._utils.types import Array, Floats, Mask, MatrixLike, Seed, count_samples, is_dask
from ..base._model import Learner, Model, all_or_nothing
from ..ops._runtime import serial_blas
from .members.member import Plan
from .rows.duplicates import duplicate_groups, label_row_keys, sample_keys
from .rows.in_parts import read_in_parts
from .rows.part import InMemory, Part, Rows
from .rows.samples import count
from .rows.survey import ALL, AT_RANDOM, USEFUL, Strata

# The sample of rows in parts has this many for each landmark, and never fewer than the second.
_SAMPLE_ROWS_PER_LANDMARK, _LEAST_ROWS = 12, 2000


class AutoModel(Learner):
    """A subclass reads labels in `_observe`, and learns from `Rows` in `_fit_rows`.

    One that `takes_parts` also lists a part's labels in `_label_strata`.
    """

    takes_parts: ClassVar[bool] = False
    mode: str
    n_landmarks: int
    random_state: Seed
    verbose: bool

    def check_parameters(self) -> None:
        """Raise ValueError for a parameter that `fit` would refuse."""
        Model.check_parameters(self)  # these learners have other hooks

    def __getstate__(self) -> dict[str, Any]:
        """Dask arrays stand for the training rows, which must not go wherever the model goes."""
        return {name: value for name, value in super().__getstate__().items() if not is_dask(value)}

    def _observe(self, y: Any, n_rows: int, fitting: bool, **columns: Any) -> tuple[Any, Mask]:
        """Return the labels and the useful rows. If `fitting`, set the classes first."""
        raise NotImplementedError

    def _fit_rows(self, rows: Rows[Any], report: Report) -> None:
        raise NotImplementedError

    def _label_strata(self, y: MatrixLike, verified: Mask | None) -> Strata:
        raise NotImplementedError

    @all_or_nothing
    def _fit_anywhere(self, X: MatrixLike | None, y: MatrixLike, **columns: Any) -> Self:
        """The body of `fit`. `columns`, such as groups, have one entry for each row."""
        self.check_parameters()
        if (parts := self._parts(X, y)) is None:
            rows: Rows[Any] = InMemory(self._read_part(X, gathered(y), fitting=True, **columns))
        elif self.mode == "exact":
            raise ValueError(
                'A fit to rows in parts cannot honour mode="exact". Leave that out, or fit to as '
                "many rows as one machine holds."
            )
        else:
            check_order(X, **columns)
            seed = draw_seed(self.random_state)
            rows = read_in_parts(self, parts, columns, self._sample_size, seed)
        with progress_bar(type(self).__name__, show=self.verbose) as report:
            self._fit_rows(rows, report)
        lazy = {name: value for name, value in vars(self).items() if is_dask(value)}
        if lazy and parts and not parts.has_order():
            for name, answers in lazy.items():
                setattr(self, name, without_positions(answers))
        return self

    @property
    def _sample_size(self) -> int:
        return max(_SAMPLE_ROWS_PER_LANDMARK * self.n_landmarks, _LEAST_ROWS)

    def _read_part(
        self, X: MatrixLike | None, y: MatrixLike, *, fitting: bool, **columns: Any
    ) -> Part[Any]:
        columns = by_position(X, y, **columns)
        samples, groups = self._read_samples(X, fitting=fitting), columns.pop("groups")
        labels, useful = self._observe(y, n_rows := count(samples), fitting, **columns)
        groups = read_groups(groups, n_rows)
        with serial_blas:  # or its threads would still be spinning when the core's start
            if fitting:
                self.scaler_ = self._fit_scaler(samples)
            scaled = self._scale(samples)
        # The last bits of scaled samples would spoil their keys.
        return Part(scaled, labels, useful, np.ones(n_rows, bool), sample_keys(samples), groups)

    def _plan(self, rows: Rows[Any], labels: Floats | Mask) -> Plan:
        """`labels` is a matrix, for the rows of the sample, which must all be useful."""
        part = rows.sample
        if (groups := part.groups) is None:
            groups = duplicate_groups(part.samples, part.keys, label_row_keys(labels))
        plan = Plan.make(
            len(labels),
            seed=draw_seed(self.random_state),
            mode=self.mode if isinstance(rows, InMemory) else "approximate",
            n_landmarks=self.n_landmarks,
            groups=groups,
            labels=labels,
        )
        self.mode_ = plan.mode
        return plan

    def _keep(self, rows: Rows[Any], attributes: Callable[[Part[Any]], dict[str, Array]]) -> None:
        """Set the attributes that have an entry for each training row."""
        for name, values in rows.map(attributes).items():
            setattr(self, name, values)

    def _strata(self, X: MatrixLike | None, y: MatrixLike, **columns: Any) -> Strata:
        n_rows = count_samples(y)
        if X is not None:
            if count_samples(X) != n_rows:
                raise ValueError(
                    f"It has {count_samples(X)} rows of X, but {n_rows} of y. Cut both in the same "
                    "way, as the columns of one Dask DataFrame are."
                )
            copy(self)._read_samples(X, fitting=True)
        columns = by_position(X, y, **columns)
        read_groups(columns["groups"], n_rows)
        strata: Strata = {ALL: np.arange(n_rows)}
        if columns.get("verified") is None:
            return strata | self._label_strata(y, None)
        cells = pd.Series(verified_cells(columns["verified"], n_rows)).dropna().map(label_key)
        strata |= {(key, "verified"): own.index.to_numpy() for key, own in cells.groupby(cells)}
        # -1 may mean that a row is not verified. The sample's classes settle that.
        verified = np.isin(strata[ALL], cells.index[~cells.isin(["", "-1"])])
        if verified.any():
            drawn = read_at_random(columns.get("verified_at_random"), np.where(verified, 0, -1))
            strata[AT_RANDOM] = np.flatnonzero(drawn)
        strata |= self._label_strata(y, verified)
        strata[USEFUL] = np.union1d(strata.get(USEFUL, strata[ALL][:0]), np.flatnonzero(verified))
        return strata

    def _pool(self, labels: list[Any]) -> Hashable:
        return USEFUL

    def _unseen_labels(self, labels: list[Any]) -> list[Any]:
        known = set(self.classes_.tolist())
        return [label for label in labels if label not in known]

    def _parts(self, X: MatrixLike | None, *labels: MatrixLike) -> Parts | None:
        """The rows beside their labels, or None if the rows are all here."""
        if not (self.takes_parts and is_dask(X)):
            return None
        if not labels:
            return Parts.of(X)
        parts = Parts.of(X).beside(labels[0], "y")
        check_order(X, y=labels[0])
        return parts

    def _answer(
        self,
        method: Callable[..., Array],
        X: MatrixLike | None,
        *y: MatrixLike,
        like: Array | None = None,
    ) -> Any:
        """Call a method. Rows in parts give a Dask array, with rows like a blank row's answer."""
        if (parts := self._parts(X, *y)) is None:
            return method(X, *y)
        row = self._blank_row(X)
        parts.require_order()
        with recording():
            like = method(row) if like is None else like
        return parts.array(parts.delayed(method, "answer"), like)

    def _mean_score(
        self,
        score: Callable[..., float],
        X: MatrixLike | None,
        y: MatrixLike,
        sample_weight: MatrixLike | None,
    ) -> float:
        if (parts := self._parts(X, y)) is None:
            return score(X, y, sample_weight)
        if sample_weight is not None:
            raise ValueError("score takes no sample_weight for rows in parts. Use predict.")
        self._blank_row(X)

        def own_score(X: MatrixLike, y: MatrixLike) -> tuple[float, int]:
            with recording():
                n_scored = self._n_scored(y)
            return (score(X, y), n_scored) if n_scored else (0.0, 0)

        scores, counts = np.reshape(list(filter(None, parts.gather(own_score, Relay()))), (-1, 2)).T
        if not counts.any():
            raise ValueError("No row of any part has labels that can be scored.")
        return float(np.average(scores, weights=counts))

    def _n_scored(self, y: MatrixLike) -> int:
        """The number of these rows over which `score` takes its mean."""
        return count_samples(y)

    def _blank_row(self, X: Any) -> Any:
        """A row with the columns of X, if X lies in parts. Wrong columns are refused at once."""
        check_is_fitted(self, "scaler_")
        if not is_dask(X):  # votes alone
            return None
        if X.ndim != 2:
            raise ValueError(f"X must be a table of rows x features, but has {X.ndim} dimensions.")
        columns = getattr(X, "columns", None)
        row = np.zeros((1, X.shape[1])) if columns is None else pd.DataFrame(0.0, [0], columns)
        self._read_new(row)
        return row
