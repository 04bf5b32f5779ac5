"""A program as closures that call each other: slower than source, but far quicker to make."""

from collections.abc import Callable, Sequence
from typing import Any

from gp.trees.evaluation.calling.forms import Forms
from gp.trees.structure import Record, recalled_in
from gp.trees.symbols import Kind, Symbol
from gp.trees.vocabulary import Vocabulary

Closure = Callable[[Sequence[Any]], Any]
"""Takes the program's inputs, followed by its shared results; or a subroutine's arguments."""

_MOST_NODES = 400  # closures recurse as deep as the program is

# How a closure gets an argument. Leaves are half the nodes, and need no closures of their own.
_INPUT, _VALUE, _CALL = "inputs[{}]", "{}", "{}(inputs)"
_ROLES = {Kind.INPUT: _INPUT, Kind.PARAMETER: _INPUT, Kind.CONSTANT: _VALUE, Kind.VALUE: _VALUE}
_SUBROUTINE, _RECALL = Kind.CALL, Kind.RECALL  # looking up a member takes as long as a call


class Linker:
    """Makes closures from the same forms that a program's source is written with."""

    def __init__(self, vocabulary: Vocabulary, forms: Forms) -> None:
        self._forms, self._inputs = forms, len(vocabulary.inputs)
        self._shared = vocabulary.structure.shared
        self._symbols = vocabulary.symbols
        self._plans = [self._plan(op, symbol) for op, symbol in enumerate(vocabulary.symbols)]
        self._makers: dict[tuple[Any, ...], Callable[..., Closure]] = {}

    def can_link(self, nodes: list[Record]) -> bool:
        return len(nodes) <= _MOST_NODES and self._forms.nestable

    def link(self, nodes: list[Record]) -> Closure:
        """The program's closure."""
        main, definitions = self._forms.needed(nodes)
        bodies: dict[int, Closure] = {}
        for definition, body in definitions:
            bodies[definition.index] = self._branch(body, bodies)
        return self._branch(main, bodies)

    def _branch(self, nodes: list[Record], bodies: dict[int, Closure]) -> Closure:
        plans, makers, at = self._plans, self._makers, len(nodes)
        recalled = recalled_in(nodes, self._symbols) if self._shared else ()
        steps: list[Closure] = []
        slots: dict[int, int] = {}
        stack: list[Any] = []
        roles: list[str] = []
        for op, _, number in reversed(nodes):
            role, detail, arity, kind = plans[op]
            at -= 1
            if role is _INPUT:
                stack.append(detail)
            elif role is _VALUE:
                stack.append(detail(number))
            elif kind is _RECALL:
                role = _INPUT
                stack.append(slots[at + int(number)])
            else:
                first = len(stack) - arity
                if kind is _SUBROUTINE:
                    stack.append(bodies[self._symbols[op].index])
                    roles.append(_VALUE)
                shape = (detail, *roles[first:])
                stack[first:] = [(makers.get(shape) or self._maker(shape))(*stack[first:])]
                del roles[first:]
            if at in recalled:
                steps.append(self._closure(stack[-1], role))
                role = _INPUT
                stack[-1] = slots[at] = self._inputs + len(slots)
            roles.append(role)
        root = self._closure(stack[0], roles[0])
        return _after(steps, root) if steps else root

    def _plan(self, op: int, symbol: Symbol) -> tuple[str, Any, int, Kind]:
        """A symbol's role; its place in the inputs, what gives its value, or its text; and more."""
        detail: Any = {
            Kind.INPUT: op,
            Kind.PARAMETER: symbol.index,
            Kind.CONSTANT: symbol.value_of if symbol.holds is object else symbol.holds,
            Kind.VALUE: lambda _: symbol.meaning,
            Kind.CALL: f"{{}}(({'{},' * len(symbol.takes)}))",
        }.get(symbol.kind, self._forms.texts[op])
        return _ROLES.get(symbol.kind, _CALL), detail, len(symbol.takes), symbol.kind

    def _closure(self, part: Any, role: str) -> Closure:
        return part if role is _CALL else self._maker(("{}", role))(part)

    def _maker(self, shape: tuple[str, ...]) -> Callable[..., Closure]:
        """For a node's text and its arguments' roles, last first: from those to its closure."""
        if shape not in self._makers:
            text, *roles = shape
            names = [f"c{index}" for index in range(len(roles))]
            body = text.format(*reversed(list(map(str.format, roles, names))), n="")
            # As defaults, the parts need no cells, which are slower to make and to collect.
            defaults = "".join(f", {name}={name}" for name in names)
            source = f"lambda {','.join(names)}: lambda inputs{defaults}: {body}"
            self._makers[shape] = eval(source, self._forms.scope)
        return self._makers[shape]


def _after(steps: list[Closure], root: Closure) -> Closure:
    def run(inputs: Sequence[Any]) -> Any:
        known = [*inputs]
        for step in steps:
            known.append(step(known))
        return root(known)

    return run
