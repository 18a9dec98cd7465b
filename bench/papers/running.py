"""Fitting the folds that a store lacks, the cheapest first."""

import time
import traceback
from collections import Counter
from collections.abc import Iterable
from types import ModuleType

import click
from joblib import Parallel, delayed

from . import emc_fits, partial_fits
from .plan import Plan, estimator_of
from .store import Case, Store
from .studies import count_folds

# Rough costs of a fit, beside 1 for a method that only finds neighbours. They only set the order.
_COSTS = {"LALO": 4, "CAP-JLALO": 4, "CAP-LLALO": 4, "PLSRD": 4, "PLAGGD": 5, "SURE": 5}
_COSTS |= {"SLRM": 10, "LSBCMM": 15, "EMC": 15, "PLECOC": 20, "AutoPL": 100}
_SAVE_SECONDS = 10


def missing(plan: Plan, store: Store, cases: Iterable[Case]) -> list[tuple[Case, int]]:
    return [
        (case, fold)
        for case in dict.fromkeys(cases)
        for fold in range(count_folds(plan, case))
        if fold not in store.cases.get(case, {})
    ]


def run(plan: Plan, store: Store, cases: Iterable[Case], jobs: int) -> int:
    """Return the number of folds that failed. They stay missing, so a later run tries again."""
    waiting = _in_order(plan, missing(plan, store, cases))
    left = Counter(_batch(case) for case, _ in waiting)
    seconds: Counter[tuple[str, str, str]] = Counter()
    tasks = (delayed(_attempt)(plan, case, fold) for case, fold in waiting)
    failures, saved = 0, time.monotonic()
    try:
        for case, fold, outcome, spent in Parallel(jobs, return_as="generator_unordered")(tasks):
            if isinstance(outcome, str):
                failures += 1
                click.echo(f"Fold {fold + 1} of {case} failed.\n{outcome}", err=True)
            else:
                store.add(case, fold, outcome)
            batch = _batch(case)
            left[batch] -= 1
            seconds[batch] += spent
            if not left[batch]:
                progress = f"{seconds[batch]:.0f} CPU seconds; {left.total()} fits remain"
                click.echo(f"{', '.join(batch)}: {progress}.", err=True)
            if time.monotonic() > saved + _SAVE_SECONDS:
                store.save()
                saved = time.monotonic()
    finally:
        store.save()
    return failures


def _in_order(plan: Plan, waiting: list[tuple[Case, int]]) -> list[tuple[Case, int]]:
    """Within a batch a fold's settings follow each other, so that they can share steps."""
    costs: Counter[tuple[str, str, str]] = Counter()
    for case, _ in waiting:
        rows = _fits(case).count_rows(plan, case.dataset)
        costs[_batch(case)] += _COSTS.get(estimator_of(case.method), 1) * rows**2
    return sorted(waiting, key=lambda job: (costs[_batch(job[0])], _batch(job[0]), job[1]))


def _batch(case: Case) -> tuple[str, str, str]:
    return case.study, case.dataset, estimator_of(case.method)


def _fits(case: Case) -> ModuleType:
    return emc_fits if case.study == "few-rows" else partial_fits


def _attempt(plan: Plan, case: Case, fold: int) -> tuple[Case, int, dict[str, float] | str, float]:
    start = time.process_time()
    try:
        outcome = _fits(case).measure(plan, case, fold)
    except Exception:  # one bad fold must not end a run of hours
        outcome = traceback.format_exc()
    return case, fold, outcome, time.process_time() - start
