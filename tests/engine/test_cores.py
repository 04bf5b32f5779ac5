import math
import os

import joblib
import pytest

from gp.engine.parallel import cores
from gp.engine.parallel.threads import thread_count

V1 = {"cpu/cpu.cfs_period_us": "100000\n"}
QUOTAS = {
    "no control groups": ("", {}, math.inf),
    "no limit": ("0::/\n", {"cpu.max": "max 100000\n"}, math.inf),
    "a container": ("0::/\n", {"cpu.max": "150000 100000\n"}, 2),
    "a limit on an outer group": (
        "0::/user/job\n",
        {"user/cpu.max": "300000 100000\n", "user/job/cpu.max": "800000 100000\n"},
        3,
    ),
    "version 1": ("2:cpu,cpuacct:/docker/a\n", V1 | {"cpu/cpu.cfs_quota_us": "50000\n"}, 1),
    "version 1, no limit": ("2:cpu:/\n", V1 | {"cpu/cpu.cfs_quota_us": "-1\n"}, math.inf),
}


@pytest.mark.parametrize("groups, limits, expected", QUOTAS.values(), ids=QUOTAS)
def test_the_quota_is_read(tmp_path, groups, limits, expected):
    files = {f"sys/fs/cgroup/{name}": text for name, text in limits.items()}
    for name, text in (files | {"proc/self/cgroup": groups}).items() if groups else ():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert cores.cpu_quota(tmp_path) == expected


@pytest.fixture
def sixteen_cores(monkeypatch):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(16), raising=False)
    monkeypatch.setattr(cores, "cpu_quota", lambda: math.inf)
    monkeypatch.delenv("NUMBA_NUM_THREADS", raising=False)


def test_no_more_threads_than_the_quota(sixteen_cores, monkeypatch):
    assert thread_count(None) == 16
    monkeypatch.setattr(cores, "cpu_quota", lambda: 3)
    assert list(map(thread_count, [None, -1, -2, 2, 8])) == [3, 3, 2, 2, 3]


def test_a_worker_takes_its_share_unless_it_is_given_a_number(sixteen_cores, monkeypatch):
    calls = [joblib.delayed(thread_count)(n_jobs) for n_jobs in (None, -1, 8)]
    assert joblib.Parallel(1)(calls) == [16, 16, 8]
    assert joblib.Parallel(2, backend="threading")(calls) == [1, 1, 8]
    monkeypatch.setenv("NUMBA_NUM_THREADS", "4")
    assert list(map(thread_count, [None, -1, 8])) == [4, 4, 8]
