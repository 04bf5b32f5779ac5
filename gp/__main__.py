"""`python -m gp`."""

import sys

from gp.cli import main

if __name__ == "__main__":
    sys.exit(main())
