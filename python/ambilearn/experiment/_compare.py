"""Many models on many data sets, on shared folds."""

import os
import warnings
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import pandas as pd

from .._registry import check_task
from .._utils.progress import progress_bar
from .._utils.seeding import seeded
from ..datasets import Dataset
from ..metrics._table import MEASURES
from ._report.plots import cooccurrence
from ._result import Comparison, Details
from ._run import cases as _grid
from ._run.cases import Case, Grid, Variant
from ._run.fold import Job, Outcome
from ._run.jobs import run_jobs
from ._run.models import task_of, with_encoder
from ._run.problem import is_unambiguous


def compare(
    models: Mapping[str, Any] | Sequence[Any],
    datasets: Mapping[str, Any] | Sequence[Any],
    *,
    cv: Any = "auto",
    random_state: int | None = 0,
    sweep: Grid | None = None,
    candidates: Grid | Sequence[Grid] | None = None,
    drop: float | Sequence[float] | None = None,
    measure: str | None = None,
    alpha: float = 0.05,
    n_jobs: int | None = None,
    checkpoint: str | os.PathLike[str] | None = None,
    verbose: bool = False,
) -> Comparison:
    """Cross-validate every model on every data set, and test the first model against the rest.

    All models get the same folds. One that fails is reported, and the rest go on.

    Parameters
    ----------
    models : dict of name to estimator, or list of estimators
        Any estimators that `evaluate` takes.
    datasets : dict of name to Dataset or path, or list of those
    cv : int, splitter, "stored" or "auto", default="auto"
        As in `evaluate`. "auto" is a data set's test part if it has one, and else ten folds.
    random_state : int or None, default=0
        Seeds the folds, the generated labels, and any `random_state` of a model that is None.
    sweep : dict, optional
        Such as ``{"PLSRD.ridge": [0.01, 0.1]}``. Each combination runs as a method of its own. A
        name with no model before it applies to every model that has the parameter.
    candidates : dict or list of dicts, optional
        Values of `p`, `r` and `epsilon` for `datasets.make_candidates`, such as
        ``{"p": [0.3, 0.7], "r": 1}``. Each combination is applied to each multi-class data set.
    drop : float or list of floats, optional
        Shares of the training labels to remove from multi-label or MIML data.
    measure : str, optional
        What the summary and the tests use. By default `accuracy`, `candidate_coverage` if a
        data set lacks the truth, or `average_precision` for multi-label models.
    alpha : float, default=0.05
        The significance level.
    n_jobs : int, optional
        Folds to run at once, through joblib; -1 uses every core, or a whole Dask cluster.
    checkpoint : path, optional
        A folder that keeps each finished fold. A later run skips the folds that it finds there.
    verbose : bool, default=False
        Show a progress bar on standard error.

    Returns
    -------
    Comparison
        Its `scores`, `summary`, `tests`, `win_tie_loss` and `failures` are DataFrames.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from ambilearn import datasets, partial
    >>> X, y = load_wine(return_X_y=True)
    >>> Y = datasets.make_candidates(y, p=0.7, r=1, random_state=0)
    >>> wine = datasets.Dataset(X=X, Y=Y, y_true=y, task="partial")
    >>> result = compare([partial.PLSRD(), partial.PLKNN()], {"wine": wine}, cv=5)
    >>> result.summary["method"].tolist()
    ['PLSRD', 'PLKNN']
    """
    named_models, named_data = _grid.name_models(models), _grid.name_datasets(datasets)
    _check_request(named_models, named_data, measure, alpha)
    variants = _grid.variants(named_models, sweep)
    cv = list(cv) if isinstance(cv, Iterator) else cv
    cases = list(_grid.cases(named_data, candidates, drop, cv, random_state))
    keys, jobs = [], []
    plotted = {case.dataset: case for case in cases}  # a data set's last setting
    for case in cases:
        problem = case.problem
        for variant in variants:
            model = seeded(with_encoder(variant.model, problem.X), random_state)
            for fold, split in enumerate(problem.splits):
                keys.append((case, variant, fold))
                plot = fold == 0 and plotted[case.dataset] is case
                jobs.append(Job(model, problem.X, problem.labels, split, plot))
    with progress_bar(f"Comparing on {len(jobs)} folds", show=verbose) as report:
        outcomes = run_jobs(jobs, n_jobs, checkpoint, report)

    scores, failures, details = _collect(keys, outcomes)
    for name, case in plotted.items():
        names = named_data[name].label_names
        Y = case.problem.labels.matrix[:, : len(names)]
        details.cooccurrences[_title(case)] = cooccurrence(Y, names)
    return Comparison(
        scores, failures, measure or _default_measure(scores), variants[0].name, alpha, details
    )


