"""A program as compiled code holds it: the address of its tape, which can be called.

Its inputs are tiles of their own, so a call writes the arguments there and runs the tape.
"""

import itertools
from functools import partial
from typing import Any

import numba
import numpy as np
from numba import literal_unroll, types
from numba.core import errors
from numba.extending import intrinsic, lower_builtin, models, overload, register_model

from gp.trees.evaluation.tape import execute
from gp.trees.symbols import Kind
from gp.trees.vocabulary import Vocabulary
from primitives.compiler.addresses import pointer
from primitives.compiler.jit import inner
from primitives.compiler.vectorising import compiled_scalar

ROWS = 64
"""In a tile. Callers have few at a time, and each constant has to fill one."""

CODE, ENTRY, INPUTS, NOT_FINITE = range(4)
"""The words at a handle's address. The last counts the results that were not finite."""

_SCALAR_CALLER = """
def on_numbers(address, inputs, like):
    words = pointer(address, address)
    cells, code, at = pointer(words[INPUTS], 0.0), pointer(words[CODE], address), words[ENTRY]
    for index in range(len(inputs) - 1):
        cells[index * ROWS] = inputs[index]
    while True:{steps}
        break
    rest = code[at + 2] if code[at] == 0 else execute(words[CODE], at, np.int64(1), 0.0)
    result = pointer(rest, 0.0)[0]
    words[NOT_FINITE] += not abs(result) < np.inf
    return result
"""
_STEP = """
        if code[at] == {loop}:
            pointer(code[at + 2], 0.0)[0] = f{op}({cells})
            at += {words}
            continue"""
_RESULTS = {float: types.float64, bool: types.boolean}
_helper = partial(numba.njit, no_cpython_wrapper=True, no_cfunc_wrapper=True)
_serials = itertools.count()


class Handle(types.Callable):
    """Numba's type for the programs of one vocabulary, which give a float or a truth value."""

    def __init__(self, vocabulary: Vocabulary, gives: Any) -> None:
        self.inputs, self.gives = len(vocabulary.inputs), gives
        self.on_numbers = _scalar_caller(vocabulary)
        super().__init__(f"program {next(_serials)}")

    def get_call_type(self, context: Any, arguments: Any, named: Any) -> Any:
        numbers = types.Integer, types.Float, types.Boolean
        columns = [each for each in arguments if isinstance(each, types.Array)]
        if (
            named
            or len(arguments) != self.inputs
            or any(column.ndim != 1 for column in columns)
            or not all(isinstance(getattr(each, "dtype", each), numbers) for each in arguments)
        ):
            raise errors.TypingError(
                f"the program takes {self.inputs} numbers or 1-D arrays, in order, not {arguments}"
            )
        result = self.gives[::1] if columns else self.gives
        return result(*map(types.unliteral, arguments)).replace(recvr=self)

    def get_call_signatures(self) -> tuple[list[Any], bool]:
        return [], True

    def get_impl_key(self, signature: Any) -> Any:
        return Handle


@register_model(Handle)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, manager.lookup(types.int64).get_value_type())


def handle_type(vocabulary: Vocabulary) -> Handle:
    gives = float if vocabulary.output is object else vocabulary.output
    if not vocabulary.tiled or gives not in _RESULTS or vocabulary.structure.outputs > 1:
        raise TypeError(
            "a numba.njit function needs programs of numbers that give one float or bool; "
            "use a plain function"
        )
    return vocabulary.derived(Handle, _RESULTS[gives])


def handle_maker(kind: Handle) -> Any:
    """The compiled function from an address to a handle of this type."""

    @intrinsic
    def at(_: Any, address: Any) -> Any:
        return kind(types.int64), lambda context, builder, signature, arguments: arguments[0]

    return at


@lower_builtin(Handle, Handle, types.VarArg(types.Any))
def _lower_call(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    result, kinds, values = signature.return_type, signature.args[1:], arguments[1:]
    if isinstance(result, types.Array):
        work, cell = _on_columns, result.dtype
    else:
        work, cell = signature.args[0].on_numbers, result
        values = [
            context.cast(builder, v, k, types.float64) for v, k in zip(values, kinds, strict=True)
        ]
        kinds = [types.float64] * len(kinds)
    # With a last argument to spare, since Numba cannot loop over an empty tuple.
    given = types.Tuple([*kinds, types.float64])
    packed = context.make_tuple(builder, given, [*values, context.get_constant(types.float64, 0)])
    like = context.get_constant(cell, 0)
    callee = context.typing_context.resolve_value_type(work)
    call = callee.get_call_type(context.typing_context, (types.int64, given, cell), {})
    outcome = context.get_function(callee, call)(builder, [arguments[0], packed, like])
    return context.cast(builder, outcome, call.return_type, result)


def _scalar_caller(vocabulary: Vocabulary) -> Any:
    """For one row, calling a loop costs several times what it computes. So this knows the loops'
    addresses, and has the functions themselves in their place."""
    scope = {"__name__": __name__, "pointer": pointer, "execute": execute, "np": np}
    scope |= {
        "CODE": CODE,
        "ENTRY": ENTRY,
        "INPUTS": INPUTS,
        "NOT_FINITE": NOT_FINITE,
        "ROWS": ROWS,
    }
    steps = []
    for op, symbol in enumerate(vocabulary.symbols):
        if (
            symbol.kind is Kind.FUNCTION
            and (loop := symbol.routine.loop(np.float64))
            and symbol.routine.inlinable
        ):
            scope[f"f{op}"] = compiled_scalar(symbol.routine.function)
            cells = [
                f"pointer(code[at + {3 + index}], 0.0)[0]{' != 0' * (kind is bool)}"
                for index, kind in enumerate(symbol.takes)
            ]
            steps.append(
                _STEP.format(loop=loop, op=op, cells=", ".join(cells), words=3 + len(cells))
            )
    exec(_SCALAR_CALLER.format(steps="".join(steps)), scope)
    return _helper(forceinline=True)(scope["on_numbers"])


@_helper()
def _on_columns(address: int, inputs: Any, like: Any) -> Any:
    words, count = pointer(address, address), -1
    for measured in literal_unroll(inputs):
        if count >= 0 and _length(measured, count) != count:
            raise ValueError("the program was given arrays of different lengths")
        count = _length(measured, count)
    out = np.full(count, like)
    for start in range(0, count, ROWS):
        rows, tile = min(ROWS, count - start), words[INPUTS]
        for column in literal_unroll(inputs):
            _load(column, start, rows, tile)
            tile += 8 * ROWS
        results = pointer(execute(words[CODE], words[ENTRY], rows, 0.0), 0.0)
        failed = 0
        for row in range(rows):
            out[start + row] = results[row]
            failed += not abs(results[row]) < np.inf
        words[NOT_FINITE] += failed
    return out


def _length(value: Any, otherwise: int) -> int:
    return len(value) if np.ndim(value) else otherwise


def _cell(value: Any, row: Any) -> float:
    return value[row] if np.ndim(value) else value


@overload(_length)
def _compiled_length(value, otherwise):  # type: ignore[no-untyped-def]
    if isinstance(value, types.Array):
        return lambda value, otherwise: len(value)
    return lambda value, otherwise: otherwise


@overload(_cell)
def _compiled_cell(value, row):  # type: ignore[no-untyped-def]
    if isinstance(value, types.Array):
        return lambda value, row: value[row]
    return lambda value, row: value


@inner
def _load(value: Any, start: int, rows: int, tile: int) -> None:
    cells = pointer(tile, 0.0)
    for row in range(rows):
        cells[row] = _cell(value, np.uint64(start + row))  # unsigned, so no test for a negative
