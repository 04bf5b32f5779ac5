"""`python -m gp`."""

import gc
import sys

from gp.cli import main
from gp.cli.interrupts import exit_on_ctrl_c_while_compiling

if __name__ == "__main__":
    # Searching the libraries' objects for garbage, while they are imported and again at the exit,
    # would be a quarter of a short command's time.
    gc.set_threshold(20_000)
    exit_on_ctrl_c_while_compiling()
    status = main()
    gc.freeze()
    sys.exit(status)
