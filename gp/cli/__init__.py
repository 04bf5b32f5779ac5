"""The commands of `python -m gp`."""

from gp.cli.program import main

__all__ = ["main"]
