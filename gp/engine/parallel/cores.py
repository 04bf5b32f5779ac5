"""How many cores this process may use."""

import math
import os
from contextlib import suppress
from functools import cache
from pathlib import Path

from gp.engine.parallel.pool import configured_backend


def available_cores() -> int:
    """The cores that this process was given, which under Slurm or Docker are not the machine's."""
    given = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return int(min(given or 1, cpu_quota()))


def default_cores() -> int:
    """The available cores, or this worker's share of them inside a joblib pool."""
    if (share := os.environ.get("NUMBA_NUM_THREADS", "")).isdecimal():  # loky's workers have it set
        return max(1, min(int(share), available_cores()))
    # joblib's other back ends do not say how many workers there are.
    backend = configured_backend()
    return 1 if backend and backend.nesting_level else available_cores()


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
    """The folders of the control groups that limit this process's CPU, and of their ancestors."""
    folders: list[Path] = []
    with suppress(OSError):
        for line in (root / "proc/self/cgroup").read_text().splitlines():
            _, controllers, name = line.split(":", 2)
            if not controllers or "cpu" in controllers.split(","):
                mount = root / "sys/fs/cgroup" / ("cpu" if controllers else "")
                group = Path(name.lstrip("/"))
                folders += [mount / each for each in (group, *group.parents)]
    return folders
