"""The user's options for reading a file. Each is inferred if it is not given."""

from typing import NamedTuple


class Dialect(NamedTuple):
    encoding: str | None = None
    decimal: str | None = None
    sheet: str | None = None
    date_format: str | None = None
    header: int | None = None


def option(name: str) -> str:
    """An option's name on the command line and in Python, for a message that both give."""
    return f"--{name.replace('_', '-')} ({name}= in Python)"
