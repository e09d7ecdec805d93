"""The memory and cores that this job may use, which in a container or on a cluster are not the machine's."""

import math
import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path, PurePosixPath

import psutil

_MEMBERSHIP, _GROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")
# In versions 2 and 1 of Linux's control groups: the limit, the use, and the prefix in memory.stat.
_MEMORY_FILES = [
    ("memory.max", "memory.current", ""),
    ("memory.high", "memory.current", ""),
    ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_"),
]
_CPU_FILES = [["cpu.max"], ["cpu.cfs_quota_us", "cpu.cfs_period_us"]]
_UNSET = OSError, KeyError, ValueError  # a file or variable is absent, or says "max"


def _groups(controller: str) -> Iterator[Path]:
    """Yield the folders of this process's control group and of those around it, whose limits hold too."""
    with suppress(OSError):
        for line in _MEMBERSHIP.read_text().splitlines():
            _, controllers, path = line.split(":", 2)
            if not controllers or controller in controllers.split(","):
                group = PurePosixPath(path.lstrip("/"))
                yield from (_GROUPS / controllers / each for each in (group, *group.parents))


def _room() -> Iterator[int]:
    """Yield the bytes that are left under each limit."""
    yield psutil.virtual_memory().available
    for group in _groups("memory"):
        for limit, use, prefix in _MEMORY_FILES:
            with suppress(*_UNSET):
                left = int((group / limit).read_text()) - int((group / use).read_text())
                counts = dict(map(str.split, (group / "memory.stat").read_text().splitlines()))
                # Cached files count as use, but give way.
                yield left + sum(int(counts.get(f"{prefix}{x}_file", 0)) for x in ("active", "inactive"))
    process, slurm = psutil.Process(), os.environ
    if sys.platform == "linux" and (most := process.rlimit(psutil.RLIMIT_AS)[0]) != psutil.RLIM_INFINITY:
        yield most - process.memory_info().vms
    # SLURM may enforce its limit by watching the job, with no control group. To it, 0 is all the memory.
    with suppress(*_UNSET):
        if megabytes := int(
            slurm.get("SLURM_MEM_PER_NODE")
            or int(slurm["SLURM_MEM_PER_CPU"]) * int(slurm["SLURM_CPUS_ON_NODE"])
        ):
            yield megabytes * 2**20 - process.memory_info().rss


def free_memory() -> int:
    """Return how many more bytes this process can take."""
    return max(0, min(_room()))


@cache
def granted_cores() -> float:
    """Return how many cores' time the job is granted, or infinity."""
    grants = [math.inf]
    for group in _groups("cpu"):
        for names in _CPU_FILES:
            with suppress(*_UNSET):
                quota, period = map(int, " ".join((group / name).read_text() for name in names).split())
                grants += [math.ceil(quota / period)] if quota > 0 else []
    with suppress(*_UNSET):
        grants.append(int(os.environ.get("SLURM_CPUS_PER_TASK") or os.environ["SLURM_CPUS_ON_NODE"]))
    return min(grants)
