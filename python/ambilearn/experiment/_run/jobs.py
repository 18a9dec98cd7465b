"""Running the folds of a comparison: in parallel, through failures, and from a checkpoint."""

import os
import traceback
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor
from contextlib import nullcontext
from typing import Any

from joblib import delayed, parallel_config

from ..._utils.note import Note
from ..._utils.parallel import run_tasks, runs_in_turn
from ..._utils.progress import Report
from ..._utils.relay import recording
from .checkpoint import Checkpoint
from .fold import FoldJob, Outcome, run_fold


def run_jobs(
    jobs: list[FoldJob], n_jobs: int | None, folder: str | os.PathLike[str] | None, report: Report
) -> list[Outcome]:
    """Return each job's outcome. Failures are not kept, so that a later run tries them again."""
    checkpoint = None if folder is None else Checkpoint(folder, jobs)
    outcomes = checkpoint.read() if checkpoint else {}
    report(len(outcomes) / len(jobs))
    waiting = {number: job for number, job in enumerate(jobs) if number not in outcomes}
    for number, outcome in _finish(waiting, n_jobs):
        outcomes[number] = outcome
        if checkpoint and "error" not in outcome:
            checkpoint.write(number, outcome)
        report(len(outcomes) / len(jobs))
    return [outcomes[number] for number in range(len(jobs))]


def _finish(jobs: dict[int, FoldJob], n_jobs: int | None) -> Iterator[tuple[int, Outcome]]:
    waiting = dict(jobs)
    try:
        for number, outcome in _dispatch(jobs, n_jobs):
            del waiting[number]
            yield number, outcome
    except BrokenExecutor:
        # A process died. One fold at a time needs the least memory, and shows which is to blame.
        fatal: dict[int, Outcome] = {}  # by model, whose other folds on that data are not risked
        for number, job in waiting.items():
            if id(job.model) not in fatal:
                try:
                    yield from _dispatch({number: job}, n_jobs)
                    continue
                except BrokenExecutor as error:
                    cause = " ".join(str(error).split())
                    fatal[id(job.model)] = {"error": f"The process died. {cause}"}
            yield number, fatal[id(job.model)]


def _dispatch(jobs: dict[int, FoldJob], n_jobs: int | None) -> Iterator[tuple[int, Outcome]]:
    alone = runs_in_turn(n_jobs)
    shared = {id(part): part for job in jobs.values() for part in (job.X, job.labels)}
    return run_tasks(
        (delayed(_run)(number, alone, *job) for number, job in jobs.items()),
        shared=list(shared.values()),
        n_jobs=n_jobs,
        ordered=False,
        batch_size=1,
    )


def _run(number: int, alone: bool, *job: Any) -> tuple[int, Outcome]:
    # When folds already fill the cores, a model's own n_jobs would only crowd them.
    nesting = nullcontext() if alone else parallel_config(backend="sequential")
    with nesting, recording(Warning) as caught:
        try:
            outcome = run_fold(FoldJob(*job))
        except Exception as error:
            cause = Note.of(error)
            named = Note(cause.code, "{kind}: {cause}", kind=type(error).__name__, cause=cause)
            return number, {"error": named, "traceback": traceback.format_exc()}
    notices = list(dict.fromkeys(map(Note.of, caught)))
    return number, outcome | {"warnings": notices, "parallel": not alone}
