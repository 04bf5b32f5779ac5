"""The commands of `python -m gp`, and the reading of users' tables."""

from gp.cli.program import main

__all__ = ["main"]
