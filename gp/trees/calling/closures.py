"""A tree as closures that call each other: slower to call than source, but far quicker to make."""

from collections import deque
from collections.abc import Callable
from typing import Any

from gp.trees.nodes import Nodes
from gp.trees.symbols import Symbol

_KEPT = 8  # a whole population's closures would keep the garbage collector busy

Closure = Callable[..., Any]


class Linker:
    """Makes closures from the same `forms`, by op, that a program's source is written with."""

    def __init__(
        self, symbols: list[Symbol], forms: list[str], inputs: str, scope: dict[str, Any]
    ) -> None:
        self._symbols, self._forms, self._inputs, self._scope = symbols, forms, inputs, dict(scope)
        self._arities = [len(symbol.takes) for symbol in symbols]
        self._makers: dict[int, Callable[..., Closure]] = {}
        self._latest: deque[Closure] = deque(maxlen=_KEPT)

    def link(self, row: Nodes) -> Closure:
        """The root's closure. Only the latest few are kept alive, so hold it weakly."""
        makers, arities = self._makers, self._arities
        stack: list[Closure] = []
        for op, _, value in reversed(row.tolist()):
            make = makers.get(op) or self._maker(op)
            if arity := arities[op]:
                stack[-arity:] = [make(*stack[: -arity - 1 : -1])]
            else:
                stack.append(make(value))
        self._latest.append(stack[0])
        return stack[0]

    def _maker(self, op: int) -> Callable[..., Closure]:
        """From a node's arguments, or a leaf's value, to its closure."""
        names = [f"c{index}" for index in range(self._arities[op])]
        text = self._forms[op].format(*(f"{name}({self._inputs})" for name in names), n="")
        source = f"lambda {','.join(names) or 'value'}: lambda {self._inputs}: {text or 'value'}"
        make, convert = eval(source, self._scope), self._symbols[op].value_of
        self._makers[op] = make if text else lambda number: make(convert(number))
        return self._makers[op]
