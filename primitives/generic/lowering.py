"""From a function's source to the runtime's operations. Built-ins and users' own are alike here."""

import ast
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from typing import Any, NamedTuple

from primitives.generic.primitive_set import is_storable
from primitives.generic.runtime import OPERATIONS, Operation
from primitives.generic.syntax import definition_of, match
from primitives.generic.types import Signature, type_of


class Step(NamedTuple):
    """One operation, or a literal if `operation` is `None`."""

    operation: Operation | None
    operands: tuple[int, ...]
    """Positions among the function's arguments, followed by the results of its steps."""
    signature: Signature
    literal: Any = None


@lru_cache(maxsize=4096)
def lower(function: Callable[..., Any], signature: Signature) -> list[Step] | None:
    """The steps that compute this instance of the function, or `None` if it needs Python."""
    if (definition := definition_of(function)) is None:
        return None
    arity, steps = len(signature) - 1, list[Step]()

    def type_at(position: int) -> Any:
        return signature[position] if position < arity else steps[position - arity].signature[-1]

    def added(step: Step) -> int:
        steps.append(step)
        return arity + len(steps) - 1

    def visit(node: Any) -> int:
        if isinstance(node, ast.Name) and node.id in definition.parameters:
            return definition.parameters.index(node.id)
        with suppress(ValueError, TypeError):
            value = ast.literal_eval(node)
            if value != [] and type_of(value) is not None and is_storable(value):
                return added(Step(None, (), (type_of(value),), value))
        before = len(steps)
        for operation in OPERATIONS:
            for holes in filter(None, (match(each, node) for each in operation.patterns)):
                with suppress(LookupError):
                    operands = tuple(map(visit, holes))
                    takes = tuple(map(type_at, operands))
                    return added(Step(operation, operands, (*takes, operation.gives[takes])))
                del steps[before:]
        raise LookupError

    with suppress(LookupError):
        if type_at(visit(definition.body)) == signature[-1] and steps:
            return steps
    return None
