"""A function's source as a syntax tree, and matching that against patterns."""

import ast
import builtins
import inspect
import math
import textwrap
from collections.abc import Callable
from functools import lru_cache
from typing import Any, NamedTuple

from primitives.compiler.bytecode import resolve

_HOLES = ("a", "b", "c")


class Definition(NamedTuple):
    parameters: list[str]
    body: Any
    """The expression that it returns, or its statements as a module if there are several."""


@lru_cache(maxsize=1024)
def definition_of(function: Callable[..., Any]) -> Definition | None:
    """`None` if there is no source, or it has other names than its own, Python's and `math`."""
    if not inspect.isfunction(function) or hasattr(function, "__wrapped__"):
        return None
    try:
        tree = ast.parse(textwrap.dedent(inspect.getsource(function))).body[0]
    except (OSError, SyntaxError):
        return None
    if not isinstance(tree, ast.FunctionDef) or function.__defaults__ or function.__kwdefaults__:
        return None
    statements = tree.body[ast.get_docstring(tree) is not None :]
    body: Any = ast.Module(statements, [])
    parameters = list(inspect.signature(function).parameters)
    names = {node.id for node in ast.walk(body) if isinstance(node, ast.Name)}
    for name in names - {*parameters, *local_names(body)}:
        if resolve(function, name) is not (math if name == "math" else vars(builtins).get(name)):
            return None
    if not {"math", *vars(builtins), *local_names(body)}.isdisjoint(parameters):
        return None
    is_one_line = len(statements) == 1 and isinstance(statements[0], ast.Return)
    return Definition(parameters, body.body[0].value if is_one_line else body)


def local_names(tree: ast.AST) -> list[str]:
    """The names that it assigns to, loops with, or gives to a lambda."""
    names = [
        node.arg if isinstance(node, ast.arg) else node.id
        for node in ast.walk(tree)
        if isinstance(node, ast.arg) or (isinstance(node, ast.Name) and type(node.ctx) is ast.Store)
    ]
    return list(dict.fromkeys(names))


def pattern(text: str) -> ast.AST:
    """An expression or statements, in which the names a, b and c stand for any expression."""
    module: Any = ast.parse(text)
    return module.body[0].value if len(module.body) == 1 else module


def match(wanted: Any, found: Any) -> list[ast.expr] | None:
    """What the pattern's holes stand for, in the order a, b, c; `None` if it does not match."""
    holes: dict[str, ast.expr] = {}

    def same(first: Any, second: Any) -> bool:
        if isinstance(first, ast.Name) and first.id in _HOLES:
            holes[first.id] = second
            return isinstance(second, ast.expr)
        if type(first) is not type(second):
            return False
        if isinstance(first, list):
            return len(first) == len(second) and all(map(same, first, second))
        if isinstance(first, ast.AST):
            return all(same(part, getattr(second, name)) for name, part in ast.iter_fields(first))
        return bool(first == second)

    return [holes[name] for name in sorted(holes)] if same(wanted, found) else None
