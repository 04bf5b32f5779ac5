"""What a file may not tell about itself."""

from typing import NamedTuple


class Dialect(NamedTuple):
    encoding: str | None = None
    decimal: str | None = None
    sheet: str | None = None
    date_format: str | None = None
    header: int | None = None


def option(name: str) -> str:
    """For a message that both the commands and `read_table` give."""
    return f"--{name.replace('_', '-')} ({name}= in Python)"
