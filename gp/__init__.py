"""Genetic programming: plain Python in, compiled speed out.

Nothing is imported until a name is used, so that `import gp` and `python -m gp --help` are instant.
"""

from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

# Every name in these folders' `__all__` is public. They are searched in this order.
_FOLDERS = ("gp.engine", "gp.chromosomes", "gp.trees", "gp.toolbox")

# These pull in scikit-learn, pandas or plotting, so no search for another name may import them.
_LAZY = {
    "SymbolicRegressor": "gp.estimators",
    "SymbolicClassifier": "gp.estimators",
    "SymbolicTransformer": "gp.estimators",
    "draw": "gp.reports",
    "draw_variation": "gp.reports",
    "report": "gp.reports",
    "figures": "gp.reports",
    "history_frame": "gp.reports",
    "compare": "gp.reports",
    "save": "gp.storage",
    "load": "gp.storage",
}


def _public_names() -> list[str]:
    listed = (name for folder in _FOLDERS for name in import_module(folder).__all__)
    return sorted({*listed, *_LAZY, "problems"})


def _find(name: str) -> Any:
    if name == "__all__":
        return _public_names()
    if name in _LAZY:
        return getattr(import_module(_LAZY[name]), name)
    if name.isidentifier() and not name.startswith("_"):
        if find_spec(f"gp.{name}"):
            return import_module(f"gp.{name}")
        for folder in map(import_module, _FOLDERS):
            if name in folder.__all__:
                return getattr(folder, name)
    raise AttributeError(f"module 'gp' has no attribute {name!r}")


def __dir__() -> list[str]:
    return _public_names()


if TYPE_CHECKING:
    from gp import problems as problems
    from gp.chromosomes import *
    from gp.engine import *
    from gp.estimators import *
    from gp.reports import *
    from gp.storage import *
    from gp.toolbox import *
    from gp.trees import *
else:  # hidden from type checkers, which would otherwise accept any misspelt name

    def __getattr__(name: str) -> Any:
        value = globals()[name] = _find(name)
        return value
