"""A toolbox's `mate` and `mutate`, called as DEAP's loops and examples call them."""

import functools
import inspect
import random
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from deap import base, tools
from deap.gp import PrimitiveTree

from gp.engine.operators.deap_variation import is_deaps, static_limit, undecorated

Operator = Callable[..., Any]

_SWAPPING_SLICES = (tools.cxOnePoint, tools.cxTwoPoint)


def variation(toolbox: base.Toolbox, name: str, sample: Any) -> Operator | None:
    """The operator of this name, for individuals like `sample`."""
    if (operator := getattr(toolbox, name, None)) is None:
        return None
    function, varied = undecorated(operator), operator
    if is_forest(sample) and getattr(function, "__module__", "") == "deap.gp":
        varied = functools.partial(_on_one_tree, operator, _psets_for(operator, toolbox))
    elif isinstance(sample, np.ndarray) and function in _SWAPPING_SLICES:
        varied = functools.partial(_on_lists, operator)
    elif is_deaps(operator) or static_limit(operator):
        return operator
    return _Registered(varied, operator)


def is_forest(individual: Any) -> bool:
    """Whether it is a list of trees, as a program with automatically defined functions is."""
    return isinstance(individual, list) and any(isinstance(x, PrimitiveTree) for x in individual)


class _Registered:
    """A wrapped operator that keeps the registered one's name and keywords for its repr."""

    def __init__(self, varied: Operator, registered: Operator) -> None:
        self._varied = varied
        self.func = getattr(registered, "func", registered)
        self.keywords = getattr(registered, "keywords", {})

    def __call__(self, *parents: Any) -> Any:
        children = self._varied(*parents)
        # An operator written for the user's own loop may edit in place and return nothing.
        return parents if children is None or children is parents[0] else children


def _psets_for(operator: Any, toolbox: base.Toolbox) -> Sequence[Any] | None:
    """The set of each tree in a list, if the operator has yet to be given one."""
    pset = inspect.signature(operator).parameters.get("pset")
    if pset is None or pset.default is not pset.empty:
        return None
    keywords = getattr(getattr(toolbox, "compile", None), "keywords", {})
    if "psets" not in keywords:
        raise ValueError(
            "the toolbox's operators need each tree's primitive set: "
            "register compile as gp.compileADF with psets=..."
        )
    return keywords["psets"]


def _on_one_tree(operator: Operator, psets: Sequence[Any] | None, *parents: Any) -> Any:
    place = random.randrange(len(parents[0]))
    keywords = {"pset": psets[place]} if psets else {}
    trees = operator(*(parent[place] for parent in parents), **keywords)
    for parent, tree in zip(parents, trees, strict=True):
        parent[place] = tree
    return parents


def _on_lists(operator: Operator, *parents: Any) -> Any:
    """Slices of arrays are views, so swapping them would lose one parent's genes."""
    children = operator(*(parent.tolist() for parent in parents))
    for parent, child in zip(parents, children, strict=True):
        parent[:] = child
    return parents
