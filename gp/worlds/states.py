"""What a function that runs in Python is given for a state."""

import ast
import inspect
import textwrap
from collections.abc import Mapping
from types import FunctionType
from typing import Any

import numpy as np
from numpy.typing import NDArray

from primitives.compiler.purity import look_up, outside_names

State = NDArray[Any]


class FractionError(ValueError):
    """A number that a state of whole numbers would have cut short in silence."""


class _WholeNumbers(np.ndarray):
    def __setitem__(self, index: Any, value: Any) -> None:
        if (
            not isinstance(value, int | np.integer)
            and self.dtype.kind == "i"
            and np.any(np.mod(value, 1))
        ):
            raise FractionError(
                f"state[{index}] cannot hold {value}, as starts has only whole numbers: "
                "write one of them as a float, such as 0.0, or round this with int()"
            )
        super().__setitem__(index, value)


def guarded(state: State) -> State:
    """The same memory, which refuses fractions if it cannot hold them."""
    return state.view(_WholeNumbers) if state.dtype.kind == "i" else state


def only_indexes(function: Any, place: int = 0, callers: tuple[Any, ...] = ()) -> bool:
    """Whether it only reads and writes single numbers of this argument, as do those that it calls.

    It can then be given a `memoryview`, which Python indexes several times as fast as an array.
    """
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

    def is_harmless(node: ast.AST, use: ast.Name) -> bool:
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
