"""Genetic programming: plain Python in, compiled speed out."""

from importlib import import_module
from typing import Any

from gp.chromosomes import *
from gp.engine import *
from gp.toolbox import *
from gp.trees import *

# These pull in scikit-learn, pandas or plotting, so they are imported on first use.
_LAZY = {
    "SymbolicRegressor": "gp.estimators",
    "SymbolicClassifier": "gp.estimators",
    "SymbolicTransformer": "gp.estimators",
    "draw": "gp.reports",
    "draw_variation": "gp.reports",
    "report": "gp.reports",
    "save": "gp.storage",
    "load": "gp.storage",
}


def __getattr__(name: str) -> Any:
    if name == "problems":
        return import_module("gp.problems")
    if name in _LAZY:
        return getattr(import_module(_LAZY[name]), name)
    raise AttributeError(f"module 'gp' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted([*globals(), *_LAZY, "problems"])
