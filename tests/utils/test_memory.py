import os
import subprocess
import sys

import numpy as np
import pytest

from ambilearn import ops
from ambilearn._utils import memory as _memory
from ambilearn.partial import PLSRD

GB = 10**9


def write(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(f"{text}\n")


@pytest.mark.parametrize(
    "files",
    [
        {"proc/meminfo": f"MemTotal: 9 kB\nMemAvailable: {GB // 2 // 1000 * 1000 / 1024:.0f} kB"},
        {  # cgroup v2, with the limit on an enclosing group
            "proc/self/cgroup": "0::/pod/job",
            "sys/fs/cgroup/pod/job/memory.max": "max",
            "sys/fs/cgroup/pod/job/memory.current": 5,
            "sys/fs/cgroup/pod/memory.max": GB,
            "sys/fs/cgroup/pod/memory.current": 6 * GB // 10,
            "sys/fs/cgroup/pod/memory.stat": f"anon 1\ninactive_file {GB // 10}",
        },
        {  # a page cache that fills the container
            "proc/self/cgroup": "0::/",
            "sys/fs/cgroup/memory.max": GB,
            "sys/fs/cgroup/memory.current": GB,
            "sys/fs/cgroup/memory.stat": f"active_file {2 * GB // 5}\ninactive_file {GB // 10}",
        },
        {  # cgroup v1 inside a container, where the host's path is not mounted
            "proc/self/cgroup": "5:cpu:/docker/a1\n4:memory:/docker/a1",
            "sys/fs/cgroup/memory/memory.limit_in_bytes": GB,
            "sys/fs/cgroup/memory/memory.usage_in_bytes": GB // 2,
        },
    ],
)
def test_the_tightest_limit_counts(tmp_path, files):
    write(tmp_path, files)
    assert _memory.available_memory(tmp_path) == pytest.approx(GB / 2, rel=1e-5)


def test_a_kernel_of_more_than_2_to_the_31_entries_is_refused_with_its_size(monkeypatch):
    monkeypatch.setattr(_memory, "available_memory", lambda: 8 * GB)
    X = np.arange(46_341.0)[:, None]
    with pytest.raises(MemoryError, match=r"needs 17\.18 GB .* only 8\.00 GB .* blocks"):
        ops.gaussian_kernel(X, gamma=1)
    with pytest.raises(MemoryError, match=r'needs 17\.18 GB .* mode="approximate"'):
        PLSRD(mode="exact").fit(X, X[:, 0] > 9)


@pytest.mark.skipif(sys.platform != "linux", reason="reads the address space from /proc")
def test_a_real_cap_on_the_process_is_respected():
    program = """
import resource, numpy as np
from ambilearn.partial import PLSRD
used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + 10**9, resource.RLIM_INFINITY))
PLSRD(mode="exact").fit(np.arange(20_000.0)[:, None], np.arange(20_000) % 2)
"""
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert "MemoryError: The exact kernel matrix of 20,000 rows needs 3.20 GB" in result.stderr


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak from /proc")
@pytest.mark.parametrize(
    ("job", "shape"),
    [
        ("partial.SURE(max_iter=1).fit(X, Y)", (4000, 5)),
        ("multilabel.EMC(300, tol=9).fit(X, Y)", (40_000, 30)),
        ("ops.nearest_neighbors(X, X[:500], n_neighbors=200)", (40_000, 5)),
    ],
)
def test_an_estimate_is_near_the_measured_peak(job, shape):
    program = f"""
import numpy as np
from ambilearn import multilabel, ops, partial
from ambilearn._utils import memory
class Asked(float):  # stands in for the free memory, and notes what it is compared with
    def __lt__(self, n_bytes): return asked.append(n_bytes)
asked, memory.available_memory = [], lambda: Asked(1e12)
status = lambda name: 1024 * memory._read_field(memory.Path("/proc/self/status"), name, default=0)
X = np.random.default_rng(0).normal(size={shape})
Y = np.column_stack([X[:, 0] > 0, X[:, 0] < 0.5])
before = status("VmRSS:")
{job}
print((status("VmHWM:") - before) / max(asked))
"""
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert 0.5 < float(result.stdout) < 1.3, result.stderr


@pytest.mark.skipif(not os.environ.get("AMBILEARN_HUGE"), reason="needs 9 GB: set AMBILEARN_HUGE=1")
def test_offsets_beyond_2_to_the_31_are_right():
    X = np.linspace(0, 1, 46_400, dtype=np.float32)[:, None]
    kernel = ops.gaussian_kernel(X, gamma=1)
    assert kernel.size > 2**31
    for row in 0, 46_290, -1:
        np.testing.assert_allclose(kernel[row], np.exp(-((X - X[row]) ** 2))[:, 0], atol=1e-5)
