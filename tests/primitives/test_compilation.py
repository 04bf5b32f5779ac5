"""Signals during a compilation, and the events of Numba's that `compilation.py` listens to."""

import gc
import io
import math
import signal
import sys
import threading
from contextlib import suppress

import pytest
from llvmlite.binding import ExecutionEngine
from numba.core import event

from gp.engine.utils.signals import announce_interrupt
from primitives.compiler import compilation
from primitives.compiler.disk_cache import cached_cfunc

NESTED = """
@inner
def double(x):
    return 2 * x

@kernel
def run(x):
    return double(x) + 1
"""


class AtPass(event.Listener):
    def __init__(self, number, action):
        self.number, self.action, self.passes = number, action, 0

    def on_start(self, _):
        self.passes += 1
        if self.passes == self.number:
            self.action()

    def on_end(self, _):
        pass


def ctrl_c():
    signal.raise_signal(signal.SIGINT)


@pytest.mark.parametrize("number", [1, 30])  # the second is in the inner function
def test_ctrl_c_stops_the_compiler_at_its_next_pass_and_does_no_harm(fresh_import, number):
    run = fresh_import(tiny=NESTED).run
    listener = AtPass(number, ctrl_c)
    with event.install_listener("numba:run_pass", listener), pytest.raises(KeyboardInterrupt):
        run(1)
    assert listener.passes == number
    assert gc.isenabled() and signal.getsignal(signal.SIGINT) is signal.default_int_handler
    assert run(20) == 41


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_inside_a_callback_of_llvm_is_not_lost(fresh_import, monkeypatch, number):
    find = ExecutionEngine._find_module_ptr
    waiting = [number]

    def find_and_signal(*arguments):
        while waiting:
            signal.raise_signal(waiting.pop())
        return find(*arguments)

    run = fresh_import(tiny=NESTED).run
    monkeypatch.setattr(ExecutionEngine, "_find_module_ptr", find_and_signal)
    earlier = signal.signal(number, lambda *_: sys.exit(3))
    try:
        with pytest.raises(SystemExit):
            run(1)
    finally:
        signal.signal(number, earlier)
    assert run(20) == 41


def test_ctrl_c_stops_the_thread_that_the_main_one_waits_for(fresh_import):
    run, stopped = fresh_import(tiny=NESTED).run, []

    def compile_():
        with pytest.raises(KeyboardInterrupt):
            run(1)
        stopped.append(not run.signatures)

    with pytest.raises(KeyboardInterrupt), event.trigger_event("numba:compiler_lock"):
        ctrl_c()
        (other := threading.Thread(target=compile_)).start()
        other.join()
    assert stopped == [True]


@pytest.mark.parametrize("worked, kept", [(0, False), (60, True)])
def test_only_a_search_that_has_worked_for_a_while_is_kept(fresh_import, monkeypatch, worked, kept):
    run = fresh_import(tiny=NESTED).run
    monkeypatch.setattr(compilation._stopwatch, "first_kernel", compilation.clock() - worked)
    monkeypatch.setattr("gp.engine.utils.signals._SECOND_INTERRUPT_SECONDS", 0)
    announced = False
    with suppress(KeyboardInterrupt), event.install_listener("numba:run_pass", AtPass(1, ctrl_c)):
        try:
            run(1)
        except KeyboardInterrupt:
            announce_interrupt(0)
            announced = True
    assert announced == kept


def test_loading_is_neither_announced_nor_taken_for_compiling(fresh_import, monkeypatch, capsys):
    monkeypatch.setattr(compilation._announcer, "wanted", True)
    for compiles in True, False:
        monkeypatch.setattr(compilation._announcer, "done", False)
        monkeypatch.setattr(compilation._passes, "latest", -math.inf)
        fresh_import(tiny=NESTED).run(1)
        assert ("Compiling once" in capsys.readouterr().err) == compiles
        assert math.isfinite(compilation._passes.latest) == compiles


def test_a_terminal_counts_the_compiled_functions(fresh_import, monkeypatch):
    terminal = io.StringIO()
    terminal.isatty = lambda: True
    monkeypatch.setattr("sys.stderr", terminal)
    for name, value in ("wanted", True), ("done", False), ("_functions", 7):
        monkeypatch.setattr(compilation._announcer, name, value)
    fresh_import(tiny=NESTED).run(1)
    assert "\r7 functions compiled" in terminal.getvalue()
    assert not terminal.getvalue().split("\r")[-2].strip()  # the line is wiped
    assert compilation._announcer._functions == 9


def test_a_loop_that_is_called_by_its_address_is_announced_too(fresh_import, monkeypatch, capsys):
    monkeypatch.setattr(compilation._announcer, "wanted", True)
    for compiles in True, False:
        monkeypatch.setattr(compilation._announcer, "done", False)
        cached_cfunc(fresh_import(tiny=NESTED).double, "int64(int64)")
        assert ("Compiling once" in capsys.readouterr().err) == compiles