def _check_request(
    models: dict[str, Any], datasets: dict[str, Dataset], measure: str | None, alpha: float
) -> None:
    """Refuse now what would otherwise fail only after the whole run."""
    for name, model in models.items():
        for data_name, data in datasets.items():
            check_task(name, task_of(model), data_name, data.task)
    kinds = {task.label_sets for task in map(task_of, models.values()) if task}
    if len(kinds) > 1:
        raise ValueError("Single-label and multi-label methods share no measure: run them apart.")
    known = [name for name, one in MEASURES.items() if one.usual and kinds <= {one.label_sets}]
    known += ["disambiguation_accuracy"] * ("accuracy" in known) + ["fit_seconds"]
    if measure is not None and measure not in known:
        raise ValueError(f"There is no measure {measure!r} here. Choose from {', '.join(known)}.")
    for name, data in datasets.items():
        scored = data.test or data
        unknown = scored.y_true is None and not is_unambiguous(scored)
        if unknown and measure in ("accuracy", "disambiguation_accuracy"):
            raise ValueError(f"{name} has no true labels for {measure}. Use candidate_coverage.")
    if not 0 < alpha < 1:
        raise ValueError(f"alpha must lie between 0 and 1, not {alpha!r}.")


def _collect(
    keys: list[tuple[Case, Variant, int]], outcomes: list[Outcome]
) -> tuple[pd.DataFrame, pd.DataFrame, Details]:
    rows, failures, details = [], [], Details()
    notices: dict[str, None] = {}
    for (case, variant, fold), outcome in zip(keys, outcomes, strict=True):
        setting = _grid.describe(case.setting)
        row = {"dataset": case.dataset, "setting": setting, "method": variant.name, "fold": fold}
        train, test = case.problem.splits[fold]
        sizes = {"n_train": len(train), "n_test": len(test)}
        rows.append(row | case.setting | sizes | outcome.get("measures", {}))
        details.sweeps[variant.name] = (variant.model_name, variant.swept)
        where = f"{variant.name} on {_title(case)}"
        if "error" in outcome:
            failures.append(row | {"error": outcome["error"]})
            notices[f"{where} failed. {outcome['error']}"] = None
        for notice in outcome.get("warnings", []):
            notices[f"{variant.name} on {case.dataset}: {notice}"] = None
        if "movements" in outcome:
            details.movements.setdefault(_title(case), {})[variant.name] = outcome["movements"]
        if "confidence" in outcome:
            details.confidences.setdefault(_title(case), {})[variant.name] = outcome["confidence"]
    for notice in notices:
        warnings.warn(notice, stacklevel=3)
    columns = ["dataset", "setting", "method", "fold", "error"]
    return pd.DataFrame(rows), pd.DataFrame(failures, columns=columns), details


def _title(case: Case) -> str:
    return f"{case.dataset} ({_grid.describe(case.setting)})" if case.setting else case.dataset


def _default_measure(scores: pd.DataFrame) -> str:
    for measure in ("accuracy", "candidate_coverage", "average_precision"):
        if measure in scores:
            scored = scores["dataset"][scores["fit_seconds"].notna()]
            if set(scored) == set(scores["dataset"][scores[measure].notna()]):
                return measure
    return "accuracy"
