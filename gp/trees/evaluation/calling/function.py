"""The Python function that a program is called through.

It checks its inputs' types, and hands single values to the program's bare body. That is made at
the first call, as linked closures, and compiled from source once it has been called often.
"""

import weakref
from collections import deque
from collections.abc import Callable, Iterator
from itertools import repeat
from types import CodeType
from typing import Any, NoReturn

import numpy as np

from gp.trees.evaluation.calling.closures import Closure, Linker
from gp.trees.evaluation.calling.forms import Forms
from gp.trees.evaluation.calling.general import run_on_any
from gp.trees.nodes import NODE
from gp.trees.structure import records, unused
from gp.trees.symbols import Kind
from gp.trees.text.printing import text
from gp.trees.vocabulary import Vocabulary
from primitives.constants import edits
from primitives.routine import as_kind

_WHOLE = frozenset(
    {bool, int, np.bool_, *(np.dtype(code).type for code in np.typecodes["AllInteger"])}
)
_REAL = _WHOLE | {float, np.float64, np.float32}

_CALLS_BEFORE_COMPILING = 200  # about where Python's compiler has paid for itself
_COMPILED_IN_A_ROW = 30  # programs compiled at once, after one was called that often
_LINKED_KEPT = 8  # a whole population's closures would keep the garbage collector busy
_NO_TURNS: Iterator[Closure] = iter(())

# `edits.count` moves on when a constant is changed in place, which may leave the body out of date.
_CHECKED = """
def bind(caller, gives, stamp):
    def program({names}):
        try:
            if stamp == edits.count:
                if {exact}:
                    {result} {on_exact}
                    return result if type(result) is gives else as_kind(gives, result)
                if {near}:
                    return as_kind(gives, {on_near})
        except Exception as error:
            return caller.rescue(error, ({names}))
        return caller.general(({names}))
    return program
"""
_CALL = "body({0}) if (body := caller.body) else (next(caller.turns, 0) or caller.warm_up)(({0}))"


def function_for(program: Any) -> Callable[..., Any]:
    """It does not keep the program alive, so that the two make no cycle."""
    workshop, packed = program.vocabulary.derived(_Workshop), program.packed
    ops = memoryview(packed).cast("i")
    gives = workshop.gives[ops[0]] or workshop.gives[ops[NODE.itemsize // ops.itemsize]]
    return workshop.bind(_Caller(workshop, packed, weakref.ref(program)), gives, edits.count)


class _Workshop:
    """What the functions of one vocabulary's programs share."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self.vocabulary, self.forms = vocabulary, Forms(vocabulary)
        self.linker = Linker(vocabulary, self.forms)
        self.bind = _binder(vocabulary, self.forms.inputs)
        bundle = None if vocabulary.structure.subroutines else tuple
        self.gives = [bundle if s.kind is Kind.BUNDLE else s.gives for s in vocabulary.symbols]
        """By the root's op, the type of a program's result. None if the next node tells."""
        self.to_compile = 0
        """How many of the next programs to compile at their first call."""
        self.linked: deque[_Caller] = deque()


class _Caller:
    """One program's state between calls."""

    __slots__ = ("_packed", "_program", "_was_linked", "_workshop", "body", "turns")

    def __init__(self, workshop: _Workshop, packed: bytes, program: Callable[[], Any]) -> None:
        self._workshop, self._packed, self._program = workshop, packed, program
        self._was_linked = False
        self.body: Callable[..., Any] | None = None
        self.turns = _NO_TURNS
        """The program's closure, once for each call that it may still serve."""

    def warm_up(self, inputs: tuple[Any, ...]) -> Any:
        """Serve a call when there is neither a compiled body nor a closure."""
        workshop = self._workshop
        if self._was_linked:
            workshop.to_compile = _COMPILED_IN_A_ROW
        elif workshop.to_compile > 0:
            workshop.to_compile -= 1
        elif workshop.linker.can_link(nodes := records(self._packed)):
            closure = workshop.linker.link(nodes)
            self.turns, self._was_linked = repeat(closure, _CALLS_BEFORE_COMPILING), True
            workshop.linked.append(self)
            if len(workshop.linked) > _LINKED_KEPT:
                workshop.linked.popleft().turns = _NO_TURNS
            return closure(inputs)
        self.body = workshop.forms.compiled(self._packed)
        return self.body(*inputs)

    def general(self, inputs: tuple[Any, ...]) -> Any:
        if (program := self._program()) is not None:
            self._packed = program.packed  # it may have been edited
        try:
            return run_on_any(np.frombuffer(self._packed, NODE), self._workshop.vocabulary, inputs)
        except Exception as error:
            self._blame(error)

    def rescue(self, error: Exception, inputs: tuple[Any, ...]) -> Any:
        """After the body raised: infinity or NaN where that is the answer."""
        repeatable = self._workshop.vocabulary.repeatable
        if not (repeatable and isinstance(error, ArithmeticError | ValueError)):
            self._blame(error)
        return self.general(inputs)

    def _blame(self, error: Exception) -> NoReturn:
        written = text(np.frombuffer(self._packed, NODE), self._workshop.vocabulary)
        error.add_note(f"in the program {written[:2000]}")
        raise error


def _binder(vocabulary: Vocabulary, names: str) -> Any:
    inputs = vocabulary.symbols[: len(vocabulary.inputs)]
    kinds = {f"a{op}": symbol.gives for op, symbol in enumerate(inputs)}
    exact = [f"type({name}) is not ndarray" for name in kinds if vocabulary.of_numbers]
    near, converted = [], ""
    if vocabulary.numeric:
        exact = [f"type({name}) is {kind.__name__}" for name, kind in kinds.items()]
        near = [f"type({a}) in {'whole' if k is int else 'real'}" for a, k in kinds.items()]
        converted = "".join(f"{kind.__name__}({name}), " for name, kind in kinds.items())
    source = _CHECKED.format(
        names=names,
        exact=" and ".join(exact) or True,
        near=" and ".join(near) or False,
        on_exact=_CALL.format(names),
        on_near=_CALL.format(converted),
        result="result =" if vocabulary.numeric else "return",
    )
    scope: dict[str, Any] = {"edits": edits, "as_kind": as_kind, "ndarray": np.ndarray}
    scope |= {"whole": _WHOLE, "real": _REAL}
    exec(source, scope)
    return _with_parameters_named(scope["bind"], vocabulary.inputs)


def _with_parameters_named(bind: Any, names: list[str]) -> Any:
    """Lets the function that `bind` makes take inputs by name, whatever text the names are."""

    def renamed(code: CodeType) -> CodeType:
        taken = set(names)
        own = [unused(name, taken) for name in code.co_varnames[len(names) :]]
        return code.replace(co_varnames=(*map(str, names), *own), co_qualname="program")

    constants = [renamed(c) if isinstance(c, CodeType) else c for c in bind.__code__.co_consts]
    bind.__code__ = bind.__code__.replace(co_consts=tuple(constants))
    return bind
