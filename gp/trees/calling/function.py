"""The Python function that a program is called through.

It checks its inputs' types, and hands single values to the program's bare body. That is made at
the first call, as linked closures, and compiled from source once it has been called often.
"""

import weakref
from collections.abc import Callable
from types import CodeType
from typing import Any, NoReturn

import numpy as np

from gp.trees.calling.closures import Closure, Linker
from gp.trees.calling.forms import Forms
from gp.trees.calling.general import run_on_any
from gp.trees.nodes import Nodes
from gp.trees.printing import text
from gp.trees.structure import parts, unused
from gp.trees.symbols import Kind
from gp.trees.vocabulary import Vocabulary
from primitives.constants import edits
from primitives.routine import as_kind

_WHOLE = frozenset(
    {bool, int, np.bool_, *(np.dtype(code).type for code in np.typecodes["AllInteger"])}
)
_REAL = _WHOLE | {float, np.float64, np.float32}

_CALLS_BEFORE_COMPILING = 64  # about where Python's compiler has paid for itself
_COMPILED_IN_A_ROW = 30  # programs compiled at once, after one was called that often

# `edits.count` moves on when a constant is changed in place, which may leave the body out of date.
_CHECKED = """
def bind(caller, gives, stamp):
    def program({names}):
        try:
            if stamp == edits.count:
                if {exact}:
                    {result} (caller.body or caller.warm_up)({names})
                    return result if type(result) is gives else as_kind(gives, result)
                if {near}:
                    return as_kind(gives, (caller.body or caller.warm_up)({converted}))
        except Exception as error:
            return caller.rescue(error, ({names}))
        return caller.general(({names}))
    return program
"""


def function_for(program: Any) -> Callable[..., Any]:
    """It does not keep the program alive, so that the two make no cycle."""
    vocabulary, row = program.vocabulary, program.row
    workshop = vocabulary.derived(_Workshop)
    root = vocabulary.symbols[parts(row, vocabulary.symbols)[0].item(0)[0]]
    gives = tuple if root.kind is Kind.BUNDLE else root.gives
    return workshop.bind(_Caller(workshop, row, weakref.ref(program)), gives, edits.count)


class _Workshop:
    """What the functions of one vocabulary's programs share."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self.vocabulary, self.forms = vocabulary, Forms(vocabulary)
        self.linker = Linker(vocabulary.symbols, self.forms)
        self.bind = _binder(vocabulary, self.forms.inputs)
        self.to_compile = 0
        """How many of the next programs to compile at their first call."""


class _Caller:
    """One program's state between calls."""

    __slots__ = ("_calls", "_linked", "_program", "_row", "_workshop", "body")
    _linked: Callable[[], Closure | None]

    def __init__(self, workshop: _Workshop, row: Nodes, program: Callable[[], Any]) -> None:
        self._workshop, self._row, self._program, self._calls = workshop, row, program, 0
        self.body: Callable[..., Any] | None = None

    def warm_up(self, *inputs: Any) -> Any:
        """Serve a call while there is no compiled body."""
        if self._calls:
            self._calls += 1
            if self._calls <= _CALLS_BEFORE_COMPILING and (linked := self._linked()):
                return linked(inputs)
            self._workshop.to_compile = _COMPILED_IN_A_ROW
        elif self._workshop.to_compile > 0 or not self._can_link():
            self._workshop.to_compile -= 1
        else:
            linked = self._workshop.linker.link(self._row)
            self._linked, self._calls = weakref.ref(linked), 1
            return linked(inputs)
        self.body = self._workshop.forms.compiled(self._row.tobytes())
        return self.body(*inputs)

    def general(self, inputs: tuple[Any, ...]) -> Any:
        if (program := self._program()) is not None:
            self._row = program.row  # it may have been edited
        try:
            return run_on_any(self._row, self._workshop.vocabulary, inputs)
        except Exception as error:
            self._blame(error)

    def rescue(self, error: Exception, inputs: tuple[Any, ...]) -> Any:
        """After the body raised: infinity or NaN where that is the answer."""
        repeatable = self._workshop.vocabulary.repeatable
        if not (repeatable and isinstance(error, ArithmeticError | ValueError)):
            self._blame(error)
        return self.general(inputs)

    def _can_link(self) -> bool:
        subroutines = self._workshop.vocabulary.structure.subroutines
        return not subroutines and self._workshop.forms.nests(self._row)

    def _blame(self, error: Exception) -> NoReturn:
        error.add_note(f"in the program {text(self._row, self._workshop.vocabulary)[:2000]}")
        raise error


def _binder(vocabulary: Vocabulary, names: str) -> Any:
    inputs = vocabulary.symbols[: len(vocabulary.inputs)]
    kinds = {f"a{op}": symbol.gives for op, symbol in enumerate(inputs)}
    exact = [f"type({name}) is not ndarray" for name in kinds if vocabulary.tiled]
    near, converted = [], ""
    if vocabulary.numeric:
        exact = [f"type({name}) is {kind.__name__}" for name, kind in kinds.items()]
        near = [f"type({a}) in {'whole' if k is int else 'real'}" for a, k in kinds.items()]
        converted = ", ".join(f"{kind.__name__}({name})" for name, kind in kinds.items())
    source = _CHECKED.format(
        names=names,
        exact=" and ".join(exact) or True,
        near=" and ".join(near) or False,
        converted=converted,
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
