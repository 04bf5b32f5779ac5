"""The Python function through which a program is called.

It checks the types of its inputs, and passes single values to the program's current tier: closures
from the first call, and compiled source once the program is hot.
"""

import weakref
from collections import deque
from collections.abc import Callable, Iterator
from functools import lru_cache, partial
from itertools import repeat
from typing import Any, NoReturn

import numpy as np

from gp.trees.evaluation.calling.closures import Closure, ClosureCompiler
from gp.trees.evaluation.calling.general import run_on_any
from gp.trees.evaluation.calling.source import compile_source
from gp.trees.evaluation.calling.templates import Templates
from gp.trees.nodes import NODE
from gp.trees.structure import records
from gp.trees.symbols import Kind
from gp.trees.text.printing import note_program
from gp.trees.vocabulary import Vocabulary
from primitives.compiler.parameter_names import rename_inner_parameters
from primitives.constants import edits
from primitives.scalar_function import coerce

_WHOLE = frozenset(
    {bool, int, np.bool_, *(np.dtype(code).type for code in np.typecodes["AllInteger"])}
)
_REAL = _WHOLE | {float, np.float64, np.float32}

_HOT_CALLS = 200  # about where compiling source has paid for itself
_PRESUMED_HOT = 30  # programs after a hot one that skip closures, as a fitness treats all alike
_CLOSURES_KEPT = 8  # a whole population's would keep the garbage collector busy
_COMPILED_KEPT = 1024  # a population holds many copies
_EXPIRED: Iterator[Closure] = iter(())

# `edits.count` changes when a constant is edited in place, which may leave the tiers out of date.
_FACTORY = """
def factory(state, gives, stamp):
    def program({names}):
        try:
            if stamp == edits.count:
                if {exact}:
                    {result} {on_exact}
                    return result if type(result) is gives else coerce(gives, result)
                if {convertible}:
                    return coerce(gives, {on_converted})
        except Exception as error:
            return state.recover(error, ({names}))
        return state.general(({names}))
    return program
"""
_CALL = "run({0}) if (run := state.compiled) else (next(state.closure, 0) or state.promote)(({0}))"


def function_for(program: Any) -> Callable[..., Any]:
    """The function holds the program weakly, so that the two make no reference cycle."""
    runtime, packed = program.vocabulary.cached(_Runtime), program.packed
    ops = memoryview(packed).cast("i")
    gives = runtime.gives[ops[0]] or runtime.gives[ops[NODE.itemsize // ops.itemsize]]
    return runtime.factory(_State(runtime, packed, weakref.ref(program)), gives, edits.count)


class _Runtime:
    """The compilers and caches that one vocabulary's programs share."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self.vocabulary, templates = vocabulary, Templates(vocabulary)
        self.compile_closures = ClosureCompiler(templates).compile
        self.compile_source = lru_cache(_COMPILED_KEPT)(partial(compile_source, templates))
        self.factory = _function_factory(vocabulary, templates.inputs)
        bundle = None if vocabulary.structure.subroutines else tuple
        self.gives = [bundle if s.kind is Kind.BUNDLE else s.gives for s in vocabulary.symbols]
        """A program's return type by its root's op. None if the main tree's root comes next."""
        self.presumed_hot = 0
        """How many of the next programs to compile from source at their first call."""
        self.with_closures: deque[_State] = deque()


class _State:
    """One program's tier."""

    __slots__ = ("_had_closure", "_packed", "_program", "_runtime", "closure", "compiled")

    def __init__(self, runtime: _Runtime, packed: bytes, program: Callable[[], Any]) -> None:
        self._runtime, self._packed, self._program = runtime, packed, program
        self._had_closure = False
        self.compiled: Callable[..., Any] | None = None
        self.closure = _EXPIRED
        """Yields the closure until the program is hot, which counts calls at little cost."""

    def promote(self, inputs: tuple[Any, ...]) -> Any:
        """Move to the next tier, and make this call there."""
        runtime = self._runtime
        if self._had_closure:
            runtime.presumed_hot = _PRESUMED_HOT
        elif runtime.presumed_hot > 0:
            runtime.presumed_hot -= 1
        elif closure := runtime.compile_closures(records(self._packed)):
            self.closure, self._had_closure = repeat(closure, _HOT_CALLS), True
            runtime.with_closures.append(self)
            if len(runtime.with_closures) > _CLOSURES_KEPT:
                runtime.with_closures.popleft().closure = _EXPIRED
            return closure(inputs)
        self.compiled = runtime.compile_source(self._packed)
        return self.compiled(*inputs)

    def general(self, inputs: tuple[Any, ...]) -> Any:
        if (program := self._program()) is not None:
            self._packed = program.packed  # it may have been edited
        try:
            return run_on_any(np.frombuffer(self._packed, NODE), self._runtime.vocabulary, inputs)
        except Exception as error:
            self._reraise(error)

    def recover(self, error: Exception, inputs: tuple[Any, ...]) -> Any:
        """After an arithmetic error, run again in the interpreter, which gives infinity or NaN."""
        repeatable = self._runtime.vocabulary.repeatable
        if not (repeatable and isinstance(error, ArithmeticError | ValueError)):
            self._reraise(error)
        return self.general(inputs)

    def _reraise(self, error: Exception) -> NoReturn:
        note_program(error, self._packed, self._runtime.vocabulary)
        raise error


def _function_factory(vocabulary: Vocabulary, names: str) -> Any:
    """`_FACTORY`, with the type checks of this vocabulary's inputs."""
    inputs = vocabulary.symbols[: len(vocabulary.inputs)]
    kinds = {f"a{op}": symbol.gives for op, symbol in enumerate(inputs)}
    exact = [f"type({name}) is not ndarray" for name in kinds if vocabulary.of_numbers]
    exact += ["False"] * vocabulary.arrays  # such calls are all general
    convertible, converted = [], ""
    if vocabulary.numeric:
        exact = [f"type({name}) is {kind.__name__}" for name, kind in kinds.items()]
        convertible = [f"type({a}) in {'whole' if k is int else 'real'}" for a, k in kinds.items()]
        converted = "".join(f"{kind.__name__}({name}), " for name, kind in kinds.items())
    source = _FACTORY.format(
        names=names,
        exact=" and ".join(exact) or True,
        convertible=" and ".join(convertible) or False,
        on_exact=_CALL.format(names),
        on_converted=_CALL.format(converted),
        result="result =" if vocabulary.numeric else "return",
    )
    scope: dict[str, Any] = {"edits": edits, "coerce": coerce, "ndarray": np.ndarray}
    scope |= {"whole": _WHOLE, "real": _REAL}
    exec(source, scope)
    rename_inner_parameters(scope["factory"], vocabulary.inputs)
    return scope["factory"]
