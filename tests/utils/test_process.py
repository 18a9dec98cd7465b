"""The core beside signals, forks, Python threads and the environment."""

import os
import subprocess
import sys

import numpy as np
import pytest
from threadpoolctl import threadpool_limits

import ambilearn
from ambilearn.ops._neighbors import nearest_neighbors
from ambilearn.ops._runtime import core, thread_count

needs_openmp = pytest.mark.skipif(not core.has_openmp, reason="built without OpenMP")


def run(program, **environment):
    # The timeout only turns a hang into a failure.
    return subprocess.run(
        [sys.executable, "-c", program],
        env=os.environ | environment,
        capture_output=True,
        text=True,
        timeout=300,
    )


@pytest.mark.parametrize("threads", ["1", "2"])
def test_ctrl_c_stops_kernels_that_would_run_for_hours(threads):
    program = """
import signal, threading, numpy as np
from ambilearn import ops
from scipy.sparse import csr_array
from ambilearn.ops._gaussian import mean_distance
from ambilearn.ops._neighbors import nearest_neighbors
signal.signal(signal.SIGINT, signal.default_int_handler)
X = np.random.default_rng(0).normal(size=(3_000_000, 2))
for call in (
    lambda: ops.sparse_graph(X[:200], 0.1, solver="admm", max_iter=10**12, tol=0),
    lambda: mean_distance(X),
    lambda: mean_distance(csr_array(X)),
    lambda: ops.hausdorff([csr_array(X)]),
    lambda: nearest_neighbors(X, n_neighbors=1),
):
    threading.Timer(0.4, signal.raise_signal, [signal.SIGINT]).start()
    try:
        call()
    except KeyboardInterrupt:
        print("stopped", ops.gaussian_kernel(X[:500], gamma=0).sum())
"""
    assert run(program, OMP_NUM_THREADS=threads).stdout == "stopped 250000.0\n" * 5


def test_ctrl_c_stops_long_calls_into_other_libraries():
    # Each fit is interrupted once it is inside its long call, which must then still be running.
    program = """
import signal, threading, time, numpy as np
from ambilearn import multilabel, partial
signal.signal(signal.SIGINT, signal.default_int_handler)
random = np.random.default_rng(0)
for model, X, Y in [
    (partial.PLECOC(), random.normal(size=(30_000, 20)), random.integers(2, size=30_000)),
    (multilabel.FaIE(), random.normal(size=(2500, 2500)), random.integers(2, size=(2500, 3))),
]:
    known, calls = set(threading.enumerate()), []
    def interrupt():
        while not calls:
            time.sleep(0.05)
            calls.extend(set(threading.enumerate()) - known - {threading.current_thread()})
        signal.raise_signal(signal.SIGINT)
    threading.Thread(target=interrupt).start()
    try:
        model.fit(X, Y)
    except KeyboardInterrupt:
        print(calls[0].is_alive(), flush=True)
"""
    result = run(program)
    assert (result.stdout, result.returncode) == ("True\nTrue\n", 0), result.stderr


@needs_openmp
def test_ctrl_c_stops_jobs_side_by_side_in_kernels_and_in_other_libraries():
    program = """
import os, signal, threading, time, numpy as np
from ambilearn._utils.threads import interruptible
from ambilearn.ops._gaussian import mean_distance
from ambilearn.ops._jobs import side_by_side
signal.signal(signal.SIGINT, signal.default_int_handler)
X = np.random.default_rng(0).normal(size=(3_000_000, 2))
for job in lambda _: mean_distance(X), lambda _: interruptible(time.sleep, 9999):
    threading.Timer(0.4, os.kill, [os.getpid(), signal.SIGINT]).start()
    try:
        side_by_side(job, range(5), job_bytes=0)
    except KeyboardInterrupt:
        print("stopped", flush=True)
"""
    result = run(program, OMP_NUM_THREADS="2")
    assert (result.stdout, result.returncode) == ("stopped\n" * 2, 0), result.stderr


def test_blas_threads_change_scores_by_rounding_only():
    program = """
import numpy as np
from threadpoolctl import threadpool_limits
from ambilearn.multilabel import EMC, InsDif
random = np.random.default_rng(0)
y = random.integers(4, size=400)
X = 0.7 * random.normal(size=(4, 12))[y] + random.normal(size=(400, 12))
for kind in EMC, InsDif:
    scores = []
    for threads in 1, 2:
        with threadpool_limits(threads):
            scores.append(kind().fit(X, np.eye(4)[y]).decision_function(X))
    print(np.abs(scores[0] - scores[1]).max() < 1e-4)
"""
    assert run(program, OPENBLAS_NUM_THREADS="2", OMP_NUM_THREADS="2").stdout == "True\nTrue\n"


