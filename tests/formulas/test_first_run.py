"""The second process of a first fit."""

import subprocess
import sys

import numpy as np
from numba.core import event

import gp
from gp.formulas.expression.fingerprints import fingerprints
from gp.formulas.search import first_run


def test_it_compiles_the_very_kernels_that_a_fit_calls():
    X = np.random.default_rng(0).uniform(1, 2, (30, 2))
    gp.SymbolicRegressor(generations=2, n_jobs=1).fit(X, X[:, 0] ** 1.7)
    with event.install_recorder("numba:compile") as recorder:
        first_run._compile_later_kernels()
    compiled = {each.data["dispatcher"].__name__ for _, each in recorder.buffer}
    assert not compiled & {"description_lengths", "simplify", "_swap_subtrees", "reshape_rows"}
    assert not compiled & {"_kinds", "_times_beaten"}
    assert len(fingerprints.signatures) == 1


def test_it_leaves_the_fitting_of_constants_to_the_fit(monkeypatch):
    for kernel in "fitting.objective._fit_rows", "mutation.operator.fit_exponents":
        monkeypatch.setattr(f"gp.formulas.{kernel}", None)
    first_run._compile_later_kernels()


def test_it_starts_only_for_a_first_fit_on_several_cores_and_never_outlives_it(monkeypatch):
    started, start = [], subprocess.Popen

    def spy(*arguments, **options):
        started.append(start(*arguments, **options))
        return started[-1]

    monkeypatch.setattr(subprocess, "Popen", spy)
    monkeypatch.setattr(first_run, "thread_count", lambda n_jobs: n_jobs)
    for lacking, n_jobs in (False, 2), (True, 1), (True, 2):
        monkeypatch.setattr(first_run, "is_worth_compiling_aside", lambda _, it=lacking: it)
        with first_run.compiling_aside(n_jobs), first_run.compiling_aside(n_jobs):
            assert len(started) == (lacking and n_jobs > 1)
    assert started[0].returncode is not None


def test_it_ends_by_itself_when_the_fit_is_killed():
    never_done = first_run._PROGRAM.split("from gp")[0] + "import time; time.sleep(20); exit(1)"
    assert subprocess.run([sys.executable, "-c", never_done], input=b"").returncode == 0
