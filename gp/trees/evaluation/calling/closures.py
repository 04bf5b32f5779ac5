"""A program as closures that call each other: slower than source, but far quicker to make.

This is Feeley and Lapalme's closure generation. Python compiles a factory once for each pattern of
an op and its kinds of operand, and a node's closure is then one call of that factory.
"""

from collections.abc import Callable, Sequence
from typing import Any

from gp.trees.evaluation.calling.templates import Templates
from gp.trees.structure import Record, live_branches, referenced_in
from gp.trees.symbols import Kind, Symbol

Closure = Callable[[Sequence[Any]], Any]
"""Takes the program's inputs, followed by its shared results; or a subroutine's arguments."""

_MAX_NODES = 400  # closures recurse as deep as the program is

# The kinds of operand, as the code that reads one. Leaves need no closures of their own.
_INPUT, _VALUE, _CLOSURE = "inputs[{}]", "{}", "{}(inputs)"
_CALL, _REFERENCE = Kind.CALL, Kind.REFERENCE  # looking up an enum's member takes as long as a call


class ClosureCompiler:
    """Makes the closures of one vocabulary's programs."""

    def __init__(self, templates: Templates) -> None:
        self._templates, self._vocabulary = templates, templates.vocabulary
        self._ops = [
            (*self._operand(op, symbol), len(symbol.takes), symbol.kind)
            for op, symbol in enumerate(self._vocabulary.symbols)
        ]
        self._factories: dict[tuple[str, ...], Callable[..., Closure]] = {}

    def compile(self, nodes: list[Record]) -> Closure | None:
        """The program's closure; None if it is too large, or must run from right to left."""
        if len(nodes) > _MAX_NODES or not self._templates.nestable:
            return None
        main, definitions = live_branches(nodes, self._vocabulary.symbols)
        subroutines: dict[int, Closure] = {}
        for definition, body in definitions:
            subroutines[definition.index] = self._branch(body, subroutines)
        return self._branch(main, subroutines)

    def _branch(self, nodes: list[Record], subroutines: dict[int, Closure]) -> Closure:
        ops, factories, vocabulary, at = self._ops, self._factories, self._vocabulary, len(nodes)
        referenced = referenced_in(nodes, vocabulary.symbols) if vocabulary.structure.shared else ()
        shared: list[Closure] = []
        slots: dict[int, int] = {}  # where in `inputs` each shared node's result will be
        operands: list[Any] = []
        accesses: list[str] = []
        for op, _, value in reversed(nodes):
            access, detail, arity, kind = ops[op]
            at -= 1
            if access is _VALUE:
                operands.append(detail(value))
            elif access is _INPUT:
                operands.append(slots[at + int(value)] if kind is _REFERENCE else detail)
            else:
                first = len(operands) - arity
                if kind is _CALL:
                    operands.append(subroutines[vocabulary.symbols[op].index])
                    accesses.append(_VALUE)
                pattern = (detail, *accesses[first:])
                factory = factories.get(pattern) or self._factory(pattern)
                operands[first:] = [factory(*operands[first:])]
                del accesses[first:]
            if at in referenced:
                shared.append(self._as_closure(operands[-1], access))
                access = _INPUT
                operands[-1] = slots[at] = len(vocabulary.inputs) + len(slots)
            accesses.append(access)
        root = self._as_closure(operands[0], accesses[0])
        return _with_shared_results(shared, root) if shared else root

    def _operand(self, op: int, symbol: Symbol) -> tuple[str, Any]:
        """How an op's result is read, and its index, what decodes its value, or its template."""
        return {
            Kind.INPUT: (_INPUT, op),
            Kind.PARAMETER: (_INPUT, symbol.index),
            Kind.REFERENCE: (_INPUT, None),
            Kind.CONSTANT: (_VALUE, symbol.value_of if symbol.holds is object else symbol.holds),
            Kind.VALUE: (_VALUE, lambda _: symbol.meaning),
            Kind.CALL: (_CLOSURE, f"{{}}(({'{},' * len(symbol.takes)}))"),
        }.get(symbol.kind, (_CLOSURE, self._templates.texts[op]))

    def _as_closure(self, operand: Any, access: str) -> Closure:
        return operand if access is _CLOSURE else self._factory(("{}", access))(operand)

    def _factory(self, pattern: tuple[str, ...]) -> Callable[..., Closure]:
        """`pattern` is a template, followed by how to read each operand from last to first."""
        if pattern not in self._factories:
            template, *accesses = pattern
            names = [f"c{index}" for index in range(len(accesses))]
            body = template.format(*reversed(list(map(str.format, accesses, names))), n="")
            # As defaults, the operands need no cells, which are slower to make and to collect.
            defaults = "".join(f", {name}={name}" for name in names)
            source = f"lambda {','.join(names)}: lambda inputs{defaults}: {body}"
            self._factories[pattern] = eval(source, self._templates.scope)
        return self._factories[pattern]


def _with_shared_results(shared: list[Closure], root: Closure) -> Closure:
    def run(inputs: Sequence[Any]) -> Any:
        known = [*inputs]
        for closure in shared:
            known.append(closure(known))
        return root(known)

    return run