def test_progress_is_reported_and_its_exception_ends_the_kernel():
    def report(share):
        if share > 0:
            raise InterruptedError(share)

    with pytest.raises(InterruptedError) as stop:
        nearest_neighbors(np.random.default_rng(0).random((10**6, 2)), n_neighbors=1, report=report)
    assert 0 < stop.value.args[0] < 1


@needs_openmp
@pytest.mark.skipif(sys.platform != "linux", reason="fork is missing or unsafe elsewhere")
def test_a_forked_child_can_fit_after_its_parent_used_threads():
    program = """
import os, signal, numpy as np
import ambilearn
from ambilearn import _registry
X = np.random.default_rng(0).normal(size=(1200, 5))
def fit():
    models = [(kind(), 150) for kind in _registry.methods().values()]
    models.append((ambilearn.partial.PLKNN(mode="approximate"), 1200))
    scores = []
    for model, size in models:
        samples = X[: 8 * size].reshape(size, 8, 5) if model.task.bags else X[:size]
        scores.append(model.fit(samples, X[:size, 0] > 0).decision_function(samples).ravel())
    assert model.model_.search.cells is not None
    return np.concatenate(scores)
expected = fit()
if os.fork() == 0:
    signal.alarm(200)
    os._exit(0 if np.allclose(fit(), expected, atol=1e-4) else 1)
print(os.wait()[1])
"""
    assert run(program, OMP_NUM_THREADS="2").stdout == "0\n"


@pytest.mark.skipif(sys.platform != "linux", reason="fork is missing or unsafe elsewhere")
def test_tables_are_read_on_the_allowed_threads_and_after_a_fork(tmp_path):
    rows = (f"{row / 7},{row / 9},a|b\n" for row in range(300_000))
    (path := tmp_path / "long.csv").write_text("x,y,label\n" + "".join(rows))
    program = f"""
import os, signal, time, pandas as pd
from threadpoolctl import threadpool_limits
from ambilearn.datasets import load
pd.read_csv({str(path)!r}).to_parquet({str(path)!r} + ".parquet")
read = lambda: [load({str(path)!r} + suffix).X.sum() for suffix in ("", ".parquet")]
expected = read()
with threadpool_limits(1):
    busy, passed = time.process_time(), time.perf_counter()
    read()
    print(time.process_time() - busy < 1.15 * (time.perf_counter() - passed), flush=True)
if os.fork() == 0:
    signal.alarm(200)
    os._exit(0 if read() == expected else 1)
print(os.wait()[1])
"""
    assert run(program, OMP_NUM_THREADS="2").stdout == "True\n0\n"


@pytest.mark.skipif(sys.platform == "darwin", reason="threadpoolctl cannot see Apple's BLAS")
def test_fits_from_several_threads_agree_and_leave_blas_as_it_was():
    program = """
from concurrent.futures import ThreadPoolExecutor
import numpy as np
from threadpoolctl import threadpool_info
from ambilearn.ops._runtime import native
from ambilearn.partial import PLSRD
rng = np.random.default_rng(0)
X, candidates = rng.normal(size=(300, 20)), rng.random((300, 5)) < 0.4
candidates[:, 0] = True
fit = lambda _: PLSRD().fit(X, candidates).decision_function(X)
blas = lambda: {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}
blas_in_the_core = native(lambda context: blas())
before, expected = blas(), fit(None)
with ThreadPoolExecutor(4) as pool:
    print(all(np.array_equal(scores, expected) for scores in pool.map(fit, range(12))))
    print(pool.submit(blas_in_the_core).result(), blas() == before)
"""
    assert run(program, OPENBLAS_NUM_THREADS="2", OMP_NUM_THREADS="2").stdout == "True\n{1} True\n"


@needs_openmp
def test_thread_limits_are_obeyed():
    with threadpool_limits(1):
        assert thread_count() == 1
    shown = run("import ambilearn; ambilearn.show_versions()", OMP_NUM_THREADS="3").stdout
    assert "OpenMP: 3 thread(s)" in shown


def test_the_instruction_set_is_shown_and_can_be_capped(capsys):
    ambilearn.show_versions()
    assert f"SIMD: {core.instruction_set}\n" in capsys.readouterr().out
    program = "import ambilearn; ambilearn.show_versions()"
    assert "SIMD: baseline\n" in run(program, AMBILEARN_SIMD="baseline").stdout
    assert "must be baseline, avx2 or avx512" in run(program, AMBILEARN_SIMD="sse9").stderr
