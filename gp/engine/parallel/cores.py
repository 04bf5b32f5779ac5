"""How many cores are this process's to use."""

import math
import os
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path


def available_cores() -> int:
    """The cores that this process was given, which under Slurm or Docker are not the machine's."""
    given = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return int(min(given or 1, cpu_quota()))


def share_of_cores() -> int:
    """Those of them that are not meant for the other workers of a pool that this one is in."""
    if (share := os.environ.get("NUMBA_NUM_THREADS", "")).isdecimal():  # joblib's processes have it
        return max(1, min(int(share), available_cores()))
    # Its other back ends do not say how many workers there are.
    active_backend = getattr(sys.modules.get("joblib.parallel"), "get_active_backend", None)
    return 1 if active_backend and active_backend()[0].nesting_level else available_cores()


@cache
def cpu_quota(root: Path = Path("/")) -> float:
    """The tightest limit of Linux's control groups on this process, in whole cores.

    `joblib.cpu_count` misses those of systemd and Slurm, and importing it would slow a short run.
    """
    quotas = [math.inf]
    for group in _control_groups(root):
        for files in ["cpu.max"], ["cpu.cfs_quota_us", "cpu.cfs_period_us"]:  # versions 2 and 1
            with suppress(OSError, ValueError):  # no limit is "max" or -1
                text = " ".join((group / file).read_text() for file in files)
                quota, period = map(int, text.split())
                if quota > 0:
                    quotas.append(math.ceil(quota / period))
    return min(quotas)


def _control_groups(root: Path) -> list[Path]:
    """The folders of those that ration this process's CPU, and of the groups that they are in."""
    folders: list[Path] = []
    with suppress(OSError):
        for line in (root / "proc/self/cgroup").read_text().splitlines():
            _, controllers, name = line.split(":", 2)
            if not controllers or "cpu" in controllers.split(","):
                mount = root / "sys/fs/cgroup" / ("cpu" if controllers else "")
                group = Path(name.lstrip("/"))
                folders += [mount / each for each in (group, *group.parents)]
    return folders
