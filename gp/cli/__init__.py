"""The commands of `python -m gp`. A user's error ends in one plain line and exit status 2."""

import io
import sys
import warnings
from collections.abc import Sequence

import typer

from gp.cli.commands import app
from gp.cli.terminal import say

__all__ = ["main"]

_USAGE_ERROR = 2


def main(arguments: Sequence[str] | None = None) -> int:
    """Run `python -m gp` with these arguments, and return its exit status."""
    arguments = sys.argv[1:] if arguments is None else arguments
    if isinstance(sys.stdout, io.TextIOWrapper):  # a pipe on Windows could not take "Δp"
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_: say(f"warning: {message}")
            return app(arguments or ["--help"], "python -m gp", standalone_mode=False) or 0
    except typer.TyperException as error:
        message = error.format_message()
    except OSError as error:
        message = ": ".join(str(part) for part in (error.filename, error.strerror or error) if part)
    except (ValueError, TypeError) as error:
        message = str(error)
    except MemoryError:
        message = "there is not enough memory for a table or a population of this size"
    say(f"error: {' '.join(message.split())}")
    return _USAGE_ERROR
