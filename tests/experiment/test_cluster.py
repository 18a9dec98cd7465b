"""A real Dask scheduler and two worker processes, on loopback."""

import json
import os
import signal
import socket
import sys
import threading
import time
from contextlib import contextmanager

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_classification, make_multilabel_classification

import ambilearn
from ambilearn._utils.parallel import run_tasks
from tests.cli.running import OWN_METHOD, run, start, write_wine
from tests.experiment.cluster import KillOnce, Parcel, process_of, running_cluster
from tests.experiment.learners import Centroids, Troubled, wine

# Dask leaves the sockets of a killed worker to the garbage collector.
pytestmark = [
    pytest.mark.filterwarnings("ignore::ResourceWarning"),
    pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning"),
]


@pytest.fixture(scope="module")
def cluster():
    with running_cluster() as cluster:
        yield cluster


@pytest.fixture
def client(cluster):
    """A client of two healthy workers. A test that hangs on them fails instead."""

    def give_up(*_):
        pytest.fail("the cluster did not answer in time")

    previous = signal.signal(signal.SIGALRM, give_up)
    signal.alarm(240)
    try:
        cluster.fill()
        yield cluster.client
    finally:
        signal.alarm(0)
        signal.signal(signal.SIGALRM, previous)


@contextmanager
def on_cluster(client, marker=None, nth=1):
    """Run joblib on the cluster. With `marker`, a worker must die on the way."""
    if marker:
        client.register_plugin(KillOnce(str(marker), nth))
    with joblib.parallel_config(backend="dask", client=client):
        yield
    if marker:
        assert marker.exists()


def test_shared_data_reaches_each_worker_once(client, tmp_path):
    parcel = Parcel(tmp_path / "arrivals")
    with on_cluster(client):
        tasks = (joblib.delayed(process_of)(parcel) for _ in range(40))
        workers = set(run_tasks(tasks, shared=[parcel], n_jobs=-1, batch_size=1))
    arrivals = parcel.log.read_text().split()
    assert str(os.getpid()) not in workers
    assert [arrivals.count(worker) for worker in workers] == [1] * len(workers)


def test_compare_equals_a_local_run_when_a_worker_is_killed(client, tmp_path):
    (log := tmp_path / "log").mkdir()
    models = [ambilearn.partial.PLSRD(), Centroids(log=str(log))]
    with on_cluster(client, tmp_path / "killed", nth=3):
        remote = ambilearn.experiment.compare(models, [wine()], cv=6, n_jobs=-1)
    assert str(os.getpid()) not in {path.read_text() for path in log.iterdir()}
    local = ambilearn.experiment.compare(models, [wine()], cv=6)
    pd.testing.assert_frame_equal(*(r.scores.drop(columns="fit_seconds") for r in (remote, local)))


def test_a_method_that_kills_every_worker_is_reported(client, monkeypatch):
    monkeypatch.setattr(client.cluster.scheduler, "allowed_failures", 0)
    split = [(np.arange(0, 178, 2), np.arange(1, 178, 2))]
    # The second try, on the last worker, must not fall back to this process.
    with on_cluster(client), pytest.warns(UserWarning, match="Troubled on .* The process died"):
        result = ambilearn.experiment.compare([Troubled("crash")], [wine()], cv=split, n_jobs=-1)
    assert len(result.failures) == 1


def test_plsrd_equals_a_local_fit_when_a_worker_is_killed(client, tmp_path):
    X, y = make_classification(700, 8, n_informative=5, n_classes=3, random_state=0)
    Y = ambilearn.datasets.make_candidates(y, p=0.7, r=1, random_state=0)
    with on_cluster(client, tmp_path / "killed"):
        remote = ambilearn.partial.PLSRD(n_jobs=-1).fit(X, Y)
    local = ambilearn.partial.PLSRD().fit(X, Y)
    np.testing.assert_allclose(remote.graph_.toarray(), local.graph_.toarray(), atol=1e-9)
    np.testing.assert_array_equal(remote.predict(X), local.predict(X))


def test_lift_equals_a_local_fit_when_a_worker_is_killed(client, tmp_path):
    X, Y = make_multilabel_classification(150, n_classes=8, random_state=0)
    with on_cluster(client, tmp_path / "killed"):
        remote = ambilearn.multilabel.LIFT(n_jobs=-1, random_state=0).fit(X, Y)
    local = ambilearn.multilabel.LIFT(random_state=0).fit(X, Y)
    np.testing.assert_allclose(remote.decision_function(X), local.decision_function(X), atol=1e-9)


@pytest.mark.parametrize("command", ["compare --methods plsrd --jobs 1", "evaluate --method plsrd"])
def test_the_scheduler_option_gives_the_local_result(client, tmp_path, monkeypatch, command):
    monkeypatch.chdir(tmp_path)
    write_wine("wine.csv")
    line = f"{command} wine.csv --labels grape --id bottle --truth truth --folds 2 --json"
    scheduler = client.cluster.scheduler
    before = scheduler.n_tasks
    remote = run(f"{line} --scheduler {scheduler.address}")
    assert scheduler.n_tasks > before
    assert json.loads(remote.stdout) == json.loads(run(line).stdout)


def test_a_scheduler_that_does_not_answer_is_named(monkeypatch):
    monkeypatch.setattr("ambilearn.workflow._cluster._CONNECT_SECONDS", 0.2)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        result = run(f"evaluate --method plsrd --scheduler {address}", status=2)
    assert f"Cannot reach a Dask scheduler at {address}" in result.stderr


@pytest.mark.parametrize("shared", [False, True])
def test_a_task_that_cannot_be_pickled_is_refused_at_once(client, shared):
    lock = threading.Lock()
    with on_cluster(client), pytest.raises(ValueError, match=r"cannot be pickled.*lock"):
        list(run_tasks([joblib.delayed(id)(lock)], shared=[lock] * shared, n_jobs=-1))


def test_a_method_in_the_current_folder_reaches_the_workers(client, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    write_wine("wine.csv")
    (tmp_path / "only_here.py").write_text(OWN_METHOD)
    line = "compare wine.csv --labels grape --id bottle --truth truth --methods only_here:Means"
    result = run(f"{line} --folds 2 --json --scheduler {client.cluster.scheduler.address}")
    assert json.loads(result.stdout)["summary"][0]["mean"] > 0.85


def test_a_lost_scheduler_gives_one_line_and_the_finished_folds_are_kept(tmp_path):
    write_wine(tmp_path / "wine.csv")
    (tmp_path / "slow.py").write_text(
        OWN_METHOD.replace("# pause", "__import__('time').sleep(0.3)")
    )
    line = "compare wine.csv --labels grape --id bottle --truth truth --methods slow:Means"
    with running_cluster() as own:
        own.fill(1)
        process = start(
            f"{line} --folds 100 --scheduler {own.client.cluster.scheduler.address}", cwd=tmp_path
        )
        while process.poll() is None and not list(tmp_path.glob(".ambilearn-*/*.json")):
            time.sleep(0.05)
    errors = process.communicate(timeout=120)[1].splitlines()
    [message] = [one for one in errors if not one.startswith("Comparing on")]
    assert "The Dask scheduler at tcp://127.0.0.1" in message
    assert process.returncode == 2
    assert list(tmp_path.glob(".ambilearn-*/*.json"))
