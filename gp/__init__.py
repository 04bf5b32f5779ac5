"""Genetic programming: plain Python in, compiled speed out.

A name in a folder's `__all__` is a name of `gp`. Its folder is imported when it is first used, so
`import gp` and `python -m gp --help` are instant, and nobody waits for a library they do not use.
"""

import ast

# Neither can be imported once the main thread has ended, and another thread may yet use gp.
import concurrent.futures.process
import concurrent.futures.thread  # noqa: F401
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gp import display

_KEPT_APART = ("cli", "problems")


@cache
def _homes() -> dict[str, str]:
    """Each public name's folder, read from the source so that nothing is imported."""
    homes: dict[str, str] = {}
    for file in sorted(Path(__file__).parent.glob("*/__init__.py")):
        if (folder := file.parent.name) not in _KEPT_APART:
            for statement in ast.parse(file.read_bytes()).body:
                match statement:
                    case ast.Assign(targets=[ast.Name("__all__")], value=names):
                        homes |= dict.fromkeys(ast.literal_eval(names), f"gp.{folder}")
    return homes


def _find(name: str) -> Any:
    if name == "__all__":
        return __dir__()
    if name in _homes():
        return getattr(import_module(_homes()[name]), name)
    if name.isidentifier() and not name.startswith("_") and find_spec(f"gp.{name}"):
        return import_module(f"gp.{name}")
    raise AttributeError(f"module 'gp' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted([*_homes(), "problems"])


def _render(thing: Any) -> str | None:
    from gp.reports.notebook import render  # only once a notebook asks

    return render(thing)


display.set_renderer(_render)


if TYPE_CHECKING:
    from gp import problems as problems
    from gp.chromosomes import *
    from gp.encodings import *
    from gp.engine import *
    from gp.estimators import *
    from gp.reports import *
    from gp.storage import *
    from gp.tables import *
    from gp.toolbox import *
    from gp.trees import *
    from gp.worlds import *
else:  # hidden from type checkers, which would otherwise accept any misspelt name

    def __getattr__(name: str) -> Any:
        value = globals()[name] = _find(name)
        return value
