"""A tree as closures that call each other: slower to call than source, but far quicker to make."""

from collections import deque
from collections.abc import Callable
from typing import Any

from gp.trees.calling.forms import Forms
from gp.trees.nodes import Nodes
from gp.trees.symbols import Kind, Symbol

Closure = Callable[[tuple[Any, ...]], Any]
"""Takes the program's inputs."""

_KEPT = 8  # a whole population's closures would keep the garbage collector busy

# How a closure gets an argument. Leaves are half the nodes, and need no closures of their own.
_INPUT, _VALUE, _CALL = "inputs[{}]", "{}", "{}(inputs)"
_ROLES = {Kind.INPUT: _INPUT, Kind.CONSTANT: _VALUE, Kind.VALUE: _VALUE}


class Linker:
    """Makes closures from the same forms that a program's source is written with."""

    def __init__(self, symbols: list[Symbol], forms: Forms) -> None:
        self._symbols, self._forms = symbols, forms
        self._roles = [_ROLES.get(symbol.kind, _CALL) for symbol in symbols]
        self._arities = [len(symbol.takes) for symbol in symbols]
        self._makers: dict[tuple[Any, ...], Callable[..., Closure]] = {}
        self._latest: deque[Closure] = deque(maxlen=_KEPT)

    def link(self, row: Nodes) -> Closure:
        """The root's closure. Only the latest few are kept alive, so hold it weakly."""
        stack: list[Any] = []
        roles: list[str] = []
        for op, _, number in reversed(row.tolist()):
            role = self._roles[op]
            if role is _INPUT:
                stack.append(op)
            elif role is _VALUE:
                symbol = self._symbols[op]
                is_named = symbol.kind is Kind.VALUE
                stack.append(symbol.meaning if is_named else symbol.value_of(number))
            else:
                first = len(stack) - self._arities[op]
                shape = (self._forms.texts[op], *roles[first:])
                stack[first:] = [(self._makers.get(shape) or self._maker(shape))(*stack[first:])]
                del roles[first:]
            roles.append(role)
        root = stack[0] if roles[0] is _CALL else self._maker(("{}", roles[0]))(stack[0])
        self._latest.append(root)
        return root

    def _maker(self, shape: tuple[str, ...]) -> Callable[..., Closure]:
        """For a node's text and its arguments' roles, last first: from those to its closure."""
        if shape not in self._makers:
            text, *roles = shape
            names = [f"c{index}" for index in range(len(roles))]
            body = text.format(*reversed(list(map(str.format, roles, names))), n="")
            source = f"lambda {','.join(names)}: lambda inputs: {body}"
            self._makers[shape] = eval(source, self._forms.scope)
        return self._makers[shape]
