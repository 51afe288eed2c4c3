"""The default budget under the limits of containers, queues and `ulimit`."""

import sys
from pathlib import Path

import pytest

import ooc_diffcorr as odc
from ooc_diffcorr.engine import memory
from ooc_diffcorr.engine.limits import cgroup_limits
from tests.disturbed import process

GB = 10**9
NONE_IN_VERSION_1 = 9223372036854771712
SLURM_TASK = "slurm/uid_7/job_42/step_0/task_0"


def limits_of(groups, root, system, files):
    """Lay out /proc/self and a cgroup mount as the kernel shows them."""
    for name, content in files.items():
        Path("mount", name).parent.mkdir(parents=True, exist_ok=True)
        Path("mount", name).write_text(f"{content}\n")
    Path("cgroup").write_text(groups)
    Path("mountinfo").write_text(
        "22 1 8:1 / / rw,relatime shared:1 - ext4 /dev/sda1 rw\n"
        f"40 22 0:36 {root} {Path('mount').absolute()} rw,nosuid shared:9 - {system}\n"
    )
    return min(cgroup_limits(Path()), default=None)


def test_version_1_under_slurm():
    files = {
        "memory.limit_in_bytes": NONE_IN_VERSION_1,
        "slurm/uid_7/job_41/memory.limit_in_bytes": 1 * GB,
        "slurm/uid_7/job_42/memory.limit_in_bytes": 3 * GB,
        f"{SLURM_TASK}/memory.limit_in_bytes": NONE_IN_VERSION_1,
    }
    groups = f"5:cpu,cpuacct:/other\n4:memory:/{SLURM_TASK}\n0::/\n"
    assert limits_of(groups, "/", "cgroup cgroup rw,memory", files) == 3 * GB


def test_version_1_in_docker():
    files = {"memory.limit_in_bytes": 2 * GB}
    groups = "4:memory:/docker/abc\n"
    assert limits_of(groups, "/docker/abc", "cgroup cgroup ro,memory", files) == 2 * GB


@pytest.mark.parametrize(("high", "expected"), [("max", 3 * GB), (2 * GB, 2 * GB)])
def test_version_2_under_slurm(high, expected):
    files = {
        "slurm/uid_7/job_42/memory.max": 3 * GB,
        "slurm/uid_7/job_42/memory.high": high,
        f"{SLURM_TASK}/memory.max": "max",
    }
    assert limits_of(f"0::/{SLURM_TASK}\n", "/", "cgroup2 cgroup2 rw", files) == expected


@pytest.mark.parametrize(("most", "expected"), [(GB, GB), ("max", None)])
def test_version_2_in_docker(most, expected):
    assert limits_of("0::/\n", "/", "cgroup2 cgroup2 ro", {"memory.max": most}) == expected


def test_a_system_without_control_groups():
    assert not list(cgroup_limits(Path("nowhere")))


@pytest.mark.parametrize(
    ("limit", "budget"), [(64, 8), (6, 3), (2, 2 * memory.LIBRARIES / GB), (1, 0.9)]
)
def test_the_default_budget(limit, budget, monkeypatch):
    monkeypatch.setattr(memory, "memory_limit", lambda: limit * GB)
    assert memory.local_budget(None, 1).memory == pytest.approx(budget * GB)


def test_a_limit_too_low_for_the_job_is_not_blamed_on_the_option(monkeypatch):
    monkeypatch.setattr(memory, "memory_limit", lambda: GB)
    with pytest.raises(odc.UserError, match="container or job allows too little"):
        memory.fit(memory.local_budget(None, 1), [None], lambda _: (GB, 0))


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces these")
@pytest.mark.parametrize("name", ["RLIMIT_AS", "RLIMIT_DATA"])
def test_the_default_budget_can_be_had_under_ulimit(name):
    code = f"""
import mmap, resource
from ooc_diffcorr.engine.memory import local_budget
reserved = mmap.mmap(-1, 3 * 10**9, mmap.MAP_PRIVATE)  # as BLAS does for each core
resource.setrlimit(resource.{name}, (5 * 10**9, 5 * 10**9))
print(len(mmap.mmap(-1, local_budget(None, 1).memory, mmap.MAP_PRIVATE)))
"""
    with process("-c", code) as child:
        printed, errors = child.communicate(timeout=120)
    assert not errors
    assert GB < int(printed) < 2 * GB
