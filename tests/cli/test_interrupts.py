import os
import subprocess
import sys
from pathlib import Path

import pytest

import gp

# The main thread stays in the compiler, where no handler of Python's runs.
STUCK = """
import os, runpy, signal, time
import gp.cli
from numba.core import event
import primitives.compiler.jit

def main():
    with event.trigger_event("numba:compiler_lock"), event.trigger_event("numba:run_pass"):
        os.kill(os.getpid(), signal.SIGINT)
        time.sleep(20)
        os._exit(0)

gp.cli.main = main
runpy.run_module("gp", run_name="__main__")
"""


@pytest.mark.skipif(os.name != "posix", reason="os.kill ends the process on Windows")
def test_ctrl_c_ends_the_command_without_waiting_for_the_compiler():
    root = Path(gp.__file__).parents[1]
    ended = subprocess.run([sys.executable, "-c", STUCK], cwd=root, capture_output=True)
    assert (ended.returncode, ended.stderr) == (130, b"")
