import contextlib
import os
import sys

import numpy as np
import pytest

import gp
from gp.engine.utils import progress


def run(**settings):
    gp.evolve(gp.Problem(gp.Bits(20), sum, "max"), generations=3, seed=1, **settings)


@pytest.fixture(autouse=True)
def refresh_at_once(monkeypatch):
    monkeypatch.setattr(progress, "_REFRESH_SECONDS", 0)
    monkeypatch.setattr(progress, "announce_compilation", lambda: None)
    monkeypatch.delitem(sys.modules, "ipykernel", raising=False)


def shown_on(reader, writer, **settings):
    with os.fdopen(writer, "w", encoding="utf-8") as stream, contextlib.redirect_stderr(stream):
        run(**settings)
        print("end", file=stream, flush=True)
        shown = b""
        while not shown.rstrip().endswith(b"end"):
            shown += os.read(reader, 4096)
    os.close(reader)
    return shown.decode().rstrip().removesuffix("end")


def terminal():
    termios = pytest.importorskip("termios")
    reader, writer = os.openpty()
    termios.tcsetwinsize(writer, (24, 100))
    return reader, writer


def test_a_bar_on_a_terminal():
    shown = shown_on(*terminal())
    assert "100%" in shown
    assert "generation 3, best " in shown


def test_silent_in_a_pipe(capsys):
    assert shown_on(*os.pipe()) == ""
    assert capsys.readouterr().out == ""


def test_the_setting_overrules_both():
    assert shown_on(*terminal(), progress=False) == ""
    assert "generation 3" in shown_on(*os.pipe(), progress=True)


@pytest.mark.parametrize("estimator", ["SymbolicRegressor", "SymbolicODE"])
def test_an_estimator_explains_the_wait_before_its_first_kernel(estimator, monkeypatch):
    def announced():
        raise InterruptedError

    monkeypatch.setattr(progress, "announce_compilation", announced)
    monkeypatch.setattr("gp.estimators.search_space.Formulas", None)  # it compiles the first
    t = np.arange(20.0)
    with pytest.raises(InterruptedError):
        getattr(gp, estimator)(progress=True).fit(t[:, None] ** 2, t)
