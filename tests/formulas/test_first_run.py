"""The further processes of a first fit."""

import subprocess
import sys

import numpy as np
import pytest
from numba.core import event

import gp
from gp.formulas.expression import genome
from gp.formulas.expression.fingerprints import fingerprints
from gp.formulas.mutation import operator
from gp.formulas.search import first_run


def test_they_compile_the_very_kernels_that_a_fit_calls():
    X = np.random.default_rng(0).uniform(1, 2, (30, 2))
    gp.SymbolicRegressor(generations=2, n_jobs=1).fit(X, X[:, 0] ** 1.7)
    with event.install_recorder("numba:compile") as recorder:
        first_run._compile(["forms", "changes", "fitting"])
    compiled = {each.data["dispatcher"].__name__ for _, each in recorder.buffer}
    assert not compiled & {"fit_exponents", "simplify", "_swap_subtrees", "_penalised", "_graft"}
    assert not compiled & {"description_lengths", "reshape_rows", "_kinds", "_times_beaten"}
    assert len(fingerprints.signatures) == 1


@pytest.mark.parametrize("group", ["forms", "changes", "fitting"])
def test_only_one_group_has_each_of_the_largest_kernels(group, monkeypatch):
    called = set()
    monkeypatch.setattr(operator, "fit_exponents", lambda *_: called.add("fitting"))
    monkeypatch.setattr(genome, "simplify", lambda *_: called.add("forms"))
    first_run._compile([group])
    assert called == {group} - {"changes"}


def test_they_start_only_for_a_first_fit_on_several_cores_and_never_outlive_it(monkeypatch):
    started, start = [], subprocess.Popen

    def spy(*arguments, **options):
        started.append(start(*arguments, **options))
        return started[-1]

    monkeypatch.setattr(subprocess, "Popen", spy)
    monkeypatch.setattr(first_run, "thread_count", lambda n_jobs: n_jobs)
    for lacking, n_jobs, processes in (False, 2, 0), (True, 1, 0), (True, 2, 1), (True, 8, 3):
        started.clear()
        monkeypatch.setattr(first_run, "is_worth_compiling_aside", lambda _, it=lacking: it)
        with first_run.compiling_aside(n_jobs), first_run.compiling_aside(n_jobs):
            assert len(started) == processes
        assert all(each.returncode is not None for each in started)


def test_each_ends_by_itself_when_the_fit_is_killed():
    never_done = first_run._PROGRAM.split("from gp")[0] + "import time; time.sleep(20); exit(1)"
    assert subprocess.run([sys.executable, "-c", never_done], input=b"").returncode == 0
