"""One method's fit to all rows of a data set, with what is verified."""

import sys
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, clone
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from .._registry import check_task, declared_task, find_method, methods
from .._utils.cached import cached_property
from .._utils.note import Note, Option, refusal
from .._utils.types import MatrixLike
from .._utils.warn import warn_user
from .._utils.wrappers import innermost
from ..base import Task
from ..datasets import Dataset, DatasetInParts, TableEncoder
from ..experiment import Tuned
from ._methods import Lineup, check_parameters
from ._rows import Data
from ._verified import Verified

_KEPT_FITS = 2  # the fit that the audit judges, and the one with every answer


class Recipe(NamedTuple):
    """A method as it was asked for, not yet fitted."""

    name: str
    estimator: BaseEstimator
    search: Tuned | None


class FitResult(NamedTuple):
    method: BaseEstimator
    model: BaseEstimator  # what takes the data's own X: the method, behind any encoder
    tuned: dict[str, Any]  # the values that a search chose


def prepare(lineup: Lineup, data: Data, tune: bool) -> Recipe:
    """The one method of `lineup`, unless it cannot learn from the data."""
    [(name, estimator)] = lineup.estimators.items()
    method = innermost(estimator)
    task = declared_task(method)
    check_task(name, task, "the data set", data.task)
    by_parts = [find_method("auto", one) for one in (Task.PARTIAL, Task.VOTES, Task.MULTILABEL)]
    if isinstance(data, DatasetInParts) and type(estimator) not in by_parts:
        template = "{name} needs all rows in one place. For a folder of parts, use {--method auto}."
        raise refusal("method-in-memory", template, name=name)
    if not data.feature_names and task is not Task.VOTES:
        template = "{name} needs features, but the data has only votes. Use {--method auto}."
        raise refusal("method-needs-features", template, name=name)
    if not data.task.ambiguous and not getattr(method, "accepts_unknown", False):
        _refuse_blanks(name, data.sample)
    check_parameters(estimator)
    return Recipe(name, estimator, lineup.search(name) if tune else None)


def _refuse_blanks(name: str, data: Dataset) -> None:
    if (unknown := data.label_frame.isna().any(axis=1).to_numpy()).any():
        row = int(unknown.argmax())
        where = f"data row {row + 1}" if data.ids is None else f"id {str(data.row_ids[row])!r}"
        able = [key for key, one in methods(data.task).items() if one.accepts_unknown]
        other = Option(*(f", or use {way}{' or '.join(able)}" for way in ("--method ", "method=")))
        template = "{name} needs every label, but {where} has a blank. Fill it in{other}."
        details = {"name": name, "where": where, "other": other if able else ""}
        raise refusal("method-needs-labels", template, None, **details)


@dataclass
class Fitter:
    """Fits methods to one data set, but not twice to the same labels."""

    data: Data
    verbose: bool
    _fits: dict[object, FitResult] = field(default_factory=dict)

    @cached_property
    def encoded(self) -> tuple[TableEncoder | None, MatrixLike]:
        """The fitted encoder, if the features need one, and the samples as a method takes them."""
        data = self.data
        if isinstance(data, DatasetInParts):
            return data.encoder, data.X
        if not data.feature_names:
            return None, data.feature_frame
        if isinstance(data.X[0] if isinstance(data.X, list) else data.X, pd.DataFrame):
            encoder = data.make_encoder()
            return encoder, encoder.fit_transform(data.X)
        return None, data.X

    def fit(self, recipe: Recipe, seen: Verified) -> FitResult:
        at_random = frozenset([*seen.correcting, *seen.sample])
        key = recipe.name, frozenset(seen.labels.items()), at_random
        result = self._fits.pop(key, None) or self._fit(recipe, seen, at_random)
        self._fits = dict([*self._fits.items(), (key, result)][-_KEPT_FITS:])
        return result

    def _fit(self, recipe: Recipe, seen: Verified, at_random: frozenset[int]) -> FitResult:
        data, method, extras = self.data, clone(recipe.estimator), {}
        group = data.schema.roles.get("group") if data.schema else None
        if data.groups is not None and has_fit_parameter(method, "groups"):
            extras["groups"] = data.groups
        elif group and not recipe.search:
            template = (
                "{name} takes no groups, so {--group} only keeps {group!r} out of the features."
            )
            warn_user(Note("groups-unused", template, name=recipe.name, group=group))
        takes_verified = has_fit_parameter(method, "verified")
        if seen.labels and takes_verified:
            extras["verified"] = seen.column(0, data.n_rows)
            if at_random and has_fit_parameter(method, "verified_at_random"):
                extras["verified_at_random"] = np.isin(np.arange(data.n_rows), list(at_random))
        y = _targets(recipe, data, Verified() if takes_verified else seen)
        encoder, X = self.encoded
        tuned = self._tune(recipe.name, recipe.search, y) if recipe.search else {}
        talks = self.verbose and "verbose" in method.get_params()
        method.set_params(**tuned, **({"verbose": True} if talks else {})).fit(X, y, **extras)
        if talks:
            method.set_params(verbose=False)
        model = Pipeline([("table", encoder), ("method", method)]) if encoder else method
        return FitResult(innermost(method), model, tuned)

    def _tune(self, name: str, search: Tuned, y: MatrixLike) -> dict[str, Any]:
        if grid := search.searched():
            if self.verbose:
                print(f"Tuning {', '.join(grid)} of {name}...", file=sys.stderr)
            return dict(clone(search).fit(self.encoded[1], y, self.data.groups).best_params_)
        kind = type(innermost(search))
        pinned = Option(*(f"has its whole grid pinned by {way}" for way in ("--set", "params=")))
        why = pinned if Tuned(kind()).searched() else "chooses its own settings"
        template = "{name} {why}, so there is nothing to tune."
        warn_user(Note("nothing-to-tune", template, name=kind.__name__, why=why))
        return {}


def _targets(recipe: Recipe, data: Data, verified: Verified) -> Any:
    """The labels for `fit`. Each of the `verified` ones becomes its row's only candidate."""
    method = innermost(recipe.estimator)
    is_ours = type(recipe.estimator) in methods().values()
    if isinstance(data, DatasetInParts) or (is_ours and not verified.labels):
        return data.annotations
    task, Y, labels = declared_task(method), data.label_frame, verified.column(0, data.n_rows)
    known = pd.notna(labels)
    by_class = getattr(method, "accepts_classes", task in (Task.MULTI_INSTANCE, Task.VOTES, None))
    if by_class and data.task.one_label:
        return Y.idxmax(axis=1).mask(known, labels)
    if task is Task.VOTES and verified.labels:
        template = "The fit of {name} takes no verified labels. Use {--method auto}."
        raise refusal("verified-unused", template, name=recipe.name)
    if task is Task.VOTES:
        return data.votes
    Y = Y.fillna(1) if data.task is Task.VOTES else Y  # a row with no vote may have any label
    lone = labels[:, None] == Y.columns.to_numpy()
    return pd.DataFrame(np.where(known[:, None], lone, Y), columns=Y.columns)
