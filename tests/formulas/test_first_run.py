"""The second process of a first fit."""

import subprocess

import numpy as np

import gp
from gp.formulas import first_run
from gp.formulas.powers import fit_powers
from primitives.jit import is_on_disk, kernel


def test_it_compiles_the_very_kernels_that_a_fit_calls():
    X = np.random.default_rng(0).uniform(1, 2, (30, 2))
    gp.SymbolicRegressor(generations=2, n_jobs=1).fit(X, X[:, 0] ** 1.7)
    first_run._compile_later_kernels()
    assert len(fit_powers.signatures) == 1


def test_a_kernel_is_on_disk_only_once_compiled():
    def never_called():
        return 1

    assert not is_on_disk(kernel(never_called))
    first_run._compile_later_kernels()
    fresh = type("Unloaded", (), {"signatures": [], "stats": fit_powers.stats})()
    fresh.__qualname__ = fit_powers.__qualname__
    assert is_on_disk(fresh)


def test_it_starts_only_for_a_first_fit_on_several_cores_and_never_outlives_it(monkeypatch):
    started, start = [], subprocess.Popen

    def spy(*arguments, **options):
        started.append(start(*arguments, **options))
        return started[-1]

    monkeypatch.setattr(subprocess, "Popen", spy)
    monkeypatch.setattr(first_run, "thread_count", lambda n_jobs: n_jobs)
    for on_disk, n_jobs in (True, 2), (False, 1), (False, 2):
        monkeypatch.setattr(first_run, "is_on_disk", lambda _, on_disk=on_disk: on_disk)
        with first_run.compiling_aside(n_jobs):
            assert len(started) == (not on_disk and n_jobs > 1)
    assert started[0].returncode is not None
