"""Ctrl-C during the first compilation ends the command at once.

Python runs a handler only when LLVM returns to it, which can take seconds. A thread can listen.
"""

import os
import signal
import socket
import sys
import threading
import time

from gp.cli.output import INTERRUPTED


def exit_on_ctrl_c_while_compiling() -> None:
    """Start a thread that listens for the rest of this process."""
    reader, writer = socket.socketpair()
    writer.setblocking(False)
    signal.set_wakeup_fd(writer.detach(), warn_on_full_buffer=False)
    threading.Thread(target=_listen, args=(reader,), daemon=True).start()


def _listen(signals: socket.socket) -> None:
    while signals.recv(1)[0] != signal.SIGINT:
        pass
    while not _in_first_compilation():  # finishing with the best so far may still compile
        time.sleep(0.05)
    os._exit(INTERRUPTED)


def _in_first_compilation() -> bool:
    """Look the module up rather than import it, since it imports Numba and may be half loaded."""
    return getattr(
        sys.modules.get("primitives.compiler.compilation"), "in_first_compilation", bool
    )()
