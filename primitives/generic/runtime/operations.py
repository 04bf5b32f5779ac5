"""The table of the runtime's operations, each known by the Python syntax that it implements."""

import ast
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from primitives.compiler.addresses import LOOP_SIGNATURE, pointer
from primitives.compiler.disk_cache import cached_cfunc
from primitives.compiler.jit import inner
from primitives.compiler.records import record_at
from primitives.generic.runtime.memory import MACHINE, UNKNOWN, failed
from primitives.generic.syntax import pattern
from primitives.generic.types import STR, Signature, codes_in, instances


@dataclass(eq=False)
class Operation:
    function: Any
    """`function(machine, *operands)` for one case, or the name of a loop that the evaluator has.

    An operand that is a `Body` comes as the list of its results on the other operands' items.
    """
    patterns: list[ast.AST]
    gives: dict[Signature, int]
    """The result's type, by those of the operands."""
    lazy: bool = False
    """Whether it is also called for an operand that has failed."""

    @cached_property
    def loop(self) -> Any:
        """The function over columns, like a tape's loop. The machine comes before its operands."""
        function, lazy, arity = self.function, self.lazy, len(next(iter(self.gives)))
        # A loop on numbers alone needs no limit, and so can be vectorised.
        metered = not lazy and any(max(codes_in(takes)) >= STR for takes in self.gives)

        def loop(operands: Any, count: int) -> None:
            m, out = record_at(operands[-1], MACHINE), pointer(operands[0], 0.0)
            a, b, c = (
                pointer(operands[1], 0.0),
                pointer(operands[2], 0.0),
                pointer(operands[3], 0.0),
            )
            for case in range(count):
                given = a[case], b[case], c[case]
                failure = abs(given[0]) + abs(given[1]) + abs(given[2])
                if metered and m.steps < 0:
                    out[case] = UNKNOWN
                elif lazy or not failed(failure):
                    out[case] = function(m, *given[:arity])
                else:
                    out[case] = failure

        loop.__qualname__ = f"{function.__module__.rpartition('.')[2]}.{function.__name__}"
        return cached_cfunc(loop, LOOP_SIGNATURE)


OPERATIONS: list[Operation] = []


def declare(function: Any, syntax: str, *signatures: Any, lazy: bool = False) -> None:
    """`syntax` has patterns between bars. A signature is the operands' types, then the result's."""
    gives = {each[:-1]: each[-1] for signature in signatures for each in instances(signature)}
    OPERATIONS.append(Operation(function, list(map(pattern, syntax.split(" | "))), gives, lazy))


def operation(syntax: str, *signatures: Any, lazy: bool = False) -> Callable[[Any], Any]:
    """Declares the function that it decorates, which other operations may still call."""

    def register(function: Any) -> Any:
        declare(inner(function), syntax, *signatures, lazy=lazy)
        return function

    return register
