import os
import threading

import numpy as np
import pytest

from ambilearn._blocks import landmarks
from ambilearn.ops import _jobs
from ambilearn.ops._jobs import side_by_side
from ambilearn.ops._runtime import thread_count


@pytest.fixture(autouse=True)
def four_threads(monkeypatch):
    monkeypatch.setattr(_jobs, "thread_count", lambda: 4)


def test_jobs_run_at_once_and_divide_the_threads():
    both, before = threading.Barrier(2, timeout=60), thread_count()

    def job(item):
        both.wait()
        return item, thread_count()

    assert side_by_side(job, "ab", job_bytes=0) == [("a", 2), ("b", 2)]
    assert thread_count() == before
    assert side_by_side(job, [], job_bytes=0) == []


def test_jobs_too_large_to_share_the_memory_run_in_turn_with_all_the_threads():
    shares = []
    found = side_by_side(
        lambda _: (threading.get_ident(), thread_count()),
        range(4),
        job_bytes=1e18,
        report=shares.append,
    )
    assert found == [(threading.get_ident(), thread_count())] * 4
    assert shares == [0.25, 0.5, 0.75, 1]


def test_a_failure_is_raised():
    with pytest.raises(KeyError, match="b"):
        side_by_side({"a": 1, "c": 2}.__getitem__, "abc", job_bytes=0)


@pytest.mark.skipif(not hasattr(os, "sched_getaffinity"), reason="Linux only")
def test_jobs_stay_on_the_callers_cores_and_leave_them_as_they_were():
    allowed, both = os.sched_getaffinity(0), threading.Barrier(2, timeout=60)
    first, second = side_by_side(
        lambda _: (both.wait(), os.sched_getaffinity(0))[1], "ab", job_bytes=0
    )
    assert first | second == allowed == os.sched_getaffinity(0)
    assert first.isdisjoint(second) or len(allowed) == 1


def test_jobs_do_not_queue_for_each_others_cached_properties(monkeypatch):
    both = threading.Barrier(2, timeout=20)
    monkeypatch.setattr(landmarks, "whiten", lambda kernel: both.wait())
    maps = [landmarks.LandmarkMap(np.eye(2), 1.0) for _ in range(2)]
    found = side_by_side(lambda one: one.whitening, maps, job_bytes=0)
    assert sorted(found) == [0, 1]
    assert [one.whitening for one in maps] == found  # not computed again
