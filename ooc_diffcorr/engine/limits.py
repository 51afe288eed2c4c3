"""The most memory that this process may take before it is killed or refused."""

import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath

import psutil

# By the type of file system: version 1 and version 2. Past memory.high, a process crawls.
_LIMIT_FILES = {"cgroup": ["memory.limit_in_bytes"], "cgroup2": ["memory.max", "memory.high"]}


def memory_limit() -> int:
    """The least of the machine's memory, its control groups' limits and `ulimit`."""
    return min([psutil.virtual_memory().total, *cgroup_limits(Path("/proc/self")), *_rlimits()])


def cgroup_limits(process: Path) -> Iterator[int]:
    """Those of a process's group and of all above it: Slurm limits the job, two levels up."""
    try:
        groups = _groups((process / "cgroup").read_text(errors="surrogateescape"))
        mounts = (process / "mountinfo").read_text(errors="surrogateescape").splitlines()
    except OSError:  # not Linux
        return
    for mount in mounts:
        place, _, system = mount.partition(" - ")
        (root, mount_point), version = place.split()[3:5], system.split()[0]
        # A container's mount shows only its own part of the tree, which starts at `root`.
        if version in groups and groups[version].is_relative_to(root):
            own = groups[version].relative_to(root)
            for folder in (own, *own.parents):
                yield from _limits_in(Path(mount_point, folder), version)


def _groups(listing: str) -> dict[str, PurePosixPath]:
    groups = {}
    for line in listing.splitlines():
        _, controllers, path = line.split(":", 2)
        if not controllers:
            groups["cgroup2"] = PurePosixPath(path)
        elif "memory" in controllers.split(","):
            groups["cgroup"] = PurePosixPath(path)
    return groups


def _limits_in(folder: Path, version: str) -> Iterator[int]:
    for name in _LIMIT_FILES[version]:
        with suppress(OSError, ValueError):  # no such file, or "max"
            yield int((folder / name).read_text())


def _rlimits() -> Iterator[int]:
    if sys.platform != "linux":  # the others do not enforce these
        return
    import resource

    # Two of the limits count address space, of which libraries reserve more than they use.
    now = psutil.Process().memory_info()
    unused = {
        resource.RLIMIT_AS: now.vms - now.rss,
        resource.RLIMIT_DATA: max(now.data - now.rss, 0),
        resource.RLIMIT_RSS: 0,  # some queue systems state their limit with this one
    }
    for name, reserved in unused.items():
        if (limit := resource.getrlimit(name)[0]) != resource.RLIM_INFINITY:
            yield limit - reserved
