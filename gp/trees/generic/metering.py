"""A program's source with a limit on its work, so that a call cannot run away with the machine."""

import ast
from collections.abc import Iterable
from typing import Any

METER = "_meter"
"""The keyword argument of the metered function. No name of the program's starts with `_`."""

_STEPS = 2**24
_STEPS_PER_PAIR = 10  # of characters in the inputs, so that a quadratic program takes any input


class Meter:
    """One call's steps: a turn of a loop, an item of a new sequence, or a product of two words."""

    def __init__(self, inputs: Any) -> None:
        self._inputs, self._steps, self._limit = inputs, 0, _STEPS

    def spend(self, steps: int = 1) -> bool:
        self._steps += steps
        if self._steps > self._limit:
            self._limit = _STEPS + _STEPS_PER_PAIR * len(repr(self._inputs)) ** 2
            if self._steps > self._limit:
                raise OverflowError(
                    f"the program needs more than {self._limit:,} steps for these inputs; "
                    "the function that python() gives has no limit"
                )
        return True

    def made(self, value: Any) -> Any:
        """For a result that cannot be much larger than its operands. The others pay first."""
        if isinstance(value, str | list):
            self.spend(len(value))
        return value

    def multiply(self, a: Any, b: Any) -> Any:
        if isinstance(a, str | list):
            self.spend(len(a) * max(b, 0))
        elif type(a) is type(b) is int:
            self.spend((a.bit_length() // 64) * (b.bit_length() // 64))
        return a * b

    def range(self, *arguments: int) -> Any:
        self.spend(len(numbers := range(*arguments)))
        return numbers

    def replace(self, text: str, old: str, new: str) -> str:
        self.spend(len(text) + text.count(old) * len(new))
        return text.replace(old, new)

    def join(self, separator: str, parts: Iterable[str]) -> str:
        parts = list(parts)
        self.spend(len(separator) * len(parts) + sum(map(len, parts)))
        return separator.join(parts)


def _call(method: str, *arguments: Any) -> ast.Call:
    return ast.Call(
        ast.Attribute(ast.Name(METER, ast.Load()), method, ast.Load()), [*arguments], []
    )


class _Metering(ast.NodeTransformer):
    def visit(self, node: Any) -> Any:
        match self.generic_visit(node):
            case ast.BinOp(left, ast.Mult(), right):
                return _call("multiply", left, right)
            case ast.Call(ast.Name("range"), arguments):
                return _call("range", *arguments)
            case ast.Call(ast.Attribute(text, "replace" | "join" as method), arguments):
                return _call(method, text, *arguments)
            case ast.Call() | ast.BinOp(op=ast.Add()) | ast.Subscript(slice=ast.Slice()):
                return _call("made", node)
            case ast.comprehension():
                node.ifs.insert(0, _call("spend"))
            case ast.For():
                node.body.insert(0, ast.Expr(_call("spend")))
        return node


def metered(source: str) -> ast.Module:
    """The module, whose last statement is the function that then needs a `Meter`."""
    module = _Metering().visit(ast.parse(source))
    module.body[-1].args.kwonlyargs.append(ast.arg(METER))
    module.body[-1].args.kw_defaults.append(None)
    return ast.fix_missing_locations(module)
