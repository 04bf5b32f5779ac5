"""`python -m gp`."""

import gc
import sys

from gp.cli import main

if __name__ == "__main__":
    # Searching the libraries' objects for garbage, while they are imported and again at the exit,
    # would be a quarter of a short command's time.
    gc.set_threshold(20_000)
    status = main()
    gc.freeze()
    sys.exit(status)
