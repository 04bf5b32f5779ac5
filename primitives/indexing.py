"""Tells whether a function only reads and writes single numbers of its state.

Such a function can be given a `memoryview`, which Python indexes several times as fast as an array.
"""

import ast
import inspect
import textwrap
from collections.abc import Mapping
from types import FunctionType
from typing import Any

import numpy as np

from primitives.purity import look_up, outside_names


def only_indexes(function: Any, place: int = 0, callers: tuple[Any, ...] = ()) -> bool:
    """Whether that holds for its argument at `place`, and in the functions that it is passed to."""
    if function is len:
        return True
    if not isinstance(function, FunctionType) or function in callers:
        return False
    code, outside = function.__code__, outside_names(function)
    try:
        [definition] = ast.parse(textwrap.dedent(inspect.getsource(code))).body
    except (OSError, SyntaxError, ValueError):  # typed at a prompt, or part of a longer statement
        return False
    if getattr(definition, "name", None) != code.co_name or place >= code.co_argcount:
        return False
    if any(_may_slice(look_up(function, name)) for name in outside):
        return False

    def is_harmless(node: ast.AST, use: ast.AST) -> bool:
        if isinstance(node, ast.Subscript) and use is node.value:
            parts = ast.walk(node.slice)
            return not any(isinstance(each, ast.Slice | ast.Attribute) for each in parts)
        if isinstance(node, ast.Call) and (name := getattr(node.func, "id", None)) in outside:
            plain = use in node.args and ast.Starred not in map(type, node.args)
            callee = look_up(function, name)
            return plain and only_indexes(callee, node.args.index(use), (*callers, function))
        return False

    return all(
        is_harmless(node, child)
        for node in ast.walk(definition)
        for child in ast.iter_child_nodes(node)
        if isinstance(child, ast.Name) and child.id == code.co_varnames[place]
    )


def _may_slice(value: Any) -> bool:
    held = value.values() if isinstance(value, Mapping) else value
    things = held if isinstance(value, Mapping | list | tuple) else [value]
    return any(each is slice or each is np.s_ or isinstance(each, slice) for each in things)
