"""Scoring settings on inner folds, and choosing among them."""

import warnings
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np
from joblib import parallel_config
from sklearn import config_context
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline

from ..._utils.note import Note, refusal
from ..._utils.types import Floats, take
from ..._utils.warn import warn_user
from ...base import Task
from ...metrics import Measure
from ...metrics._scorer import Scorer
from .._significance import paired_p_value
from . import models
from .problem import Problem
from .scoring import describe, needs_truth, read_scoring

_LEVEL = 0.05  # of the one-sided test that a setting must pass


def choose(scores: Floats) -> int:
    """From settings x scores x folds: the best setting that clearly beats the first, or else 0."""
    gains = scores - scores[0]
    clear = [
        all(gain.mean() > 0 and paired_p_value(gain) / 2 < _LEVEL for gain in setting)
        for setting in gains
    ]
    return int(np.where(clear, gains.mean(axis=(1, 2)), -np.inf).argmax())


def find_scorers(scoring: Any, fitted: Any, problem: Problem) -> dict[str, Callable[..., Any]]:
    if scoring is None and models.task_of(fitted) is Task.VOTES:
        return {"score": lambda model, X, y: model.score(X, y)}
    if scoring is None:
        label_sets = np.ndim(fitted.predict(take(problem.X, problem.splits[0][1]))) == 2
        # The first rewards being sure, and the second cannot tell a row's candidates apart.
        graded = hasattr(fitted, "decision_function") or hasattr(fitted, "predict_proba")
        one_label = ["approximate_accuracy"] * graded + ["candidate_coverage"]
        scoring = "average_precision" if label_sets else one_label
    if not (entries := read_scoring(scoring)):
        raise ValueError("scoring needs an entry, or None for the default.")
    labels = problem.labels
    for name, entry in entries.items():
        if labels.task is Task.VOTES and (isinstance(entry, Measure) or needs_truth(entry)):
            raise ValueError(
                f"{name} cannot read a table of votes. Leave scoring out, or pass a function."
            )
        if labels.ambiguous and needs_truth(entry) and (labels.matrix.sum(axis=1) > 1).any():
            raise ValueError(
                f"{name} needs the true labels, and tuning sees only candidates. Use "
                "candidate_coverage or approximate_accuracy."
            )
    return {
        name: Scorer(entry, {}) if isinstance(entry, Measure) else entry
        for name, entry in entries.items()
    }


def score_settings(
    model: Any, settings: list[dict[str, Any]], scorers: Mapping[str, Any], problem: Problem
) -> Floats:
    """The scores as settings x scorers x folds; NaN where a setting failed."""
    # Through a pipeline, `groups` reach the method. The search itself would keep them.
    wrapped = Pipeline([("model", model)])
    extras = models.group_arguments(wrapped, problem.labels.groups)

    def run(tried: list[dict[str, Any]], on_error: Any) -> Floats:
        search = GridSearchCV(
            wrapped,
            [{f"model__{name}": [value] for name, value in one.items()} for one in tried],
            scoring={name: partial(_score_last, scorer) for name, scorer in scorers.items()},
            cv=problem.splits,
            refit=False,
            error_score=on_error,
        )
        with (
            config_context(enable_metadata_routing=False),
            parallel_config(backend="sequential"),
            warnings.catch_warnings(action="ignore"),  # about models that are thrown away
        ):
            found = search.fit(problem.X, problem.labels.given, **extras).cv_results_
        folds = range(len(problem.splits))
        table = [[found[f"split{fold}_test_{name}"] for fold in folds] for name in scorers]
        return np.array(table, dtype=np.float64).transpose(2, 0, 1)

    try:
        scores = run(settings[:1], "raise")
    except ValueError as error:
        text = "Tuning failed on an inner fold of the training rows: {cause}"
        raise refusal("tuning-failed", text, cause=Note.of(error)) from error
    if (scored := np.isfinite(scores[0]).all(axis=0)).sum() < 2:
        raise ValueError("Tuning needs two inner folds with labels to score on. Give more rows.")
    others = np.full((len(settings) - 1, *scores.shape[1:]), np.nan)
    with suppress(ValueError):  # raised if there is no other setting, or every one fails
        others = run(settings[1:], np.nan)
    scores = np.concatenate([scores, others])[:, :, scored]
    if failed := [one for one, row in zip(settings, scores, strict=True) if np.isnan(row).any()]:
        warn_user(
            f"Tuning left out {len(failed)} of {len(settings)} settings, which failed. To see "
            f"why, fit one by itself, such as {describe(failed[0])}."
        )
    return scores


def _score_last(scorer: Callable[..., Any], pipeline: Pipeline, X: Any, y: Any) -> Any:
    return scorer(pipeline[-1], X, y)
